"""The breast mask: triangle threshold, smoothing, largest component (Al-Tam et al., section 3.2).

Beyond the paper, it looks past margins and padding to the film's own background, and takes off
frames and labels that touch the breast. It works on a small copy of the picture.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from cad_core.imaging.resample import bright_half, shrink_to
from cad_core.patches.solid import Solid, surroundings
from cad_core.patches.threshold import Triangle, otsu, triangle

WORKING_PX = 480
FRAME_SHARE = 0.035
FRAME_CONTRAST = 40
HALO_SHARE = 0.055
"""Scatter lights the film just outside the skin, up to about this share of the breast's level."""
FLAT_SLOPE = 0.35
_FLAT_REACH_PX = 10
SMALLEST_SHARE = 0.015
DARKEST_TISSUE, WHITE = 50, 245


@dataclass(frozen=True, eq=False)
class BreastMask:
    """A mask and the stages that made it. The arrays cover the whole image at the working size."""

    stored_shape: tuple[int, int]
    grey: np.ndarray
    triangle: Triangle
    threshold: int
    thresholded: np.ndarray
    solid: Solid
    region: np.ndarray
    has_background: bool
    """False for a spot view or a crop that is all tissue."""

    @cached_property
    def problem(self) -> str | None:
        if self.region.mean() < SMALLEST_SHARE:
            return "no breast was found"
        if (self.grey[self.region] <= self.triangle.peak).mean() > 0.2 and self.has_background:
            return "it floods the background"
        return None

    @cached_property
    def smoothed(self) -> np.ndarray:
        return self.solid.around(self.solid.cores)

    @property
    def reaches_far_corner(self) -> bool:
        """A breast seldom does. Film labels lie there, and a broad band can join one to it."""
        rows, columns = (max(1, side // 7) for side in self.region.shape)
        sides = self.region[:, :columns], self.region[:, -columns:]
        far = min(sides, key=np.count_nonzero)
        return bool(far[:rows].any() or far[-rows:].any())

    @property
    def center_px(self) -> tuple[float, float]:
        """The middle of the breast in stored pixels."""
        middle = np.argwhere(self.region).mean(0) / self.region.shape if self.region.any() else 0.5
        y, x = np.multiply(middle, self.stored_shape)
        return x, y

    def with_threshold(self, threshold: int | None) -> BreastMask:
        """The mask at the reader's threshold or, given None, at the automatic one."""
        if threshold is None:
            return _automatic(self.grey, self.stored_shape)
        return _above(threshold, self.grey, self.stored_shape, self.triangle, self.has_background)

    def at_size(self, rows: int, columns: int) -> np.ndarray:
        """The mask as 0 and 255, with a smooth edge at any size."""
        return bright_half(self._soft, rows, columns)

    def outlines_px(self) -> list[np.ndarray]:
        """The mask's edge as closed lines of (x, y) in stored pixels."""
        rows, columns = (2 * side for side in self.region.shape)
        # The margin lets the line run along the image's edge rather than half a pixel inside it.
        fine = np.pad(self.at_size(rows, columns), 1, mode="edge")
        lines = cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        stored = np.array(self.stored_shape[::-1])
        return [
            ((cv2.approxPolyDP(line, 0.8, True)[:, 0] - 0.5) / (columns, rows)).clip(0, 1) * stored
            for line in lines
        ]

    @cached_property
    def _soft(self) -> np.ndarray:
        return cv2.GaussianBlur(self.region.astype(np.uint8) * 255, (0, 0), 1.0)


def find_breast(grey: np.ndarray) -> BreastMask:
    """The breast in an 8-bit picture."""
    small = cv2.medianBlur(shrink_to(grey, WORKING_PX), 3)
    return _automatic(small, (grey.shape[0], grey.shape[1]))


def _automatic(small: np.ndarray, stored_shape: tuple[int, int]) -> BreastMask:
    found = _background_triangle(small)
    if contrast := _contrast(found):
        level = found.threshold + round(HALO_SHARE * contrast)
        mask = _above(level, small, stored_shape, found, has_background=True)
        # In a crop, a clip or the film's frame can outshine the tissue, which then passes for air.
        is_outshone = found.peak > DARKEST_TISSUE and (
            mask.region.mean() < SMALLEST_SHARE or np.median(small[mask.region]) > WHITE
        )
        if not is_outshone:
            return mask
    return _above(0, small, stored_shape, found, has_background=False)


def _above(
    level: int,
    small: np.ndarray,
    stored_shape: tuple[int, int],
    found: Triangle,
    has_background: bool,
) -> BreastMask:
    thresholded = small > level
    solid = Solid.of(thresholded & ~_frames(small))
    return BreastMask(
        stored_shape, small, found, level, thresholded, solid, solid.largest(), has_background
    )


def _film(small: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns inside any blank margins."""
    content = small > int(small.min()) + 1
    if not content.any():
        return slice(0, small.shape[0]), slice(0, small.shape[1])
    x, y, width, height = cv2.boundingRect(content.astype(np.uint8))
    return slice(y, y + height), slice(x, x + width)


def _background_triangle(small: np.ndarray) -> Triangle:
    """The triangle on the background that borders the breast.

    The tallest peak may be a black margin. Then what it leaves still holds a flat dark plateau,
    the film's own background, and the triangle is drawn again from there.
    """
    found = triangle(small, otsu(small[_film(small)]))
    while (region := Solid.of(bright := small > found.threshold).largest() & bright).any():
        levels = small[region]
        inner = triangle(levels, otsu(levels))
        below = region & (small <= inner.threshold)
        least = max(0.04 * levels.size, 0.5 * np.count_nonzero(below))
        part = surroundings(below, _FLAT_REACH_PX)
        if not _contrast(inner) or np.count_nonzero(below[part] & _flat(small[part])) < least:
            break
        found = inner
    return found


def _flat(small: np.ndarray) -> np.ndarray | bool:
    if min(small.shape) < 2:
        return False
    blurred = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 2.0)
    # As np.gradient, in a third of the time. At the border the step is over one pixel, not two.
    across, down = (
        cv2.Sobel(blurred, -1, *order, ksize=1, borderType=cv2.BORDER_REPLICATE)
        for order in ((1, 0), (0, 1))
    )
    across[:, [0, -1]] *= 2
    down[[0, -1]] *= 2
    return cv2.magnitude(across, down) < 2 * FLAT_SLOPE


def _contrast(found: Triangle) -> float:
    """How far the tissue stands above the threshold; 0 if the peak is itself tissue."""
    contrast = found.bright_median - found.threshold
    is_dark, is_narrow = (
        contrast > 0.6 * found.peak,
        contrast > 1.5 * (found.threshold - found.peak),
    )
    return contrast if is_dark and is_narrow else 0


def _frames(small: np.ndarray) -> np.ndarray:
    """Thin bright bands along the film's edges."""
    frames, film = np.zeros(small.shape, bool), _film(small)
    depth = max(1, round(FRAME_SHARE * max(small.shape)))
    for turns in range(4):
        picture, marked = np.rot90(small[film], turns), np.rot90(frames[film], turns)
        if len(picture) < 4 * depth:
            continue
        band = picture[: depth + 1].astype(np.int16)
        # The drop from each row to the darkest of the next few, going inwards.
        drop = (
            band[:depth] - cv2.erode(picture[: depth + 5], np.ones((5, 1)), anchor=(0, 0))[:depth]
        )
        steep = (drop > FRAME_CONTRAST).astype(np.uint8)
        edge = cv2.morphologyEx(steep, cv2.MORPH_OPEN, np.ones((1, 2 * depth + 1)))
        if edge.any():
            marked[:depth] |= np.maximum.accumulate(edge[::-1], axis=0)[::-1].astype(bool)
    return frames
