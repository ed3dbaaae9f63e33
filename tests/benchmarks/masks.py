"""The breast mask at full size, beside the first paper's steps."""

import cv2
import numpy as np

from cad_core.patches.mask import find_breast
from tests.benchmarks.inputs import DIGITAL, FILM, pictures
from tests.benchmarks.timing import compared


def papers_steps(grey):
    """Threshold, smoothing, largest component, multiply."""
    binary = cv2.threshold(grey, 0, 255, cv2.THRESH_TRIANGLE)[1]
    smooth = cv2.morphologyEx(binary, cv2.MORPH_OPEN, np.ones((23, 23), np.uint8))
    _, parts, stats, _ = cv2.connectedComponentsWithStats(smooth)
    return grey * (parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())


def rows(bench):
    for size, shape in (("", DIGITAL), (", film size", FILM)):
        views = [(each >> 4).astype(np.uint8) for each in pictures(shape)]
        ours, theirs = (
            bench.seconds(lambda way=way, views=views: list(map(way, views))) / len(views)
            for way in (lambda grey: find_breast(grey).at_size(*grey.shape), papers_steps)
        )
        yield compared(f"Mask of a view{size}", ours, {"The paper's steps": theirs}, 5)
