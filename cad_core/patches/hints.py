"""Quality hints. They put likely bad patches first and say why; they never exclude."""

from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from cad_core.imaging.resample import shrink_to
from cad_core.patches.film_edge import film_edge
from cad_core.patches.lettering import find_lettering
from cad_core.patches.metal import metal

WORTH_SAYING = 0.5
_WORKING_PX = 256
_LETTERING = 1.7
_DARKNESS = np.clip((40 - np.arange(256)) / 30, 0, 1)
"""How far each grey level counts as empty: the skin's fringe fades rather than ends."""
_WHITENESS = np.clip((np.arange(256) - 243) / 6, 0, 1)
"""Likewise as saturated: unexposed film scans to a little under white."""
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
    is_all_tissue = area == breast.size  # as most are, which spares masking
    inner, inner_area = _whole_inner(breast.shape) if is_all_tissue else _inner(breast)
    if not inner_area:
        return Measures(area / breast.size, 0, 0, 0, 0, 0, 0)
    # Every fourth row tells as well as all how the levels are shared.
    levels = cv2.calcHist([grey[::4]], [0], breast[::4], [256], [0, 256]).ravel()
    levels = levels / levels.sum()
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
    edge = film_edge(small)
    # The search is slow, and needless where the hint is given anyway or nothing steps up.
    if edge < 1 and np.count_nonzero(steps >= 48) > 100 and find_lettering(small):
        edge = _LETTERING
    return Measures(
        area / breast.size,
        cv2.mean(grey, None if is_all_tissue else breast)[0],
        float(np.log(max(finest - _ROUNDING, 0.03) / np.sqrt(coarser + 0.05))),
        float(levels @ _DARKNESS),
        float(levels @ _WHITENESS),
        metal(small, steps),
        edge,
    )


def _inner(breast: np.ndarray) -> tuple[np.ndarray, int]:
    inner = cv2.erode(breast, np.ones((9, 9), np.uint8), borderValue=0)
    return inner, cv2.countNonZero(inner)


@lru_cache(4)
def _whole_inner(shape: tuple[int, ...]) -> tuple[np.ndarray, int]:
    return _inner(np.full(shape, 255, np.uint8))


def strengths(measures: np.ndarray, is_duplicate: np.ndarray) -> np.ndarray:
    """A column for each `Hint`, from 0 towards 1, for a record array of `Measures`.

    Blur is judged against the other patches, since what is sharp depends on the scale.
    """
    sharpness = measures["sharpness"]
    usual = np.median(sharpness) if len(sharpness) else 0
    ratios = {  # 1 is where a hint becomes worth saying.
        Hint.BLUR: (usual - sharpness) / 0.85,
        Hint.EMPTY: (1 - measures["tissue"] * (1 - measures["dark"])) / 0.5,
        Hint.SATURATED: measures["saturated"] / 0.13,
        Hint.OBJECT: measures["metal"],
        Hint.EDGE: measures["edge"],
        Hint.DUPLICATE: is_duplicate * 1.2,
    }
    stacked = np.stack([ratios[hint] for hint in Hint], 1).clip(0)
    return stacked / (1 + stacked)
