"""The smoothing of the breast mask: pinholes filled, thin parts cut, the largest area kept."""

from typing import NamedTuple

import cv2
import numpy as np

from cad_core.imaging.geometry import Box

NECK_SHARE = 0.03
"""Of the long side: half the width of the thinnest thing that counts as breast."""
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))


class Solid(NamedTuple):
    """Bright areas, and the parts of them that are too thick to be a label's neck or a frame."""

    areas: np.ndarray
    cores: np.ndarray
    radius: int

    @classmethod
    def of(cls, bright: np.ndarray) -> Solid:
        radius = max(1, round(NECK_SHARE * max(bright.shape)))
        solid = cv2.morphologyEx(bright.astype(np.uint8), cv2.MORPH_CLOSE, _DISC)
        solid = _without_pinholes(solid, radius)
        padded = cv2.copyMakeBorder(solid, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
        cores = cv2.distanceTransform(padded, cv2.DIST_L2, 5)[1:-1, 1:-1] > radius
        return cls(solid.view(bool), cores, radius)

    def around(self, cores: np.ndarray) -> np.ndarray:
        """The areas without their thin parts."""
        reach, near = 1.45 * self.radius, np.zeros(cores.shape, bool)
        part = surroundings(cores, reach + 2)
        near[part] = cv2.distanceTransform((~cores[part]).view(np.uint8), cv2.DIST_L2, 5) <= reach
        return near & self.areas

    def largest(self) -> np.ndarray:
        """With its holes filled."""
        return _largest(self.around(_largest(self.cores)))


def surroundings(areas: np.ndarray, margin_px: float) -> tuple[slice, slice]:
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
