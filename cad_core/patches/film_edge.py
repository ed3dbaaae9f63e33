"""A film's frame or its end in a patch, weighed by the harm that it does."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from cad_core.imaging.geometry import Box
from cad_core.patches.placement import grown

_HARM = ((0, 0.015, 0.03, 0.08), (0.3, 0.6, 1.1, 1.4))
"""By the share of the patch's side that lies beyond the edge: a hairline spoils no tissue."""
_CHEST_WALL = ((205, 240), (0.55, 1))
"""By the grey level at an upright edge. Unless it is a white frame, it is the chest wall."""
_CLEAR, _SIDE_PX = 243, 12
_CLEAR_AREA = ((0, 30, 600), (0.6, 1, 1.4))
"""By the pixels that are left once a hairline's width is taken off."""
_FILM_ROUGHNESS = 6
_STRETCH = np.ones((9, 1), np.uint8)


def film_edge(grey: np.ndarray, inside: np.ndarray, has_steps: bool) -> float:
    """1 where it becomes worth saying. `inside` is 255 on tissue, away from what is blanked."""
    level = _by_column(cv2.transpose(grey), cv2.transpose(inside), has_steps).max()
    upright = _by_column(grey, inside, has_steps)
    if upright.max() > level:
        bands = cv2.erode(grey[::4], np.ones((1, 5), np.uint8), borderValue=0)
        brightness = _held(cv2.dilate(bands, np.ones((1, 11), np.uint8)))[2:-2]
        upright *= np.interp(brightness, *_CHEST_WALL)
    return float(max(level, upright.max()))


def clear_film(grey: np.ndarray) -> float:
    """Where no ray fell, film is whiter than the tissue beside it, out to the patch's side.

    This finds a rounded corner too, and a frame that scatter has softened.
    """
    if grey.max() < _CLEAR:
        return 0.0
    clear = cv2.erode((grey >= _CLEAR).view(np.uint8), np.ones((5, 5), np.uint8), borderValue=0)
    best = 0.0
    for line in cv2.findContours(clear, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        box = Box(*cv2.boundingRect(line))
        far_sides = np.subtract(grey.shape[::-1], (box.x + box.width, box.y + box.height))
        if min(box.x, box.y, *far_sides) > _SIDE_PX:
            continue
        near = grey[grown(box, _SIDE_PX, _SIDE_PX).slices]
        beside = near[(near > 0) & (near < _CLEAR)]
        if beside.size and np.percentile(beside, 20) < _CLEAR - 14:
            best = max(best, np.interp(np.count_nonzero(clear[box.slices]), *_CLEAR_AREA))
    return float(best)


def _by_column(grey: np.ndarray, inside: np.ndarray, has_steps: bool) -> np.ndarray:
    """For each column but the outer two, the harm of an edge that runs down it."""
    left, right = grey[::4, :-4], grey[::4, 4:]
    # Skin fades to black. Where brightness is blanked at once, the mask has cut off a frame.
    strength = _held(cv2.max(left, right) * (cv2.min(left, right) == 0)) / 80
    if has_steps:
        strength = np.maximum(strength, _straight_steps(left, right, inside[::4, 2:-2]))
    return np.minimum(strength, 1) * _harm(grey.shape[1])


@cache
def _harm(side_px: int) -> np.ndarray:
    places = np.arange(2, side_px - 2) + 0.5
    return np.interp(np.minimum(places, side_px - places) / side_px, *_HARM)


def _held(levels: np.ndarray) -> np.ndarray:
    """The highest level that each column keeps up for a stretch."""
    return cv2.erode(levels, _STRETCH, borderValue=0).max(0)


def _straight_steps(left: np.ndarray, right: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Tissue thins to the skin along a straight line too, but that slope goes on either side."""
    step = cv2.subtract(right, left, mask=inside, dtype=cv2.CV_16S).clip(-40, 40)
    along = cv2.blur(step, (1, max(2, len(step) // 3)))
    peaks = cv2.morphologyEx(np.abs(along), cv2.MORPH_TOPHAT, np.ones((1, 13), np.uint8))
    # Some strands run straight by chance, and more so among the sharp ones of a digital image.
    by_chance = 10 + 1.5 * max(0, cv2.mean(np.abs(step), inside)[0] - _FILM_ROUGHNESS)
    return (peaks.max(0) - by_chance) / 22
