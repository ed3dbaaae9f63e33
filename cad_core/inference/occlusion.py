"""Why a model scores a place as it does: each part is hidden in turn, and the fall is measured.

It needs only the graph's output, so it works for any pack.
"""

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from cad_core.errors import MammoscopeError, Progress, no_progress
from cad_core.imaging.geometry import Box
from cad_core.imaging.mammogram import Mammogram
from cad_core.inference.lineup import Sweep
from cad_core.inference.manifest import Kind, Tiling
from cad_core.inference.preprocess import Standardised, model_spacing, standardise
from cad_core.inference.scores import platt
from cad_core.inference.tiling import Scorer
from cad_core.patches.mask import BreastMask

SURROUND = 1.5
"""The side of what is probed, over that of the box."""
PROBED_PX = (64, 384)
CONTEXT_PX = 32
BUDGET_PX = 2**22
"""For all the covered copies together: about what one view costs."""
STEPS = (6, 12)
_BATCH_PX = 2**17


@dataclass(frozen=True, eq=False)
class Evidence:
    score: float
    """With nothing hidden."""
    lowest: float
    """With the part hidden that matters most."""
    falls: np.ndarray
    """How far the score falls, on average, when each place is hidden."""


@dataclass(frozen=True, eq=False)
class Explanation:
    extent_px: Box
    """The stored box that was probed."""
    lesion: Evidence
    malignancy: Evidence
    """Given that there is a lesion."""


def explain(
    mammogram: Mammogram,
    mask: BreastMask,
    scorer: Scorer,
    sweep: Sweep,
    kind: Kind,
    box_px: Box,
    progress: Progress = no_progress,
) -> Explanation:
    """Of a box too large for one window, the middle is explained."""
    tiling, spacing = sweep.look.tiling, model_spacing(mammogram.header, mask)
    image = standardise(mammogram.grey, mask, spacing, tiling.mm_per_px, sweep.look.normalisation)
    box = image.from_stored(box_px)
    probed, side = _sides(box, tiling)
    left, top = (round(middle - side / 2) for middle in box.center)
    window, breast = _cut(image, left, top, side)
    if not breast.any():
        raise MammoscopeError("there is no breast tissue here")
    inset = (side - probed) // 2
    steps = int(np.clip(math.sqrt(BUDGET_PX) / side, *STEPS))
    bands = _bands(side, inset, probed, steps)
    pairs = [(bands[0] * 0,) * 2, *itertools.product(bands, repeat=2)]
    change, batch = (np.median(window[breast]) - window) * breast, max(1, _BATCH_PX // side**2)
    grids = []
    for first in range(0, len(pairs), batch):
        progress(first, len(pairs))
        covered = [window + np.outer(*pair) * change for pair in pairs[first : first + batch]]
        grids.append(scorer(np.stack(covered).astype(np.float32)[..., None]))
    cells = _cells(Box(box.x - left, box.y - top, box.width, box.height), tiling.cell_px)
    scores = _pooled(np.concatenate(grids)[:, cells[0], cells[1]], sweep, kind)
    shares = bands[:, inset : inset + probed]
    shares = shares / shares.sum(0)
    lesion, malignancy = (
        Evidence(
            float(each[0]),
            float(each.min()),
            (shares.T @ (each[0] - each[1:]).reshape(steps, steps) @ shares).astype(np.float32),
        )
        for each in scores
    )
    extent_px = image.to_stored(Box(left + inset, top + inset, probed, probed))
    return Explanation(extent_px, lesion, malignancy)


def _sides(box: Box, tiling: Tiling) -> tuple[int, int]:
    """Of the square that is probed, and of the window around it."""
    probed = int(np.clip(SURROUND * max(box.width, box.height), *PROBED_PX))
    side = tiling.side_for(probed + 2 * CONTEXT_PX)
    return min(probed, side), side


def _cut(image: Standardised, left: int, top: int, side: int) -> tuple[np.ndarray, np.ndarray]:
    shift, size = np.array([[1.0, 0, -left], [0, 1, -top]]), (side, side)
    pixels = cv2.warpAffine(image.pixels, shift, size, borderValue=image.background)
    return pixels, cv2.warpAffine(image.breast.astype(np.uint8), shift, size) > 0


def _bands(side: int, inset: int, probed: int, steps: int) -> np.ndarray:
    """Along one side, how much each cover hides. A hard edge would itself look like a finding."""
    step = probed / steps
    middles = inset + (np.arange(steps) + 0.5) * step
    away = np.abs(np.arange(side) + 0.5 - middles[:, None]) / step
    return np.asarray(np.clip(2.5 - 2 * away, 0, 1))


def _cells(box: Box, cell_px: int) -> tuple[slice, slice]:
    """Every row and column of cells that the box touches."""
    rows, columns = (
        slice(max(0, int(start // cell_px)), math.ceil((start + length) / cell_px))
        for start, length in ((box.y, box.height), (box.x, box.width))
    )
    return rows, columns


def _pooled(grids: np.ndarray, sweep: Sweep, kind: Kind) -> tuple[np.ndarray, np.ndarray]:
    """Each copy's lesion and malignancy score, from the cells that are strongest uncovered."""
    classes = sweep.pack.manifest.classes
    calibration = sweep.pack.manifest.calibration_of(kind)
    of_kind = [index for index, each in enumerate(classes) if each.kind == kind]
    lesion = grids[..., of_kind].sum(-1).astype(float) + 1e-9
    malignant = grids[..., [index for index in of_kind if classes[index].malignant]].sum(-1)
    weights = lesion[0] ** 2 / (lesion[0] ** 2).sum()
    return (
        platt((lesion * weights).sum((1, 2)), *calibration.lesion),
        platt((malignant / lesion * weights).sum((1, 2)), *calibration.malignancy),
    )
