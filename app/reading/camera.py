"""Zoom and pan, in millimetres from the chest wall, so that one camera serves both breasts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.reading.film import Film
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Header
from cad_core.inference.preprocess import ASSUMED_LONG_SIDE_MM

MOST_PX_PER_MM = 200.0
AIR_MM = 15.0
"""Fitting keeps this much beyond the deepest breast, and every image's whole height."""

Pair = tuple[float, float]


@dataclass
class Camera:
    """Lengths on the screen are in Qt's pixels. `px_per_mm` is None to fit the images."""

    px_per_mm: float | None = None
    depth_mm: float = 0.0
    """From the chest wall to the viewport's edge on that side."""
    down_mm: float = 0.0
    """From the image's middle to the viewport's."""
    viewport_px: Pair = (1, 1)
    _extent_mm: Pair = (1, 1)
    _breast_mm: float = 1
    _unscaled_mm: float = 1.0

    def frame(self, films: Sequence[Film], study: Sequence[Header]) -> None:
        """Takes in the images on screen. Those that state no scale share an assumed one."""
        sides = [max(each.rows, each.columns) for each in study if each.spacing is None]
        self._unscaled_mm = ASSUMED_LONG_SIDE_MM / max(sides, default=1)
        if films:
            width, height = map(max, zip(*map(self._size_mm, films), strict=True))
            self._extent_mm = width, height
            deepest = max(self._size_mm(film)[0] * film.hung.depth_share for film in films)
            self._breast_mm = min(width, deepest + AIR_MM)
        self._clamp()

    def resize(self, width_px: float, height_px: float) -> None:
        self.viewport_px = width_px, height_px
        self._clamp()

    @property
    def fit(self) -> float:
        return min(self.viewport_px[0] / self._breast_mm, self.viewport_px[1] / self._extent_mm[1])

    @property
    def scale(self) -> float:
        return self.px_per_mm or self.fit

    def pixel_mm(self, film: Film) -> Pair:
        """The width and height of a pixel as it hangs."""
        spacing = film.header.spacing
        vertical, horizontal = spacing.mm if spacing else (self._unscaled_mm,) * 2
        return (vertical, horizontal) if film.hung.orientation.transpose else (horizontal, vertical)

    def actual_scale(self, film: Film, device_ratio: float) -> float:
        """At which one stored pixel is one of the monitor's own."""
        return 1 / (min(self.pixel_mm(film)) * device_ratio)

    def to_viewport(self, film: Film) -> np.ndarray:
        """Takes (x, y, 1) in stored pixels to the viewport."""
        scale, (width_mm, height_mm) = self.scale, self._size_mm(film)
        left = -self.depth_mm * scale
        if film.hung.wall_on_right:
            left = self.viewport_px[0] - left - width_mm * scale
        top = self.viewport_px[1] / 2 - (self.down_mm + height_mm / 2) * scale
        across, down = (mm * scale for mm in self.pixel_mm(film))
        turn = film.hung.orientation.matrix(film.header.rows, film.header.columns)
        return np.array([[across, 0, left], [0, down, top], [0, 0, 1]]) @ turn

    def view(self, film: Film, device_ratio: float) -> tuple[np.ndarray, Box]:
        """`to_viewport` and the viewport itself, in the monitor's own pixels."""
        to_device = np.diag([device_ratio, device_ratio, 1]) @ self.to_viewport(film)
        return to_device, Box(0, 0, *(side * device_ratio for side in self.viewport_px))

    def reset(self) -> None:
        self.px_per_mm, self.depth_mm, self.down_mm = None, 0, 0

    def pan(self, film: Film, right_px: float, down_px: float) -> None:
        self.depth_mm += (right_px if film.hung.wall_on_right else -right_px) / self.scale
        self.down_mm -= down_px / self.scale
        self._clamp()

    def zoom(self, film: Film, px_per_mm: float, about_px: Pair | None = None) -> None:
        """Keeps the tissue under a point of the viewport, by default its middle, in place."""
        about_px = about_px or self._middle
        x, y, _ = np.linalg.solve(self.to_viewport(film), (*about_px, 1))
        self.look_at(film, (x, y), px_per_mm, about_px)

    def zoom_by(self, film: Film, factor: float, about_px: Pair | None = None) -> None:
        whole = float(min(np.divide(self.viewport_px, self._extent_mm)))
        self.zoom(film, max(whole, min(self.scale * factor, MOST_PX_PER_MM)), about_px)

    def look_at(
        self, film: Film, stored_px: Pair, px_per_mm: float, at_px: Pair | None = None
    ) -> None:
        self.px_per_mm = px_per_mm
        now = self.to_viewport(film) @ (*stored_px, 1)
        self.pan(film, *np.subtract(at_px or self._middle, now[:2]))

    @property
    def _middle(self) -> Pair:
        return self.viewport_px[0] / 2, self.viewport_px[1] / 2

    def _size_mm(self, film: Film) -> Pair:
        sides = film.header.columns, film.header.rows
        columns, rows = sides[::-1] if film.hung.orientation.transpose else sides
        across, down = self.pixel_mm(film)
        return columns * across, rows * down

    def _clamp(self) -> None:
        """The chest wall never comes away from its edge, nor the images out of sight."""
        sides = zip(self._extent_mm, self.viewport_px, strict=True)
        across, down = (max(0, mm - px / self.scale) for mm, px in sides)
        self.depth_mm = float(min(max(self.depth_mm, 0), across))
        self.down_mm = float(min(max(self.down_mm, -down / 2), down / 2))
