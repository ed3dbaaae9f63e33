"""Limits on the time and memory that a manifest can ask for, on the largest usual mammogram."""

import math
from collections.abc import Iterator

from cad_core.inference.manifest import Manifest

IMAGE_MM = (300, 240)
FINEST_GRID_MM = 0.3
MOST_MEGAPIXELS = 1_000
MOST_SCORES = 25_000_000
MOST_CLASSES, MOST_BRANCHES = 32, 8


def first_excess(manifest: Manifest) -> str | None:
    return next(_excesses(manifest), None)


def _excesses(manifest: Manifest) -> Iterator[str]:
    if len(manifest.classes) > MOST_CLASSES or len(manifest.branches) > MOST_BRANCHES:
        yield f"it has more than {MOST_CLASSES} classes or {MOST_BRANCHES} branches"
    megapixels, scores = 0.0, 0.0
    channels = len(manifest.classes) * (1 + len(manifest.branches))
    for tiling in (look.tiling for look in manifest.looks):
        for mm_per_px in filter(None, (tiling.mm_per_px, tiling.coarse_mm_per_px)):
            if tiling.grid_px * mm_per_px < FINEST_GRID_MM:
                yield f"its cells and stride make a grid of scores finer than {FINEST_GRID_MM} mm"
            steps = [tiling.strides_over(mm / mm_per_px) for mm in IMAGE_MM]
            windows = math.prod(each + 1 for each in steps)
            megapixels += windows * tiling.turns * tiling.window_px**2 / 1e6
            area_px = math.prod(each * tiling.stride_px + tiling.window_px for each in steps)
            scores += area_px / tiling.grid_px**2 * channels
    image = "an image of {} x {} mm".format(*IMAGE_MM)
    if megapixels > MOST_MEGAPIXELS:
        yield f"it would score over {MOST_MEGAPIXELS:,} megapixels for {image}"
    if scores > MOST_SCORES:
        yield f"it would hold over {MOST_SCORES:,} scores for {image}"
