"""From score maps to a ranked list of findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Spacing
from cad_core.inference.manifest import Kind
from cad_core.inference.scores import ScoreMap

MAX_FINDINGS = 20
WEAKEST_SCORE = 0.002
APART_MM = 8.0
EDGE_SHARE = 0.3
"""A finding ends where the lesion map falls to this share of its peak."""


@dataclass(frozen=True)
class Finding:
    x: int
    y: int
    box_px: Box
    kind: Kind
    score: float
    """The chance of a lesion."""
    malignancy: float
    """The chance of cancer: of a lesion, and of its being malignant."""
    shown: bool


def find_lesions(maps: Sequence[ScoreMap], image_px: Box, spacing: Spacing) -> tuple[Finding, ...]:
    """The strongest peaks of each map, strongest first."""
    findings = []
    for scores in maps:
        for (x, y), box_px, score in islice(_peaks(scores, spacing), MAX_FINDINGS // len(maps)):
            box_px = Box(*map(round, box_px)).overlap(image_px)
            if box_px.area:
                findings.append(
                    Finding(
                        int(np.clip(x, box_px.x, box_px.x + box_px.width - 1)),
                        int(np.clip(y, box_px.y, box_px.y + box_px.height - 1)),
                        box_px,
                        scores.kind,
                        score,
                        score * scores.malignancy_in(box_px),
                        score >= scores.operating_point,
                    )
                )
    return tuple(sorted(findings, key=lambda finding: -finding.score))


def _peaks(scores: ScoreMap, spacing: Spacing) -> Iterator[tuple[tuple[float, float], Box, float]]:
    lesion = scores.lesion
    radius = max(1, round(APART_MM / (scores.stored_px[0] * spacing.horizontal_mm)))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    peaks = np.argwhere((lesion >= cv2.dilate(lesion, disc)) & (lesion >= WEAKEST_SCORE))
    taken = np.zeros(lesion.shape, bool)
    for row, column in sorted(map(tuple, peaks), key=lambda at: -lesion[at])[: 2 * MAX_FINDINGS]:
        if taken[row, column]:
            continue
        peak = float(lesion[row, column])
        free = (lesion >= EDGE_SHARE * peak) & (lesion <= peak) & ~taken
        parts = cv2.connectedComponents(free.view(np.uint8))[1]
        own = parts == parts[row, column]
        near = np.zeros(lesion.shape, np.uint8)
        cv2.circle(near, (int(column), int(row)), (4 if peak > 0.5 else 2) * radius, 1, cv2.FILLED)
        own &= near.view(bool)
        taken |= own
        yield (
            scores.to_stored(Box(column, row, 1, 1)).center,
            scores.to_stored(Box(*cv2.boundingRect(own.view(np.uint8)))),
            peak,
        )
