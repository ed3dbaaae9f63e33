"""A film's frame or its end in a patch, weighed by the harm that it does."""

from functools import cache

import cv2
import numpy as np

from cad_core.imaging.geometry import Box

_HARM = ((0, 0.015, 0.03, 0.08), (0.3, 0.65, 1.15, 1.4))
"""By the share of the patch's side that lies beyond the edge: a hairline spoils no tissue."""
_CHEST_WALL = ((205, 240), (0.5, 0.9))
"""By the grey level at an upright edge. Unless it is a white frame, it is the chest wall."""
_CUT = 60
"""The grey level from which tissue that ends at once has plainly been cut."""
_FRAME, _FRAME_ROWS = 200, 15
_FRAME_DROP_PERCENT = 40
"""Of the room between the tissue and white."""
_CLEAR, _SIDE_PX = 243, 12
_CLEAR_AREA = ((0, 30, 600), (0.6, 1, 1.4))
"""By the pixels that are left once a hairline's width is taken off."""


def film_edge(grey: np.ndarray) -> float:
    """1 where it becomes worth saying. What is blanked is 0."""
    # Every fourth line tells as well as all.
    rows, columns = np.ascontiguousarray(grey[::4]), cv2.transpose(grey[:, ::4])
    best = max(_by_column(columns).max(), _clear_film(grey))
    upright = _by_column(rows)
    if upright.max() > best:
        bands = cv2.erode(rows, np.ones((1, 5), np.uint8), borderValue=0)
        brightness = _held(cv2.dilate(bands, np.ones((1, 11), np.uint8)))
        best = max(best, (upright * np.interp(brightness, *_CHEST_WALL)).max())
    return float(best)


def _by_column(rows: np.ndarray) -> np.ndarray:
    """For each column, the harm of an edge that runs down it."""
    strength = np.zeros(rows.shape[1])
    darkest, brightest = cv2.minMaxLoc(rows)[:2]
    if darkest < brightest / 4:
        # Skin fades to black. Where brightness ends at once, the film ends or was cut off.
        left, right = rows[:, :-4], rows[:, 4:]
        cut = cv2.addWeighted(cv2.max(left, right), 1, cv2.min(left, right), -3, 0)
        strength[2:-2] = _held(cut) / _CUT
    if brightest >= _FRAME:
        for seen, ends in (rows, strength), (cv2.flip(rows, 1), strength[::-1]):
            ends[3:-3] = np.maximum(ends[3:-3], _frame(seen))
    return np.minimum(strength, 1) * _harm(len(strength))


def _frame(rows: np.ndarray) -> np.ndarray | float:
    """How plainly a frame from the left ends at each column, be it little whiter than muscle."""
    frame, tissue = rows[:, :-6], rows[:, 6:]
    # Less one, what is blanked wraps round to white: the mask often takes part of a frame.
    is_white = frame - np.uint8(1) >= _FRAME
    if np.count_nonzero(is_white[:, 0]) < _FRAME_ROWS:
        return 0.0
    is_frame = np.logical_and.accumulate(is_white, 1) & (tissue > 0)
    drop = cv2.divide(cv2.subtract(frame, tissue), cv2.max(~tissue, 30), scale=100)
    return _held(drop * is_frame, _FRAME_ROWS) / _FRAME_DROP_PERCENT


def _clear_film(grey: np.ndarray) -> float:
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
        near = grey[box.grown(_SIDE_PX, _SIDE_PX).slices]
        beside = near[(near > 0) & (near < _CLEAR)]
        if np.count_nonzero(beside < _CLEAR - 14) > beside.size / 5:
            best = max(best, np.interp(np.count_nonzero(clear[box.slices]), *_CLEAR_AREA))
    return float(best)


@cache
def _harm(side_px: int) -> np.ndarray:
    places = np.arange(side_px) + 0.5
    return np.interp(np.minimum(places, side_px - places) / side_px, *_HARM)


def _held(levels: np.ndarray, rows: int = 9) -> np.ndarray:
    """The highest level that each column keeps up for so many rows."""
    return cv2.erode(levels, np.ones((rows, 1), np.uint8), borderValue=0).max(0)
