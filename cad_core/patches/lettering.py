"""Burned-in text: lines found by their form, and print at the skin found by its sharpness."""

from typing import NamedTuple

import cv2
import numpy as np

from cad_core.imaging.geometry import Box
from cad_core.patches.mask import FRAME_SHARE, BreastMask

WORKING_PX = 1400
_STROKE_PX = 17
_CONTRAST = 48
_CLEARNESS = 2.25
_HEIGHT_PX = (5, 120)
_SMALL_PRINT_PX = 12
_LEAST_LETTERS, _LEAST_HOLLOW = 3, 2
"""Calcifications may lie in a row too, but they are solid."""
_MOST_MARKS = 600
_PRINT_PX = 640
_SKIN_ZONE_PX = 25
"""In the mask's pixels."""
_CORNERS = np.interp(np.arange(256), (40, 100), (0, 255)).astype(np.uint8)
"""How far each strength of a corner counts. A speck of dust must not outweigh a word."""
_LEAST_CORNERS = 23


class Text(NamedTuple):
    lines: list[Box]
    is_at_skin: bool
    """Whether something printed lies on the breast's outline, though it may form no line."""


def find_text(grey: np.ndarray, mask: BreastMask) -> Text:
    """In a whole image."""
    small, factor = _reduced(grey, WORKING_PX)
    lines = [Box(*(factor * each for each in line)) for line in find_lettering(small)]
    return Text(lines, _has_print_at_skin(small, mask))


def find_lettering(small: np.ndarray) -> list[Box]:
    """Each line of bright text, level or upright, with room for letters lost at either end."""
    strokes = cv2.morphologyEx(small, cv2.MORPH_TOPHAT, np.ones((_STROKE_PX,) * 2, np.uint8))
    # The later passes part letters from the skin line or the strands that they cross.
    is_white = (strokes > _CONTRAST // 2) & (small >= int(small.max()) - 24)
    masks = strokes > _CONTRAST, strokes > 2 * _CONTRAST, is_white
    lines = []
    for mask in masks:
        marks = _marks(small, mask.view(np.uint8))
        if marks[:, -2:].sum(0).min() < _LEAST_HOLLOW:
            continue
        lines += _lines(marks)
        lines += [Box(b.y, b.x, b.height, b.width) for b in _lines(marks[:, [1, 0, 3, 2, 4, 5, 6]])]
    return lines


def _has_print_at_skin(grey: np.ndarray, mask: BreastMask) -> bool:
    """A short name that runs into bright skin leaves too few whole letters to make a line.

    But print is added after the exposure, so it is crowded with corners sharper than any in tissue.
    """
    small = _reduced(grey, _PRINT_PX)[0]
    zone = cv2.morphologyEx(
        mask.region.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((_SKIN_ZONE_PX,) * 2, np.uint8)
    )
    frame = round(FRAME_SHARE * max(zone.shape))
    zone[:frame] = zone[-frame:] = zone[:, :frame] = zone[:, -frame:] = 0
    zone = cv2.resize(zone, small.shape[::-1], interpolation=cv2.INTER_NEAREST)
    curve = np.array([-1, 2, -1], np.float32)
    corners = cv2.convertScaleAbs(cv2.sepFilter2D(small, cv2.CV_16S, curve, curve), alpha=0.5)
    return bool(cv2.blur(cv2.LUT(corners, _CORNERS) * zone, (19, 13)).max() >= _LEAST_CORNERS)


def _reduced(grey: np.ndarray, about_px: int) -> tuple[np.ndarray, int]:
    """A copy smaller by a whole factor, and that factor."""
    factor = max(1, round(max(grey.shape) / about_px))
    rows, columns = (max(1, side // factor) for side in grey.shape)
    small = grey[: rows * factor, : columns * factor]
    # Halving averages as it goes, at an eighth of the cost of averaging by any other factor.
    while small.shape != (rows, columns):
        size = max(columns, small.shape[1] // 2), max(rows, len(small) // 2)
        small = cv2.resize(small, size, interpolation=cv2.INTER_LINEAR)
    return small, factor


def _marks(small: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Rows of x, y, width, height, shade, and whether a mark is hollow and whether it is clear."""
    marks = []
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    large = [line for line in outlines if max(cv2.boundingRect(line)[2:]) >= _HEIGHT_PX[0]]
    for line in sorted(large, key=len)[-_MOST_MARKS:]:
        box = Box(*cv2.boundingRect(line))
        near = box.grown(3, 3).slices
        own = np.zeros_like(mask[near])
        cv2.drawContours(own, [line], -1, 1, cv2.FILLED, offset=(-near[1].start, -near[0].start))
        own &= mask[near]
        beside = cv2.dilate(own, np.ones((5, 5))) > cv2.dilate(mask[near], np.ones((3, 3)))
        if not beside.any():
            continue
        shades, ground = small[near][own > 0], small[near][beside]
        # Ink is even and stands clear of all beside it. Strands of tissue fade into their ground.
        is_clear = shades.mean() - ground.mean() >= _CLEARNESS * (shades.std() + ground.std())
        hull = cv2.convexHull(line)
        solid = cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2 + 1
        marks.append((*box, shades.max(), len(shades) < 0.82 * solid, is_clear))
    return np.array(marks, float).reshape(-1, 7)


def _lines(marks: np.ndarray) -> list[Box]:
    width, height = marks[:, 2:4].T
    marks = marks[(height >= _HEIGHT_PX[0]) & (height <= _HEIGHT_PX[1]) & (width <= 9 * height)]
    x, y, width, height, shade, hollow, clear = marks[np.argsort(marks[:, 0])].T
    taller = np.maximum.outer(height, height)
    gap = -np.subtract.outer(x + width, x)
    # Small print has strokes under a pixel wide, which reach only part of the ink's shade.
    shade_gap = np.where(taller < _SMALL_PRINT_PX, 45, 25)
    shades_apart = np.abs(np.subtract.outer(shade, shade))
    # A letter such as g hangs below the line, but only what is plainly a letter may.
    is_plain = hollow * clear * (height >= _SMALL_PRINT_PX) > 0
    drop = np.where(np.outer(is_plain, is_plain) & (shades_apart <= 5), 0.35, 0.12)
    follows = np.triu(
        (np.abs(np.subtract.outer(y + height, y + height)) <= drop * taller + 0.5)
        & (np.minimum.outer(height, height) >= 0.62 * taller)
        & (shades_apart <= shade_gap)
        & (gap >= -0.2 * taller)
        & (gap <= 1.3 * taller),
        1,
    )
    line_of = np.arange(len(x))
    for first, second in np.argwhere(follows):
        line_of[line_of == line_of[second]] = line_of[first]
    lines = []
    for line in np.flatnonzero(np.bincount(line_of) > 1):
        own = line_of == line
        tallest = height[own].max()
        # Bold letters run together, so a long mark counts as several.
        letters = np.maximum(1, np.minimum(width[own] // (0.9 * tallest), 3) * hollow[own]).sum()
        if letters >= _LEAST_LETTERS and min(hollow[own].sum(), clear[own].sum()) >= _LEAST_HOLLOW:
            left, top = x[own].min(), y[own].min()
            box = Box(left, top, (x + width)[own].max() - left, (y + height)[own].max() - top)
            lines.append(box.grown(3 * tallest, 0.35 * tallest))
    return lines
