"""Four views from files to screen pixels in the running window, in every transfer syntax.

The baselines decode and window one file after another, and show the result with pyqtgraph.
"""

import contextlib
import subprocess
from functools import partial

import cv2
import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_voi_lut, get_decoder, pixel_array

from cad_core.imaging.dicom.codecs import PLUGIN
from cad_core.imaging.samples import sample_exams
from tests.benchmarks.inputs import DIGITAL, ENCODERS, FILM, exam
from tests.benchmarks.timing import Row, compared, spelt
from tests.benchmarks.viewing import Plain
from tests.benchmarks.window import Window, until

_TRIAL = (640, 512)


def by_dcmtk(folder):
    for path in folder.iterdir():
        pgm = subprocess.run(["dcmj2pnm", "+Wi", "1", path], capture_output=True, check=True).stdout
        yield cv2.imdecode(np.frombuffer(pgm, np.uint8), cv2.IMREAD_GRAYSCALE)


def by_pydicom(folder, plugin):
    for dataset in map(pydicom.dcmread, folder.glob("*.dcm")):
        shown = apply_voi_lut(pixel_array(dataset, decoding_plugin=plugin), dataset)
        yield cv2.convertScaleAbs(shown, alpha=255 / (2**dataset.BitsStored - 1))


def fastest_plugin(bench, syntax, trial):
    """Of those that are installed and can decode it, other than Mammoscope's."""
    seconds = {}
    for plugin in {*get_decoder(syntax).available_plugins} - {PLUGIN} or [""]:
        with contextlib.suppress(RuntimeError):
            next(by_pydicom(trial, plugin))
            seconds[plugin] = bench.seconds(lambda plugin=plugin: next(by_pydicom(trial, plugin)))
    return min(seconds, key=seconds.get, default=None)


def baselines(bench, plain, syntax, folder):
    trial = folder if syntax == uid.RLELossless else exam(bench, _TRIAL, syntax)
    ways = {"DCMTK": by_dcmtk} if syntax == uid.JPEGLosslessSV1 else {}
    if (plugin := fastest_plugin(bench, syntax, trial)) is not None:
        name = "pydicom" if plugin in ("", "pydicom") else f"pydicom with {plugin}"
        ways[name] = partial(by_pydicom, plugin=plugin)
    plain.widget.raise_()
    until(plain.widget.windowHandle().isExposed)
    return {name: bench.seconds(lambda w=way: plain.show(w(folder))) for name, way in ways.items()}


def rows(bench):
    lossless, *others = ENCODERS
    cases = [("Lossless JPEG", lossless, exam(bench, DIGITAL))]
    cases += [("Lossless JPEG, film size", lossless, exam(bench, FILM))]
    cases += [("RLE, film size", uid.RLELossless, sample_exams()[0])]
    cases += [
        (each.name.partition(" (Pro")[0], each, exam(bench, DIGITAL, each)) for each in others
    ]
    plain = Plain([None] * 4)
    with Window(bench) as window:
        window.open(exam(bench, _TRIAL))
        for name, syntax, folder in cases:
            work = f"Four views to the screen: {name.replace(' Image Compression', '')}"
            window.main.raise_()
            until(window.main.windowHandle().isExposed)
            ours = bench.seconds(partial(window.open, folder), window.clear)
            if theirs := baselines(bench, plain, syntax, folder):
                yield compared(work, ours, theirs, 2 if syntax == lossless else 1)
            else:
                yield Row(work, spelt(ours), "No plugin of pydicom's here decodes it")
