"""Building a data set against a plain loop of the first paper's steps that writes TIFFs.

python -m tests.benchmarks.building DATA, where DATA holds cbis-ddsm/full-size.csv.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cad_core.curation.contents import Contents
from cad_core.curation.log import HOME_VARIABLE
from cad_core.curation.recipe import METHODS, Recipe
from tests.support.datasets import create, find

SIZE_PX = 256


def plain_loop(folder, table):
    """Threshold, smoothing, largest component, multiply, tiles, slices: one image after another."""
    folder.mkdir()
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))
    for number, source in enumerate(find(table).sources):
        grey = cv2.imread(source.file, cv2.IMREAD_GRAYSCALE)
        mask = cv2.threshold(grey, 0, 255, cv2.THRESH_TRIANGLE)[1]
        mask = cv2.morphologyEx(
            cv2.morphologyEx(mask, cv2.MORPH_OPEN, kernel), cv2.MORPH_CLOSE, kernel
        )
        _, parts, stats, _ = cv2.connectedComponentsWithStats(mask)
        grey = grey * (parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())
        for part, area in enumerate(
            [grey, *(grey[each.box_px.slices] for each in source.outlines)]
        ):
            for y in range(0, area.shape[0], SIZE_PX):
                for x in range(0, area.shape[1], SIZE_PX):
                    tile = area[y : y + SIZE_PX, x : x + SIZE_PX]
                    tile = np.pad(tile, [(0, SIZE_PX - side) for side in tile.shape])
                    if part or ((tile > 0).mean() > 0.5 and 8 < tile.mean() < 250 and tile.var()):
                        Image.fromarray(tile).save(folder / f"{number}_{part}_{y}_{x}.tif")
    return len(list(folder.iterdir()))


def ours(method):
    return lambda folder, table: len(Contents(create(folder, table, Recipe(method))))


with tempfile.TemporaryDirectory() as scratch:
    os.environ[HOME_VARIABLE] = scratch
    table = Path(sys.argv[1]) / "cbis-ddsm" / "full-size.csv"
    ways = {"plain loop": plain_loop, **{method: ours(method) for method in METHODS}}
    seconds, counts = {name: [] for name in ways}, {}
    for turn in range(3):
        for name, way in ways.items():
            start = time.perf_counter()
            counts[name] = way(Path(scratch, f"{name} {turn}"), table)
            seconds[name].append(time.perf_counter() - start)
    for name in ways:
        best, ratio = min(seconds[name]), min(seconds["plain loop"]) / min(seconds[name])
        print(
            f"{name}: {counts[name]} patches in {best:.2f} s, {ratio:.2f}x the plain loop's speed"
        )
