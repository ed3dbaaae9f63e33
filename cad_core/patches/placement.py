"""Where patches are cut: around lesions, in the paper's slices, and in matching normal tissue."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from cad_core.imaging.geometry import Box

_OVERHANG = 0.25
"""By how much of a patch a lesion may exceed it before it takes another."""
_MOST_OVERLAP = 0.25


def around(lesion: Box, image: Box, size_px: int) -> list[Box]:
    """One patch centred on the lesion, or several spread over a large one; moved, not padded."""

    def starts(start: float, length: float, limit: float) -> list[int]:
        count = max(1, math.ceil(length / size_px - _OVERHANG))
        spare = length - size_px
        offsets = np.linspace(0, spare, count) if count > 1 else [spare / 2]
        return sorted({round(max(0, min(start + each, limit - size_px))) for each in offsets})

    return [
        Box(x, y, size_px, size_px)
        for y in starts(lesion.y, lesion.height, image.height)
        for x in starts(lesion.x, lesion.width, image.width)
    ]


def slices(lesion: Box, size_px: int) -> list[Box]:
    """The paper's: from the lesion's top left corner, the last ones short and to be padded."""
    rows, columns = lesion.edges
    return [
        Box(x, y, min(size_px, columns.stop - x), min(size_px, rows.stop - y))
        for y in rows[::size_px]
        for x in columns[::size_px]
    ]


def background_share(breast: np.ndarray, box: Box) -> float:
    return 1 - np.count_nonzero(breast[box.slices]) / box.area


def matched_normals(
    breast: np.ndarray,
    keep_clear: Sequence[Box],
    size_px: int,
    wanted_shares: Sequence[float],
    random: np.random.Generator,
) -> list[Box]:
    """A patch for each wanted share of background, where there is room for one.

    Tiles of the reader's grid come first; the places between them serve when those run out.
    """
    steps = 8 if size_px % 8 == 0 else 10
    step_px = size_px // steps
    rows, columns = (side // step_px for side in breast.shape)
    if min(rows, columns) < steps:
        return []
    whole_cells = breast[: rows * step_px, : columns * step_px]
    if step_px > 8:  # A few points of each cell tell its share as well as all of them.
        whole_cells = cv2.resize(
            whole_cells, (8 * columns, 8 * rows), interpolation=cv2.INTER_NEAREST_EXACT
        )
    cells = cv2.resize(whole_cells, (columns, rows), interpolation=cv2.INTER_AREA)
    windows = np.lib.stride_tricks.sliding_window_view(cells, (steps, steps))
    shares = 1 - windows.mean((2, 3)).ravel() / 255
    y, x = np.indices(windows.shape[:2]).reshape(2, -1) * step_px

    def shared_area(box: Box) -> np.ndarray:
        across = np.minimum(x + size_px, box.x + box.width) - np.maximum(x, box.x)
        down = np.minimum(y + size_px, box.y + box.height) - np.maximum(y, box.y)
        return across.clip(0) * down.clip(0)

    free = shares < 1
    for box in keep_clear:
        free &= shared_area(box) == 0
    preference = random.random(len(x)) + ((x % size_px == 0) & (y % size_px == 0))
    chosen = []
    for wanted in wanted_shares:
        fitting = np.flatnonzero(free & (np.abs(shares - wanted) <= min(0.03, 0.004 + wanted / 3)))
        if fitting.size:
            best = fitting[preference[fitting].argmax()]
            chosen.append(Box(int(x[best]), int(y[best]), size_px, size_px))
            free &= shared_area(chosen[-1]) <= _MOST_OVERLAP * size_px**2
    return chosen
