"""Four views from files to screen pixels in the running window, in every transfer syntax."""

import contextlib
import subprocess
from functools import partial

import pydicom
from pydicom import uid
from pydicom.pixels import apply_voi_lut, get_decoder, pixel_array

from cad_core.imaging.dicom.codecs import PLUGIN
from cad_core.imaging.samples import sample_exams
from tests.benchmarks.inputs import DIGITAL, ENCODERS, FILM, exam
from tests.benchmarks.timing import Row, compared, spelt
from tests.benchmarks.window import Window

_TRIAL = (640, 512)


def by_dcmtk(folder):
    for path in folder.iterdir():
        subprocess.run(["dcmj2pnm", "+Wi", "1", path], stdout=subprocess.DEVNULL, check=True)


def by_pydicom(folder, plugin):
    for dataset in map(pydicom.dcmread, folder.glob("[!.]*")):
        apply_voi_lut(pixel_array(dataset, decoding_plugin=plugin), dataset)


def pydicoms_best(bench, folder, syntax):
    """With the fastest plugin that is installed and can decode it, other than Mammoscope's."""
    trial = folder if syntax == uid.RLELossless else exam(bench, _TRIAL, syntax)
    trials = {}
    for plugin in {*get_decoder(syntax).available_plugins} - {PLUGIN} or [""]:
        with contextlib.suppress(RuntimeError):
            by_pydicom(trial, plugin)
            trials[plugin] = bench.seconds(partial(by_pydicom, trial, plugin))
    if not trials:
        return {}
    best = min(trials, key=trials.get)
    name = "pydicom" if best in ("", "pydicom") else f"pydicom with {best}"
    return {name: bench.seconds(partial(by_pydicom, folder, best))}


def rows(bench):
    lossless, *others = ENCODERS
    cases = [("Lossless JPEG", lossless, exam(bench, DIGITAL))]
    cases += [("Lossless JPEG, film size", lossless, exam(bench, FILM))]
    cases += [("RLE, film size", uid.RLELossless, sample_exams()[0])]
    cases += [(each.name.partition(" (Pro")[0], each, exam(bench, DIGITAL, each)) for each in others]
    with Window(bench) as window:
        window.open(exam(bench, _TRIAL))
        for name, syntax, folder in cases:
            work = f"Four views to the screen: {name.replace(' Image Compression', '')}"
            ours = bench.seconds(partial(window.open, folder), window.clear)
            peers = pydicoms_best(bench, folder, syntax)
            if syntax == lossless:
                peers["DCMTK"] = bench.seconds(partial(by_dcmtk, folder))
            if peers:
                yield compared(work, ours, peers, 2 if syntax == lossless else 1)
            else:
                yield Row(work, spelt(ours), "No plugin of pydicom's here decodes it")
