"""The commands, from start to exit."""

from cad_core.imaging.samples import sample_exams
from tests.benchmarks.inputs import DIGITAL, FILM, exam
from tests.benchmarks.timing import Row, compared, spelt

_RENDER = """
import sys, cv2, pydicom
dataset = pydicom.dcmread(sys.argv[1])
shown = pydicom.pixels.apply_voi_lut(dataset.pixel_array, dataset)
cv2.imwrite(sys.argv[2], cv2.convertScaleAbs(shown, alpha=255 / shown.max()))
"""
_INSPECT = """
import pathlib, sys, pydicom
for path in pathlib.Path(sys.argv[1]).iterdir():
    header = pydicom.dcmread(path, stop_before_pixels=True)
    print(header.PatientID, header.StudyDate, header.ImageLaterality, header.ViewPosition, path)
"""


def rows(bench):
    out, small = bench.new_folder(), exam(bench, DIGITAL)
    ours = bench.process_seconds("main.py", "inspect", small)
    peer = {"pydicom": bench.process_seconds("-c", _INSPECT, small)}
    yield compared("`inspect`, four views", ours, peer)
    view = sample_exams()[0] / "1-280.dcm"
    ours = bench.process_seconds("main.py", "render", view, "--out", out / "a.png")
    peer = {"pydicom and OpenCV": bench.process_seconds("-c", _RENDER, view, out / "b.png")}
    yield compared("`render`, film size", ours, peer)
    for size, folder in (("", small), (", film size", exam(bench, FILM))):
        ours = bench.process_seconds("main.py", "analyze", folder, "--out", out, "--device", "cpu")
        yield Row(f"`analyze`, four views{size}", spelt(ours))
