"""Markers, clips and wires in a patch, told from calcifications by their form.

Each cue is 1 where it becomes worth saying.
"""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

SMALLEST_RIM_PX = 14
_BEAD_PX = (6, 24)
_BEAD_STEP, _BEAD_CONTRAST = 60, 80
_MOST_BEADS = 3
_SHORTEST_WIRE_PX = 55


def metal(grey: np.ndarray, steps: np.ndarray) -> float:
    """`steps` is the range of grey levels about each pixel of tissue."""
    bead = _bead(grey) if steps.max() >= _BEAD_STEP else 0
    return max(_plateau(grey, steps), bead, _wire(grey))


def _plateau(grey: np.ndarray, steps: np.ndarray) -> float:
    """Metal stops the beam: it is evenly bright, and steps up at once all round its edge.

    A calcification is smaller, or mottled and soft at the rim, so little of it is at the peak.
    """
    peak = int(grey.max())
    plateau = grey >= peak - 14
    if np.count_nonzero(plateau & (steps >= 24)) < SMALLEST_RIM_PX / 2:
        return 0.0
    best = 0.0
    for line in _outlines(plateau, SMALLEST_RIM_PX):
        rim = np.sort(steps[line[:, 1], line[:, 0]])
        if len(rim := rim[rim > 0]) >= SMALLEST_RIM_PX:
            # Over dense tissue even metal has little room to stand out.
            step = int(rim[len(rim) // 3]) + max(0, peak - 215) / 2
            best = max(best, min(1.0, 0.6 + len(rim) / 150) * step * peak / 255 / 70)
    return best


def _bead(grey: np.ndarray) -> float:
    """A skin marker is a true disc with a flat top, and need not be the brightest thing in sight.

    A round calcification lets more of the beam through, most of all near its rim, and often has
    company.
    """
    above = _above_ground(grey, 15)
    best, company = 0.0, 0
    for line in _outlines(above >= 40, SMALLEST_RIM_PX):
        x, y, width, height = cv2.boundingRect(line)
        if min(width, height) < _BEAD_PX[0] or max(width, height) > _BEAD_PX[1]:
            continue
        spot = above[y : y + height, x : x + width]
        peak = int(spot.max())
        company += peak >= _BEAD_CONTRAST
        moments = cv2.moments((spot >= 0.6 * peak).view(np.uint8), True)
        area = moments["m00"]
        roundness = area**2 / (2 * np.pi * (moments["mu20"] + moments["mu02"] + area / 6))
        flatness = np.count_nonzero(spot >= 0.8 * peak) / np.count_nonzero(spot >= 0.4 * peak)
        # A small or clipped marker is less round, but no calcification stands out as far.
        is_disc = (area >= 30 and roundness >= 0.955) or (peak >= 160 and roundness >= 0.9)
        if is_disc and flatness >= 0.53:
            best = max(best, peak / _BEAD_CONTRAST)
    return best if company <= _MOST_BEADS else 0


def _wire(grey: np.ndarray) -> float:
    """One long, bright, unbroken line, in tissue that has nothing else so fine.

    A calcified vessel is broken and doubled, and a film's edge runs along the patch.
    """
    above = _above_ground(grey, 5)
    if cv2.mean(above)[0] > 2:
        return 0.0
    best = 0.0
    for line in _outlines(above >= 20, 2 * _SHORTEST_WIRE_PX):
        across, along = sorted(cv2.boundingRect(line)[2:])
        is_bright = np.median(grey[line[:, 1], line[:, 0]]) >= 170
        if is_bright and across > 16 and len(line) < 2.3 * along:
            best = max(best, min(1.5, along / _SHORTEST_WIRE_PX))
    return best


def _above_ground(grey: np.ndarray, widest_px: int) -> np.ndarray:
    return cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, np.ones((widest_px,) * 2, np.uint8))


def _outlines(areas: np.ndarray, shortest_px: int) -> Iterator[np.ndarray]:
    """Each as rows of x and y."""
    lines = cv2.findContours(areas.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return (line[:, 0] for line in lines if len(line) >= shortest_px)
