"""The one tiler: runs any window-to-grid model over a whole breast."""

import itertools
from collections.abc import Callable

import cv2
import numpy as np

from cad_core.errors import Progress, no_progress
from cad_core.imaging.geometry import Box, Orientation
from cad_core.inference.manifest import Tiling
from cad_core.inference.preprocess import Standardised

Scorer = Callable[[np.ndarray], np.ndarray]
"""Windows (N, height, width, 1) to class probabilities (N, rows, columns, classes)."""

TURNS = (
    Orientation(),
    Orientation(transpose=True, flip_x=True, flip_y=True),
    Orientation(flip_x=True),
    Orientation(transpose=True, flip_x=True),
    Orientation(flip_x=True, flip_y=True),
    Orientation(transpose=True),
    Orientation(flip_y=True),
    Orientation(transpose=True, flip_y=True),
)
MARGIN_PX = 8
BATCH_PIXELS = 2**19


def score_breast(
    image: Standardised, scorer: Scorer, tiling: Tiling, progress: Progress = no_progress
) -> tuple[np.ndarray, Box]:
    """Class scores on an even grid, and the stored box that it covers."""
    cell_px = tiling.grid_px
    (height, rows, tops), (width, columns, lefts) = (_axis(n, tiling) for n in image.pixels.shape)
    # The breast always faces the same way, so a mirrored file gives the very same scores.
    facing = _facing(image.breast)
    padding = [
        ((total - n) // 2, total - n - (total - n) // 2)
        for total, n in zip((rows, columns), image.pixels.shape, strict=True)
    ]
    canvas = np.pad(facing.apply(image.pixels), padding, constant_values=image.background)
    breast = np.pad(facing.apply(image.breast), padding)
    boxes = [Box(x, y, width, height) for y in tops for x in lefts]
    boxes = [box for box in boxes if breast[box.slices].any()]
    batch = max(1, BATCH_PIXELS // (width * height))
    work = list(itertools.product(range(0, len(boxes), batch), TURNS[: tiling.turns]))
    taper = np.outer(*(np.hanning(n // cell_px + 2)[1:-1] for n in (height, width)))
    weights = np.zeros((rows // cell_px, columns // cell_px))
    sums = None
    for done, (first, turn) in enumerate(work):
        progress(done, len(work))
        some = boxes[first : first + batch]
        grids = scorer(np.stack([turn.apply(canvas[box.slices]) for box in some])[..., None])
        if sums is None:
            sums = np.zeros((*weights.shape, grids.shape[-1]))
        for box, grid in zip(some, grids, strict=True):
            cells = Box(*(n // cell_px for n in box)).slices
            repeats = tiling.cell_px // cell_px
            sums[cells] += turn.undo(grid).repeat(repeats, 0).repeat(repeats, 1) * taper[..., None]
            weights[cells] += taper
    assert sums is not None
    trust = _trust(breast, weights.shape, tiling)
    scores = sums * (trust / np.maximum(weights, 1e-12))[..., None]
    canvas_box = Box(-padding[1][facing.flip_x], -padding[0][facing.flip_y], columns, rows)
    return facing.undo(scores).astype(np.float32), image.to_stored(canvas_box)


def _axis(length: int, tiling: Tiling) -> tuple[int, int, range]:
    """Along one side: the window's length, the canvas's, and where the windows start."""
    needed = length + 2 * MARGIN_PX
    window, last = tiling.side_for(needed), tiling.strides_over(needed) * tiling.stride_px
    return window, last + window, range(0, last + 1, tiling.stride_px)


def _trust(breast: np.ndarray, cells: tuple[int, ...], tiling: Tiling) -> np.ndarray:
    """For each cell: 0 off the breast, rising to 1 under the skin. The chest wall is on the left.

    Digital images show the skin and nipple brightly, and a model trained on film, which hides
    them, takes them for masses.
    """
    up_to_skin = np.maximum.accumulate(breast[:, ::-1], axis=1)[:, ::-1]
    rows = np.flatnonzero(breast.any(1))
    up_to_skin[: rows[0]], up_to_skin[rows[-1] :] = up_to_skin[rows[0]], up_to_skin[rows[-1]]
    depth_px = cv2.distanceTransform(up_to_skin.astype(np.uint8), cv2.DIST_L2, 5)
    trusted, covered = (
        cv2.resize(each.astype(np.float32), cells[::-1], interpolation=cv2.INTER_AREA)
        for each in (np.minimum(depth_px * (tiling.mm_per_px / tiling.skin_mm), 1) * breast, breast)
    )
    return np.asarray(trusted / np.maximum(covered, 1e-6))


def _facing(breast: np.ndarray) -> Orientation:
    """The flips that put the bulk of the breast at the top left of its box."""
    moments = cv2.moments(breast.astype(np.uint8), binaryImage=True)
    rows, columns = breast.shape
    return Orientation(
        flip_x=2 * moments["m10"] > (columns - 1) * moments["m00"],
        flip_y=2 * moments["m01"] > (rows - 1) * moments["m00"],
    )
