"""Building a data set against a plain loop of the first paper's steps that writes TIFFs."""

import os
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cad_core.curation.recipe import METHODS, Recipe
from tests.benchmarks.timing import Row, compared
from tests.support.datasets import create, find

SIZE_PX = 256


def plain_loop(folder, table):
    """Threshold, smoothing, largest component, multiply, tiles, slices: one image after another."""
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


def rows(bench):
    if "MAMMOSCOPE_TEST_DATA" not in os.environ:
        yield Row("Building a data set", "Not timed: MAMMOSCOPE_TEST_DATA is not set")
        return
    table = Path(os.environ["MAMMOSCOPE_TEST_DATA"], "cbis-ddsm", "full-size.csv")
    loop = {"A plain loop": bench.seconds(lambda: plain_loop(bench.new_folder(), table))}
    for method in METHODS:
        ours = bench.seconds(lambda m=method: create(bench.new_folder(), table, Recipe(m)))
        yield compared(f"A data set from 13 films, by the `{method}` recipe", ours, loop, 3)
