"""The breast mask: triangle threshold, smoothing, largest component (Al-Tam et al., section 3.2).

Beyond the paper, it looks past margins and padding to the film's own background, and takes off
frames and labels that touch the breast. It works on a small copy of the picture.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from cad_core.imaging.geometry import Box
from cad_core.imaging.resample import bright_half, shrink_to
from cad_core.patches.threshold import Triangle, otsu, triangle

WORKING_PX = 480
NECK_SHARE = 0.03
"""Of the long side: half the width of the thinnest thing that counts as breast."""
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
    solid: _Solid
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
    solid = _Solid.of(thresholded & ~_frames(small))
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
    while (region := _Solid.of(bright := small > found.threshold).largest() & bright).any():
        levels = small[region]
        inner = triangle(levels, otsu(levels))
        below = region & (small <= inner.threshold)
        least = max(0.04 * levels.size, 0.5 * np.count_nonzero(below))
        part = _near(below, _FLAT_REACH_PX)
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


class _Solid(NamedTuple):
    """Bright areas, and the parts of them that are too thick to be a label's neck or a frame."""

    areas: np.ndarray
    cores: np.ndarray
    radius: int

    @classmethod
    def of(cls, bright: np.ndarray) -> _Solid:
        radius = max(1, round(NECK_SHARE * max(bright.shape)))
        solid = cv2.morphologyEx(bright.astype(np.uint8), cv2.MORPH_CLOSE, _disc(1))
        solid = _without_pinholes(solid, radius)
        padded = cv2.copyMakeBorder(solid, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
        cores = cv2.distanceTransform(padded, cv2.DIST_L2, 5)[1:-1, 1:-1] > radius
        return cls(solid.view(bool), cores, radius)

    def around(self, cores: np.ndarray) -> np.ndarray:
        """The areas without their thin parts."""
        reach, near = 1.45 * self.radius, np.zeros(cores.shape, bool)
        part = _near(cores, reach + 2)
        near[part] = cv2.distanceTransform((~cores[part]).view(np.uint8), cv2.DIST_L2, 5) <= reach
        return near & self.areas

    def largest(self) -> np.ndarray:
        """With its holes filled."""
        return _largest(self.around(_largest(self.cores)))


def _near(areas: np.ndarray, margin_px: float) -> tuple[slice, slice]:
    return Box(*cv2.boundingRect(areas.view(np.uint8))).grown(margin_px, margin_px).slices


def _without_pinholes(solid: np.ndarray, radius: int) -> np.ndarray:
    """Digital processing can turn fat black between the strands of tissue."""
    least, kept = (2 * radius) ** 2, 2
    framed = cv2.copyMakeBorder(solid, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=1)
    # Only a gap with a wide outline can be large, so the others' pixels need no counting.
    # A gap's outline runs clockwise, and starts just to the left of it.
    for outline in cv2.findContours(framed, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if cv2.contourArea(outline, oriented=True) >= least:
            x, y = outline[0, 0].tolist()
            if cv2.floodFill(framed, None, (x + 1, y), (kept,))[0] < least:
                cv2.floodFill(framed, None, (x + 1, y), (1,))
    return (framed[1:-1, 1:-1] != kept).view(np.uint8)


def _largest(areas: np.ndarray) -> np.ndarray:
    outlines = cv2.findContours(areas.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = np.zeros(areas.shape, np.uint8)
    if outlines:
        cv2.drawContours(largest, [max(outlines, key=cv2.contourArea)], -1, 1, cv2.FILLED)
    return largest.view(bool)


def _disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
