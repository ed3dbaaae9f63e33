"""Boxes, and the eight ways to turn and mirror a picture."""

import itertools
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Box(NamedTuple):
    """In pixels, x to the right and y down, from the top left corner of the first pixel."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, points: ArrayLike) -> Box:
        """The smallest box that holds some (x, y)."""
        array = np.asarray(points)
        return cls(*array.min(axis=0).tolist(), *np.ptp(array, axis=0).tolist())

    @classmethod
    def of(cls, picture: np.ndarray) -> Box:
        return cls(0, 0, picture.shape[1], picture.shape[0])

    @property
    def corners(self) -> list[tuple[float, float]]:
        """Clockwise from the top left."""
        right, bottom = self.x + self.width, self.y + self.height
        return [(self.x, self.y), (right, self.y), (right, bottom), (self.x, bottom)]

    @property
    def center(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def contains(self, x: float, y: float) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height

    def overlap(self, other: Box) -> Box:
        """The part in both boxes, with no width or no height if there is none."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(x, y, max(0, right - x), max(0, bottom - y))

    def grown(self, across: float, down: float) -> Box:
        return Box(self.x - across, self.y - down, self.width + 2 * across, self.height + 2 * down)

    def transformed(self, matrix: np.ndarray) -> Box:
        """Under a 3x3 matrix that keeps boxes upright."""
        corners = [(self.x, self.x + self.width), (self.y, self.y + self.height), (1, 1)]
        xs, ys = (matrix[:2] @ corners).tolist()
        return Box(min(xs), min(ys), abs(xs[1] - xs[0]), abs(ys[1] - ys[0]))

    @property
    def edges(self) -> tuple[range, range]:
        """The whole rows and columns that it covers."""
        return (
            range(round(self.y), round(self.y + self.height)),
            range(round(self.x), round(self.x + self.width)),
        )

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """Rows and columns, to index a picture with."""
        rows, columns = (slice(max(0, each.start), max(0, each.stop)) for each in self.edges)
        return rows, columns


class Overlay(ABC):
    """An array laid over a box of the stored image, at a scale of its own."""

    @property
    @abstractmethod
    def _cover(self) -> tuple[np.ndarray, Box]: ...

    @property
    def stored_px(self) -> tuple[float, float]:
        """Stored pixels to one of its own, along x and y."""
        array, extent = self._cover
        return extent.width / array.shape[1], extent.height / array.shape[0]

    def to_stored(self, box: Box) -> Box:
        (step_x, step_y), (_, extent) = self.stored_px, self._cover
        x, y = extent.x + box.x * step_x, extent.y + box.y * step_y
        return Box(x, y, box.width * step_x, box.height * step_y)

    def from_stored(self, box_px: Box) -> Box:
        (step_x, step_y), (_, extent) = self.stored_px, self._cover
        x, y = (box_px.x - extent.x) / step_x, (box_px.y - extent.y) / step_y
        return Box(x, y, box_px.width / step_x, box_px.height / step_y)


@dataclass(frozen=True)
class Orientation:
    """First the transposition, then the flips."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def apply(self, picture: np.ndarray) -> np.ndarray:
        return self._flip(picture.swapaxes(0, 1) if self.transpose else picture)

    def undo(self, picture: np.ndarray) -> np.ndarray:
        flipped = self._flip(picture)
        return flipped.swapaxes(0, 1) if self.transpose else flipped

    def matrix(self, rows: int, columns: int) -> np.ndarray:
        """Takes (x, y, 1) in a picture of this size to its place in the turned one."""
        width, height = (rows, columns) if self.transpose else (columns, rows)
        x_row = (-1, 0, width) if self.flip_x else (1, 0, 0)
        y_row = (0, -1, height) if self.flip_y else (0, 1, 0)
        flips = np.array([x_row, y_row, (0, 0, 1)], float)
        return flips[:, [1, 0, 2]] if self.transpose else flips

    def _flip(self, picture: np.ndarray) -> np.ndarray:
        return picture[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1]


ORIENTATIONS = tuple(itertools.starmap(Orientation, itertools.product((False, True), repeat=3)))
