"""Resizing that averages when it shrinks, so that no small bright speck is skipped."""

from __future__ import annotations

import cv2
import numpy as np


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
    return cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA)


def shrink_to(picture: np.ndarray, long_side_px: int) -> np.ndarray:
    """The picture with its shape kept and no side longer than `long_side_px`."""
    factor = min(1.0, long_side_px / max(picture.shape[:2]))
    rows, columns = (max(1, round(side * factor)) for side in picture.shape[:2])
    return resize(picture, rows, columns)
