"""How much of a breast has been on screen at full resolution, and the tiles that cover it."""

import math

import cv2
import numpy as np

from cad_core.imaging.geometry import Box
from cad_core.imaging.hanging import Hung

OVERLAP = 0.08
"""Of a tile's side, so that nothing is seen only as two halves."""


class Coverage:
    def __init__(self, breast: np.ndarray, image_px: Box) -> None:
        self.breast = breast if breast.any() else np.ones_like(breast)
        self.seen = np.zeros_like(breast)
        rows, columns = breast.shape
        self.to_cells = np.diag([columns / image_px.width, rows / image_px.height, 1])

    @property
    def share(self) -> float:
        return float(np.count_nonzero(self.seen & self.breast) / np.count_nonzero(self.breast))

    def see(self, box_px: Box) -> None:
        self.seen[box_px.transformed(self.to_cells).slices] = True

    def tiles(self, hung: Hung, width_px: float, height_px: float) -> list[Box]:
        """Stored boxes of that size over the breast: down along the chest wall, then up, and on."""
        breast = cv2.dilate(self.breast.view(np.uint8), np.ones((5, 5)))
        to_hung = hung.orientation.matrix(*breast.shape)
        to_hung_cells = to_hung @ self.to_cells
        breast = np.ascontiguousarray(hung.orientation.apply(breast))
        _, _, width, height = Box(0, 0, width_px, height_px).transformed(to_hung_cells)
        left, _, depth, _ = cv2.boundingRect(breast)
        tiles = []
        for index, x in enumerate(_starts(left, depth, width)[:: -1 if hung.wall_on_right else 1]):
            _, top, _, length = cv2.boundingRect(breast[Box(x, 0, width, len(breast)).slices])
            ys = _starts(top, length, height) if length else []
            tiles += [Box(x, y, width, height) for y in ys[:: -1 if index % 2 else 1]]
        return [tile.transformed(np.linalg.inv(to_hung_cells)) for tile in tiles]


def _starts(start: float, length: float, side: float) -> list[float]:
    if length <= side:
        return [start + (length - side) / 2]
    count = 1 + math.ceil((length - side) / (side * (1 - OVERLAP)))
    return np.linspace(start, start + length - side, count).tolist()
