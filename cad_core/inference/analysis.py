"""One image through a model: what the window, `analyze` and `evaluate` all call."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from cad_core.errors import Progress, no_progress
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Spacing
from cad_core.imaging.mammogram import Mammogram
from cad_core.inference.findings import Finding, find_lesions
from cad_core.inference.manifest import Kind, Manifest, Tiling
from cad_core.inference.preprocess import model_spacing, standardise
from cad_core.inference.scope import excluded_by_content, excluded_by_header
from cad_core.inference.scores import ScoreMap, score_maps
from cad_core.inference.tiling import Scorer, score_breast
from cad_core.patches.mask import BreastMask

_PLURALS: dict[Kind, str] = {"mass": "masses", "calcification": "calcifications"}


@dataclass(frozen=True, eq=False)
class Analysis:
    spacing: Spacing
    out_of_scope: str | None = None
    """Why the image was not scored."""
    maps: tuple[ScoreMap, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def malignancy(self) -> float:
        return max((finding.malignancy for finding in self.findings), default=0.0)

    @property
    def summary(self) -> str:
        """What was marked and what was not sought, so that silence is never read as all clear."""
        if self.out_of_scope:
            return f"Not scored: {self.out_of_scope}"
        parts = []
        sought = [scores.kind for scores in self.maps]
        for kind in sought:
            count = sum(each.shown and each.kind == kind for each in self.findings)
            parts.append(f"{count or 'no'} {kind if count == 1 else _PLURALS[kind]} marked")
        parts += [
            f"{plural} not examined" for kind, plural in _PLURALS.items() if kind not in sought
        ]
        return "; ".join(parts).capitalize()


def analyze(
    mammogram: Mammogram,
    mask: BreastMask,
    scorer: Scorer,
    manifest: Manifest,
    given_mm: float | None = None,
    progress: Progress = no_progress,
) -> Analysis:
    header = mammogram.header
    spacing = model_spacing(header, mask, given_mm)
    if reason := excluded_by_header(header) or excluded_by_content(mammogram, mask, spacing):
        return Analysis(spacing, reason)

    def look(tiling: Tiling, progress: Progress) -> tuple[np.ndarray, Box]:
        image = standardise(mammogram.grey, mask, spacing, tiling.mm_per_px)
        return score_breast(image, scorer, tiling, progress)

    tiling, coarse = manifest.tiling, None
    if tiling.coarse_mm_per_px:
        coarse = look(replace(tiling, mm_per_px=tiling.coarse_mm_per_px), lambda *_: progress(0, 1))
    maps = score_maps(*look(tiling, progress), manifest.classes, manifest.calibration, coarse)
    image_px = Box(0, 0, header.columns, header.rows)
    findings = find_lesions(maps, image_px, spacing, manifest.operating_point)
    return Analysis(spacing, None, maps, findings)
