"""Times the reading path beside its peers: python -m tests.benchmarks.reading"""

import functools
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_voi_lut

from cad_core.imaging.files import scan
from cad_core.imaging.geometry import Box, Orientation
from cad_core.imaging.mammogram import load
from cad_core.imaging.pyramid import Pyramid
from cad_core.imaging.samples import sample_exams
from cad_core.inference.analysis import analyze
from cad_core.inference.pack import find_pack
from cad_core.inference.runner import Runner
from cad_core.patches.mask import find_breast
from tests.support.images import write_dicom

EXAM = sample_exams()[0]


def seconds(work):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(3))


def report(name, ours, peer_name=None, peer=None):
    mine = seconds(ours)
    against = ""
    if peer:
        theirs = seconds(peer)
        against = f"; {peer_name} {theirs * 1000:.0f} ms; {theirs / mine:.1f}x"
    print(f"{name}: {mine * 1000:.0f} ms{against}", flush=True)


def to_screen(folder):
    def one(header):
        image = load(header)
        view = Pyramid(image).screenful(
            np.diag([0.25, 0.25, 1]), Orientation(), Box(0, 0, 1024, 1280)
        )
        return view.grey(image.grey_scale.table())

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(one, scan([folder]).headers))


def by_dcmtk(folder):
    for path in folder.iterdir():
        subprocess.run(["dcmj2pnm", "+Wi", "1", path], stdout=subprocess.DEVNULL, check=True)


def by_pydicom(folder):
    for dataset in map(pydicom.dcmread, folder.iterdir()):
        apply_voi_lut(dataset.pixel_array, dataset)


def papers_mask(grey):
    binary = cv2.threshold(grey, 0, 255, cv2.THRESH_TRIANGLE)[1]
    smooth = cv2.morphologyEx(binary, cv2.MORPH_OPEN, np.ones((23, 23), np.uint8))
    _, parts, stats, _ = cv2.connectedComponentsWithStats(smooth)
    return grey * (parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())


def to_findings(runner):
    for image in map(load, scan([EXAM]).headers):
        analyze(image, find_breast(image.grey), runner, runner.pack.manifest)


def main(scratch):
    images = [load(header) for header in scan([EXAM]).headers]
    encode = functools.partial(imagecodecs.jpeg8_encode, lossless=True, bitspersample=12)
    for number, image in enumerate(images):
        window = {"BitsStored": 12, "WindowCenter": 2048, "WindowWidth": 4096}
        path = scratch / "jpeg" / str(number)
        write_dicom(path, image.codes >> 4, uid.JPEGLosslessSV1, encode, **window)
    jpeg, grey = scratch / "jpeg", images[0].grey
    report("Four lossless JPEG views", lambda: to_screen(jpeg), "dcmj2pnm", lambda: by_dcmtk(jpeg))
    report("Four RLE views", lambda: to_screen(EXAM), "pydicom", lambda: by_pydicom(EXAM))
    report(
        "Mask of one view",
        lambda: find_breast(grey).at_size(*grey.shape),
        "the paper's steps",
        lambda: papers_mask(grey),
    )
    report("Four views to findings", functools.partial(to_findings, Runner(find_pack(), "cpu")))
    command = [sys.executable, "main.py", "analyze", EXAM, "--out", scratch, "--device", "cpu"]
    report("analyze, four views", lambda: subprocess.run(command, capture_output=True, check=True))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
