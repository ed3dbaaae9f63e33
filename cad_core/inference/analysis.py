"""One image through a model: what the window, `analyze` and `evaluate` all call."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from cad_core.errors import Progress, no_progress
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Spacing
from cad_core.imaging.mammogram import Mammogram
from cad_core.inference.findings import Finding, find_lesions
from cad_core.inference.manifest import Kind, Look, Manifest, Tiling
from cad_core.inference.preprocess import model_spacing, standardise
from cad_core.inference.scope import excluded_by_content, excluded_by_header, excluded_by_size
from cad_core.inference.scores import ScoreMap, score_maps
from cad_core.inference.tiling import Scorer, score_breast
from cad_core.patches.mask import BreastMask

PLURALS: dict[Kind, str] = {"mass": "masses", "calcification": "calcifications"}


@dataclass(frozen=True, eq=False)
class Analysis:
    spacing: Spacing
    out_of_scope: str | None = None
    """Why the image was not scored."""
    maps: tuple[ScoreMap, ...] = ()
    findings: tuple[Finding, ...] = ()
    opinions: Mapping[str, tuple[ScoreMap, ...]] = field(default_factory=dict)
    """The maps of each of the model's branches on its own, by the branch's name."""
    misfits: Mapping[Kind, str] = field(default_factory=dict)
    """The kinds that the image is too small or too coarse to be searched for, and why."""

    @classmethod
    def joined(cls, parts: Sequence[Analysis]) -> Analysis:
        """One model's looks at one image, without its branches."""
        maps = tuple(each for part in parts for each in part.maps)
        findings = tuple(each for part in parts for each in part.findings)
        misfits = {kind: why for part in parts for kind, why in part.misfits.items()}
        out_of_scope = None if maps else parts[0].out_of_scope
        return cls(parts[0].spacing, out_of_scope, maps, findings, misfits=misfits)

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """Those that were sought."""
        return tuple(scores.kind for scores in self.maps)

    @property
    def malignancy(self) -> float:
        return max((finding.malignancy for finding in self.findings), default=0.0)

    @property
    def not_examined(self) -> dict[Kind, str]:
        """Why, for each kind that was not sought."""
        usual = self.out_of_scope or "the model does not look for them"
        return {kind: self.misfits.get(kind, usual) for kind in PLURALS if kind not in self.kinds}

    @property
    def summary(self) -> str:
        """What was marked and what was not sought, so that silence is never read as all clear."""
        if self.out_of_scope:
            return f"Not scored: {self.out_of_scope}"
        parts = [marked(kind, self.findings) for kind in self.kinds]
        parts += [not_examined([kind], self.misfits.get(kind)) for kind in self.not_examined]
        return "; ".join(parts).capitalize()


def not_examined(kinds: Iterable[Kind], why: str | None = None) -> str:
    what = " and ".join(PLURALS[kind] for kind in kinds)
    return f"{what} not examined: {why}" if why else f"{what} not examined"


def marked(kind: Kind, findings: Iterable[Finding]) -> str:
    count = sum(each.shown and each.kind == kind for each in findings)
    return f"{count or 'no'} {kind if count == 1 else PLURALS[kind]} marked"


def analyze(
    mammogram: Mammogram,
    mask: BreastMask,
    scorer: Scorer,
    manifest: Manifest,
    given_mm: float | None = None,
    progress: Progress = no_progress,
    looks: Sequence[Look] = (),
) -> Analysis:
    """With those of the given looks, or else of the manifest's, that fit the image."""
    header, looks = mammogram.header, looks or manifest.looks
    spacing = model_spacing(header, mask, given_mm)
    if reason := excluded_by_header(header):
        return Analysis(spacing, reason)
    reasons = {look: excluded_by_size(mammogram, spacing, look) for look in looks}
    misfits = {kind: why for look, why in reasons.items() if why for kind in look.kinds}
    if all(reasons.values()):
        return Analysis(spacing, reasons[looks[0]], misfits=misfits)
    if reason := excluded_by_content(mammogram, mask):
        return Analysis(spacing, reason)
    looks = [look for look in looks if not reasons[look]]

    def scored(look: Look, tiling: Tiling, progress: Progress) -> tuple[np.ndarray, Box]:
        image = standardise(mammogram.grey, mask, spacing, tiling.mm_per_px, look.normalisation)
        return score_breast(image, scorer, tiling, progress)

    voices: list[tuple[ScoreMap, ...]] = [()] * (1 + len(manifest.branches))
    for number, look in enumerate(looks):
        coarse = None
        if coarse_mm := look.tiling.coarse_mm_per_px:
            tiling = replace(look.tiling, mm_per_px=coarse_mm)
            coarse = scored(look, tiling, lambda *_: progress(0, 1))
        scores, extent_px = scored(look, look.tiling, _part(progress, number, len(looks)))
        for voice in range(len(voices)):
            own = np.s_[..., voice * len(manifest.classes) : (voice + 1) * len(manifest.classes)]
            voices[voice] += score_maps(
                scores[own],
                extent_px,
                manifest.classes,
                look,
                manifest.calibration,
                coarse and (coarse[0][own], coarse[1]),
            )
    maps, *opinions = voices
    findings = find_lesions(maps, Box.of(mammogram.codes), spacing)
    by_branch = dict(zip(manifest.branches, opinions, strict=True))
    return Analysis(spacing, None, maps, findings, by_branch, misfits)


def _part(progress: Progress, number: int, parts: int) -> Progress:
    return lambda done, total: progress(number * total + done, parts * total)
