"""An image at halving sizes, from which any part is brought to the screen's size quickly."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cad_core.imaging.geometry import Box, Orientation
from cad_core.imaging.greyscale import apply_table
from cad_core.imaging.mammogram import Mammogram
from cad_core.imaging.resample import resize

_SMALLEST_PX = 256
_PADDING_COVER = 16
_CONTRAST_TILE_PX, _CONTRAST_LIMIT = 128, 2.5


@dataclass(frozen=True, eq=False)
class Screenful:
    """Codes at the screen's size, so that a change of window costs one table look-up."""

    codes: np.ndarray
    unpadded: np.ndarray | None
    left: int
    top: int

    def grey(self, table: np.ndarray, local_contrast: bool = False) -> np.ndarray:
        grey = apply_table(self.codes, table)
        if local_contrast:
            tiles = [max(1, side // _CONTRAST_TILE_PX) for side in grey.shape[::-1]]
            grey = cv2.createCLAHE(_CONTRAST_LIMIT, tiles).apply(grey)
        return grey if self.unpadded is None else cv2.bitwise_and(grey, self.unpadded, dst=grey)


class Pyramid:
    def __init__(self, mammogram: Mammogram) -> None:
        self._codes = _halvings(mammogram.codes)
        self._last: tuple[object, Screenful | None] = None, None
        # A mean of padding and tissue is neither, so padding is tracked apart from the codes.
        self._padding = None
        if (padding := mammogram.grey_scale.padding).any():
            self._padding = _halvings(apply_table(mammogram.codes, padding.astype(np.uint8) * 255))

    def screenful(
        self, to_screen: np.ndarray, orientation: Orientation, screen: Box, is_draft: bool = False
    ) -> Screenful | None:
        """The part in view. `to_screen` takes stored pixels to the screen's, by `orientation`.

        A draft, for an image in motion, is several times as quick but a little less sharp.
        The last that was not one is kept, so a worker can make it beforehand.
        """
        view, (last_view, screenful) = (to_screen.tobytes(), screen), self._last
        if view != last_view:
            screenful = self._resampled(to_screen, orientation, screen, is_draft)
            if not is_draft:
                self._last = view, screenful
        return screenful

    def _resampled(
        self, to_screen: np.ndarray, orientation: Orientation, screen: Box, is_draft: bool
    ) -> Screenful | None:
        zoom = np.abs(to_screen[:2, :2]).max()
        level = math.floor(-math.log2(zoom) + (0.5 if is_draft else 1e-6))
        level = min(len(self._codes) - 1, max(0, level))
        to_screen = to_screen @ np.diag([2**level, 2**level, 1])
        x, y, width, height = screen.transformed(np.linalg.inv(to_screen))
        part = Box(
            math.floor(x) - 2, math.floor(y) - 2, math.ceil(width) + 5, math.ceil(height) + 5
        )
        part = part.overlap(Box(0, 0, *self._codes[level].shape[::-1]))
        down, across = part.transformed(to_screen).edges
        rows, columns = len(down), len(across)
        if not rows or not columns:
            return None

        def fitted(levels: list[np.ndarray]) -> np.ndarray:
            size = (columns, rows) if orientation.transpose else (rows, columns)
            shown = levels[level][part.slices]
            shown = cv2.resize(shown, size[::-1]) if is_draft else resize(shown, *size)
            # OpenCV mirrors seven times as fast as NumPy does.
            shown = replace(orientation, flip_x=False).apply(shown)
            return cv2.flip(shown, 1) if orientation.flip_x else np.ascontiguousarray(shown)

        unpadded = None
        if self._padding:
            unpadded = cv2.inRange(fitted(self._padding), np.array(0), np.array(_PADDING_COVER))
        return Screenful(fitted(self._codes), unpadded, across.start, down.start)


def _halvings(picture: np.ndarray) -> list[np.ndarray]:
    levels = [picture]
    while max(picture.shape) > 2 * _SMALLEST_PX:
        rows, columns = picture.shape
        if rows % 2 or columns % 2:
            picture = cv2.copyMakeBorder(picture, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        levels.append(picture)
    return levels
