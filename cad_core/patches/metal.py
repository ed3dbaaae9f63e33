"""Markers, clips and wires in a patch, told from calcifications by their form.

Each cue is 1 where it becomes worth saying.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from cad_core.imaging.geometry import Box

_SMALLEST_RIM_PX, _SMALLEST_AREA_PX = 14, 30
_THICKEST_PX = 15
_STANDS_OUT = np.maximum((255 - np.arange(256)) // 3, 14).astype(np.uint8)
"""By the level of the ground. Over dense tissue even metal has little room to stand out."""
_MOST_BEADS = 3
_AROUND = np.ones((3, 3), np.uint8)
_BESIDE = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class _Form(NamedTuple):
    height: int
    """In grey levels above its ground."""
    opacity: float
    """The share that it takes of the room between that ground and white."""
    flatness: float
    """The area of its top over that of its foot."""
    sharpness: float
    """The share of its height that the rim climbs within three pixels."""
    roundness: float
    """1 for a disc, and near 0 for a line."""
    ovalness: float
    """0 for a disc. It tells a slight oval better than roundness does."""


def metal(grey: np.ndarray, steps: np.ndarray) -> float:
    """`steps` is the range of grey levels about each pixel of tissue, and 0 elsewhere."""
    # Metal steps at least half way up to white. Most patches have nothing that does.
    if not (steps > 255 - grey).any():
        return 0.0
    return float(max(_plateau(grey, steps), _small_metal(grey, steps)))


def _plateau(grey: np.ndarray, steps: np.ndarray) -> float:
    """Metal stops the beam: it is evenly bright, and steps up at once all round its edge.

    A calcification is smaller, or mottled and soft at the rim, so little of it is at the peak.
    """
    peak = int(cv2.copyTo(grey, steps).max())
    plateau = grey >= peak - 14
    if np.count_nonzero(plateau & (steps >= 24)) < _SMALLEST_RIM_PX / 2:
        return 0.0
    # Digital processing steepens every edge, and turns masses and skin white.
    telling_step = max(70, 4 * cv2.mean(steps, steps)[0])
    best = 0.0
    for line in _outlines(plateau):
        rim = np.sort(steps[line[:, 1], line[:, 0]])
        if len(rim := rim[rim > 0]) >= _SMALLEST_RIM_PX:
            step = int(rim[len(rim) // 3]) + max(0, peak - 215) / 2
            best = max(best, min(1.0, 0.6 + len(rim) / 150) * step * peak / 255 / telling_step)
    return best


def _small_metal(grey: np.ndarray, steps: np.ndarray) -> float:
    """A bead is a true disc and a clip or wire a line. Neither need be the brightest in sight.

    A calcification lets more of the beam through, is softer or oval, and often has company.
    """
    ground = cv2.morphologyEx(grey, cv2.MORPH_OPEN, np.ones((_THICKEST_PX,) * 2, np.uint8))
    above = grey - ground
    beads, lines = [], [0.0]
    for line in _outlines(above >= cv2.LUT(ground, _STANDS_OUT)):
        box = Box(*cv2.boundingRect(line))
        is_small = max(box.width, box.height) < _THICKEST_PX
        # A film's frame is an opaque line too, but it lies along the tissue's edge.
        is_inside = np.count_nonzero(steps[line[:, 1], line[:, 0]]) > 0.6 * len(line)
        near = box.grown(1, 1).slices
        outline = line - (near[1].start, near[0].start)
        if not ((is_small or is_inside) and (form := _form(grey[near], above[near], outline))):
            continue
        is_clipped = grey[near].shape != (box.height + 2, box.width + 2)
        is_disc = form.roundness >= 0.955 and form.ovalness < 0.17
        is_line = form.roundness < 0.5 and form.flatness >= 0.42
        if is_disc or (is_clipped and form.roundness >= 0.85):
            # A round calcification at full resolution is as opaque, but larger and fainter.
            if form.sharpness >= 0.65 and (is_small or form.height >= 80):
                beads.append(form.opacity * form.flatness / 0.43)
        elif is_inside and is_line and form.sharpness >= 0.75:
            lines.append(form.opacity / 0.7)
    return max(lines + beads if len(beads) <= _MOST_BEADS else lines)


def _form(grey: np.ndarray, above: np.ndarray, outline: np.ndarray) -> _Form | None:
    """Of the spot in the outline, unless it is too faint or too small to tell."""
    _, peak, _, (x, y) = cv2.minMaxLoc(above)
    if peak < 255 - grey[y, x]:
        return None
    own = cv2.drawContours(np.zeros_like(grey), [outline], -1, 1, cv2.FILLED)
    levels = np.sort(above[own > 0])
    height = int(levels[len(levels) * 3 // 4])
    spot = above * cv2.dilate(own, _AROUND)
    body = (spot >= height / 2).view(np.uint8)
    moments = cv2.moments(body, True)
    if not _SMALLEST_AREA_PX <= (area := moments["m00"]) < body.size:
        return None
    spread = moments["mu20"] + moments["mu02"]
    is_rim = body > cv2.erode(body, _BESIDE)
    rim = np.sort(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _AROUND)[is_rim])
    return _Form(
        height,
        height / max(255 - cv2.mean(grey - above, own)[0], height),
        np.count_nonzero(spot >= 0.75 * height) / np.count_nonzero(spot >= 0.3 * height),
        rim[len(rim) // 4] / height,
        area**2 / (2 * np.pi * (spread + area / 6)),
        np.hypot(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]) / spread,
    )


def _outlines(areas: np.ndarray) -> Iterator[np.ndarray]:
    """Each as rows of x and y."""
    lines = cv2.findContours(areas.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return (line[:, 0] for line in lines if len(line) >= _SMALLEST_RIM_PX)
