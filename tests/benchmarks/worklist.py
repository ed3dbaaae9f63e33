"""A folder of studies into the worklist: the first time, and again after a restart."""

from collections import defaultdict

import pydicom

from tests.benchmarks.inputs import archive
from tests.benchmarks.timing import compared
from tests.benchmarks.window import Window, until

SHAPE = (160, 128)
"""Only headers are read, so the pixels are few."""
_LISTED = ("PatientName", "StudyDate", "ImageLaterality", "ViewPosition")


def by_pydicom(folder):
    studies, tags = defaultdict(list), ["PatientID", "StudyInstanceUID", *_LISTED]
    for path in folder.glob("*/*"):
        header = pydicom.dcmread(path, stop_before_pixels=True, specific_tags=tags)
        studies[header.PatientID, header.StudyInstanceUID].append([*map(header.get, _LISTED)])
    return studies


def listed(bench, folder, home=None):
    """The seconds until the rows are painted, and the data folder that is left."""
    with Window(bench, home) as window:
        start = bench.clock()
        window.screen.library.open([folder])
        until(lambda: window.screen.worklist.studies)
        seconds = bench.clock() - start
        assert len(window.screen.worklist.studies) == len(list(folder.iterdir()))
        window.rest()
    return seconds, window.home


def rows(bench):
    for studies in (bench.count(500), bench.count(5000)):
        folder, work = archive(bench, studies, SHAPE), f"Worklist of {4 * studies:,} files"
        for path in folder.glob("*/*"):  # so that neither side waits for the disk
            path.read_bytes()
        loop = {"pydicom": bench.seconds(lambda folder=folder: by_pydicom(folder))}
        first, home = listed(bench, folder)
        is_judged = studies == bench.count(5000)
        yield compared(work, first, loop, 2 * is_judged)
        second = min(listed(bench, folder, home)[0] for _ in range(3))
        yield compared(f"{work}, after a restart", second, loop, 20 * is_judged)
