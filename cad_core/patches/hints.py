"""Quality hints. They put likely bad patches first and say why; they never exclude."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np

from cad_core.imaging.resample import shrink_to
from cad_core.patches.lettering import find_lettering

WORTH_SAYING = 0.5
_WORKING_PX = 256
_SMALLEST_RIM_PX = 14
_LEAST_STEP = 32
_FILM_ROUGHNESS = 6
_DARKNESS = np.clip((40 - np.arange(256)) / 30, 0, 1)
"""How far each grey level counts as empty: the skin's fringe fades rather than ends."""
_ROUNDING = 0.17
"""The fine detail that rounding to whole grey levels leaves even in a smooth picture."""


class Hint(StrEnum):
    """An earlier one may explain a later: a film's frame is a bright object too."""

    SATURATED = "Saturated"
    EDGE = "Text or edge"
    OBJECT = "Bright object"
    EMPTY = "Little tissue"
    BLUR = "Blurred"
    DUPLICATE = "Near duplicate"


class Measures(NamedTuple):
    """Of a patch's tissue, in the grey levels of its default grey scale."""

    tissue: float
    brightness: float
    sharpness: float
    """The logarithm of the finest detail's strength, allowing for the tissue's own contrast."""
    dark: float
    saturated: float
    metal: float
    edge: float


def measure(grey: np.ndarray, breast: np.ndarray) -> Measures:
    """`breast` is 255 on tissue. The blanked edge of the breast is never taken for an edge."""
    area = cv2.countNonZero(breast)
    inner = cv2.erode(breast, np.ones((9, 9), np.uint8), borderValue=0)
    if not (inner_area := cv2.countNonZero(inner)):
        return Measures(area / breast.size, 0, 0, 0, 0, 0, 0)
    levels = cv2.calcHist([grey], [0], breast, [256], [0, 256]).ravel() / area
    # In ninths of a grey level: whole numbers are exact here, and quicker.
    fine = cv2.boxFilter(grey, cv2.CV_16U, (3, 3), normalize=False)
    finest = cv2.norm(grey * np.uint16(9), fine, cv2.NORM_L1, inner) / 9 / inner_area
    coarse = cv2.boxFilter(fine, -1, (7, 7))
    coarser = cv2.norm(fine, coarse, cv2.NORM_L1, inner) / 9 / inner_area
    small, inside = grey, inner
    if max(grey.shape) > _WORKING_PX:
        small = shrink_to(grey, _WORKING_PX)
        inside = cv2.resize(inner, small.shape[::-1], interpolation=cv2.INTER_NEAREST)
    steps = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    steps = cv2.bitwise_and(steps, inside)
    edge = metal = 0.0
    if area < breast.size:
        edge = _frame(small, cv2.resize(breast, small.shape[::-1], interpolation=cv2.INTER_NEAREST))
    if np.count_nonzero(steps >= _LEAST_STEP) > _SMALLEST_RIM_PX:  # Most are spared the rest.
        edge = max(edge, _straight_edge(small, inside))
        metal = _metal(small, steps)
        if np.count_nonzero(steps >= 48) > 100 and find_lettering(small):
            edge = 1.0
    return Measures(
        area / breast.size,
        float(levels @ np.arange(256)),
        float(np.log(max(finest - _ROUNDING, 0.03) / np.sqrt(coarser + 0.05))),
        float(levels @ _DARKNESS),
        float(levels[252:].sum()),
        metal,
        edge,
    )


def _metal(small: np.ndarray, steps: np.ndarray) -> float:
    """Metal stops the beam: it is evenly bright, and steps up at once all round its edge.

    A calcification is smaller, or mottled and soft at the rim, so little of it is at the peak.
    """
    peak = int(small.max())
    plateau = small >= peak - 14
    if np.count_nonzero(plateau & (steps >= 24)) < _SMALLEST_RIM_PX / 2:
        return 0.0
    best = 0.0
    for line in cv2.findContours(plateau.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[
        0
    ]:
        if len(line) < _SMALLEST_RIM_PX:
            continue
        x, y = line[:, 0].T.astype(int)
        rim = np.trim_zeros(np.sort(steps[y, x]))
        if len(rim) >= _SMALLEST_RIM_PX:
            # Over dense tissue even metal has little room to stand out.
            step = int(rim[len(rim) // 3]) + max(0, peak - 215) / 2
            best = max(best, min(1.0, 0.6 + len(rim) / 150) * step * peak / 255 / 100)
    return best


def _frame(small: np.ndarray, breast: np.ndarray) -> float:
    """Skin fades to black, so where the mask ends in brightness it has cut a frame or a label."""
    rim = cv2.morphologyEx(breast, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) & breast
    levels = np.sort(small[rim > 0])
    return float(levels[-40]) / 330 if len(levels) >= 40 else 0


def _straight_edge(small: np.ndarray, inside: np.ndarray) -> float:
    """The strongest step that runs straight along or across the patch, as a film's edge does.

    Tissue thins towards the skin along a straight line too, but that slope goes on either side.
    """
    best = 0.0
    for turned in ((small, inside), (small.T, inside.T)):
        picture, mask = (np.ascontiguousarray(each[:, ::4]) for each in turned)
        step = cv2.subtract(picture[4:], picture[:-4], mask=mask[2:-2], dtype=cv2.CV_16S)
        step = step.clip(-40, 40)
        along = cv2.blur(step, (max(2, picture.shape[1] // 3), 1))
        size = np.abs(along)
        slope = cv2.morphologyEx(size, cv2.MORPH_OPEN, np.ones((13, 1), np.uint8))
        # Among the sharp strands of a digital image, some run straight by chance.
        roughness = cv2.mean(np.abs(step), mask[2:-2])[0]
        by_chance = 1.5 * max(0, roughness - _FILM_ROUGHNESS)
        best = max(best, (cv2.norm(size, slope, cv2.NORM_INF) - by_chance) / 40)
    return best


def strengths(measures: np.ndarray, is_duplicate: np.ndarray) -> np.ndarray:
    """A column for each `Hint`, from 0 towards 1, for a record array of `Measures`.

    Blur is judged against the other patches, since what is sharp depends on the scale.
    """
    sharpness = measures["sharpness"]
    usual = np.median(sharpness) if len(sharpness) else 0
    ratios = {  # 1 is where a hint becomes worth saying.
        Hint.BLUR: (usual - sharpness) / 0.85,
        Hint.EMPTY: (1 - measures["tissue"] * (1 - measures["dark"])) / 0.5,
        Hint.SATURATED: measures["saturated"] / 0.15,
        Hint.OBJECT: measures["metal"] / 0.7,
        Hint.EDGE: measures["edge"] / 0.6,
        Hint.DUPLICATE: is_duplicate * 1.2,
    }
    stacked = np.stack([ratios[hint] for hint in Hint], 1).clip(0)
    return stacked / (1 + stacked)
