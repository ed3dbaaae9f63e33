"""Resizing that averages when it shrinks, so that no small bright speck is skipped."""

import math
from itertools import pairwise

import cv2
import numpy as np

_LONG_RUN, _WIDE_PX = 8, 2000
"""From where a call for each row of the result costs less than it saves."""


def resize(picture: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The picture at another size, covering the same extent."""
    height, width = picture.shape[:2]
    if rows > height or columns > width:
        shrunk = resize(picture, min(rows, height), min(columns, width))
        return cv2.resize(shrunk, (columns, rows), interpolation=cv2.INTER_CUBIC)
    # OpenCV halves several times faster than it averages by any other factor.
    while height >= 4 * rows and width >= 4 * columns and height % 2 == width % 2 == 0:
        height, width = height // 2, width // 2
        picture = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    if height >= _LONG_RUN * rows and width >= _WIDE_PX and picture.dtype == np.uint8:
        means = cv2.resize(_row_means(picture, rows), (columns, rows), interpolation=cv2.INTER_AREA)
        return np.rint(means).astype(np.uint8)
    return cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA)


def _row_means(picture: np.ndarray, rows: int) -> np.ndarray:
    """Averages down the columns as `INTER_AREA` does. Summing whole rows first is far quicker."""
    flat = picture.reshape(len(picture), -1)
    run = len(flat) / rows
    edges = np.linspace(0, len(flat), rows + 1)
    means = np.empty((rows, flat.shape[1]), np.float32)
    for mean, (top, bottom) in zip(means[:, None], pairwise(edges.tolist()), strict=True):
        whole = flat[int(top) : math.ceil(bottom)]
        cv2.reduce(whole, 0, cv2.REDUCE_SUM, mean, cv2.CV_32F)
        mean -= cv2.addWeighted(whole[:1], top % 1, whole[-1:], -bottom % 1, 0, dtype=cv2.CV_32F)
    means /= run
    return means.reshape(rows, *picture.shape[1:])


def bright_half(soft: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """255 where an 8-bit picture, resized bilinearly, is above mid-grey, and 0 elsewhere.

    Along each row only the crossings are interpolated, and the runs between them are filled.
    """
    width = soft.shape[1]
    tall = cv2.resize(np.pad(soft, ((0, 0), (1, 1))), (width + 2, rows)).ravel()
    at = np.flatnonzero(np.diff(tall > 127))
    y, x = np.divmod(at, width + 2)
    before, after = tall[at].astype(float), tall[at + 1]
    crossing = (x - 0.5 + (127.5 - before) / (after - before)) * columns / width
    ends = np.select((x == 0, x == width), (0, columns), np.rint(crossing)) + y * columns
    lengths = np.diff(ends, prepend=0, append=rows * columns).astype(int)
    shades = (np.arange(len(lengths)) % 2 * 255).astype(np.uint8)
    return shades.repeat(lengths).reshape(rows, columns)


def shrink_to(picture: np.ndarray, long_side_px: int) -> np.ndarray:
    """The picture with its shape kept and no side longer than `long_side_px`."""
    factor = min(1.0, long_side_px / max(picture.shape[:2]))
    rows, columns = (max(1, round(side * factor)) for side in picture.shape[:2])
    return resize(picture, rows, columns)
