"""The paper's grid of tiles over the masked image, and which of them hold enough tissue."""

from dataclasses import dataclass

import cv2
import numpy as np

from cad_core.imaging.geometry import Box
from cad_core.patches.mask import BreastMask

SIZES_PX = (256, 400, 512)
LEAST_TISSUE = 0.5
MEAN_BOUNDS = (8.0, 250.0)
LEAST_SPREAD = 0.5


@dataclass(frozen=True)
class Tile:
    """A tile that touches the breast. The statistics are of its tissue, in grey levels."""

    box_px: Box
    tissue_share: float
    mean: float
    spread: float
    darkest: int
    brightest: int

    @property
    def rejection(self) -> str | None:
        if self.tissue_share < LEAST_TISSUE:
            return "mostly empty"
        if self.mean < MEAN_BOUNDS[0]:
            return "too dark"
        if self.mean > MEAN_BOUNDS[1]:
            return "saturated"
        return "no detail" if self.spread < LEAST_SPREAD else None


def tile_grid(grey: np.ndarray, mask: BreastMask, size_px: int) -> list[Tile]:
    """Tiles from the stored image's top left corner, so no threshold or turn moves them.

    The part of a tile beyond the image's edge counts as empty.
    """
    rows, columns = grey.shape
    breast = mask.at_size(rows, columns)
    tiles = []
    for y in range(0, rows, size_px):
        for x in range(0, columns, size_px):
            place = np.s_[y : y + size_px, x : x + size_px]
            if tissue := cv2.countNonZero(inside := breast[place]):
                box_px, pixels = Box(x, y, size_px, size_px), grey[place]
                mean, spread = (value.item() for value in cv2.meanStdDev(pixels, mask=inside))
                darkest, brightest = map(int, cv2.minMaxLoc(pixels, inside)[:2])
                tiles.append(Tile(box_px, tissue / box_px.area, mean, spread, darkest, brightest))
    return tiles
