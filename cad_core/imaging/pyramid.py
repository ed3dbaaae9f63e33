"""An image at halving sizes, from which any part is brought to the screen's size quickly."""

import math
from dataclasses import dataclass, replace
from enum import Enum

import cv2
import numpy as np

from cad_core.imaging.geometry import Box, Orientation
from cad_core.imaging.greyscale import apply_table
from cad_core.imaging.mammogram import Mammogram
from cad_core.imaging.resample import resize

_SMALLEST_PX = 256
_PADDING_COVER = 16
_CONTRAST_TILE_PX, _CONTRAST_LIMIT = 128, 2.5


class Quality(Enum):
    """Drafts, for an image in motion, are several times as quick but less sharp.

    The value is how far, in halvings, the level that is used may be smaller than the screen needs.
    """

    FULL, PANNING, ZOOMING = 1e-6, 0.5, 0.99


@dataclass(frozen=True, eq=False)
class Screenful:
    """Codes at the screen's size, so that a change of window costs one table look-up."""

    codes: np.ndarray
    unpadded: np.ndarray | None
    left: int
    top: int
    size: tuple[int, int]
    """Columns and rows on the screen. An enlarged draft has fewer codes, and is windowed first."""

    def grey(self, table: np.ndarray, local_contrast: bool = False) -> np.ndarray:
        grey = apply_table(self.codes, table)
        if grey.shape[::-1] != self.size:
            grey = cv2.resize(grey, self.size)
        if local_contrast:
            tiles = [max(1, side // _CONTRAST_TILE_PX) for side in grey.shape[::-1]]
            grey = cv2.createCLAHE(_CONTRAST_LIMIT, tiles).apply(grey)
        return grey if self.unpadded is None else cv2.bitwise_and(grey, self.unpadded, dst=grey)


class Pyramid:
    def __init__(self, mammogram: Mammogram) -> None:
        self._codes = _halvings(mammogram.codes)
        # A mean of padding and tissue is neither, so padding is tracked apart from the codes.
        self._padding = None
        if (padding := mammogram.grey_scale.padding).any():
            self._padding = _halvings(apply_table(mammogram.codes, padding.astype(np.uint8) * 255))

    def screenful(
        self,
        to_screen: np.ndarray,
        orientation: Orientation,
        screen: Box,
        quality: Quality = Quality.FULL,
    ) -> Screenful | None:
        """The part in view. `to_screen` takes stored pixels to the screen's, by `orientation`."""
        zoom, is_draft = np.abs(to_screen[:2, :2]).max(), quality is not Quality.FULL
        level = math.floor(-math.log2(zoom) + quality.value)
        level = min(len(self._codes) - 1, max(0, level))
        to_screen = to_screen @ np.diag([2**level, 2**level, 1])
        x, y, width, height = screen.transformed(np.linalg.inv(to_screen))
        part = Box(
            math.floor(x) - 2, math.floor(y) - 2, math.ceil(width) + 5, math.ceil(height) + 5
        )
        part = part.overlap(Box.of(self._codes[level]))
        down, across = part.transformed(to_screen).edges
        rows, columns = len(down), len(across)
        if not rows or not columns:
            return None
        is_stretched_later = (
            is_draft and not self._padding and rows * columns > part.width * part.height
        )

        def fitted(levels: list[np.ndarray]) -> np.ndarray:
            shown = levels[level][part.slices]
            if not is_stretched_later:
                size = (columns, rows) if orientation.transpose else (rows, columns)
                shown = cv2.resize(shown, size[::-1]) if is_draft else resize(shown, *size)
            # OpenCV mirrors seven times as fast as NumPy does.
            shown = replace(orientation, flip_x=False).apply(shown)
            return cv2.flip(shown, 1) if orientation.flip_x else shown

        unpadded = None
        if self._padding:
            unpadded = cv2.inRange(fitted(self._padding), np.array(0), np.array(_PADDING_COVER))
        return Screenful(fitted(self._codes), unpadded, across.start, down.start, (columns, rows))


def _halvings(picture: np.ndarray) -> list[np.ndarray]:
    levels = [picture]
    while max(picture.shape) > 2 * _SMALLEST_PX:
        rows, columns = picture.shape
        if rows % 2 or columns % 2:
            picture = cv2.copyMakeBorder(picture, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        levels.append(picture)
    return levels
