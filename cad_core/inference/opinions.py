"""What each model and each of its branches makes of one place, and where they disagree."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from cad_core.imaging.geometry import Box
from cad_core.inference.analysis import Analysis
from cad_core.inference.findings import Finding
from cad_core.inference.lineup import Sweep
from cad_core.inference.manifest import Kind
from cad_core.inference.scores import ScoreMap


class Opinion(NamedTuple):
    sweep: Sweep
    branch: str
    """Empty for the whole model."""
    kind: Kind
    score: float
    malignancy: float
    """Both as a finding's are."""
    would_mark: bool


def opinions(analyses: Mapping[Sweep, Analysis], box_px: Box) -> Iterator[Opinion]:
    """The highest scores in the box. Where it is a finding's, that model gives the finding's."""
    for sweep, analysis in analyses.items():
        own = {each.kind: each for each in analysis.findings if each.box_px == box_px}
        voices = {"": analysis.maps, **analysis.opinions}
        for of_one_kind in zip(*voices.values(), strict=True):
            for branch, scores in zip(voices, of_one_kind, strict=True):
                score = scores.peak_in(box_px)
                malignancy = score * scores.malignancy_in(box_px)
                if not branch and (finding := own.get(scores.kind)):
                    score, malignancy = finding.score, finding.malignancy
                would_mark = score >= scores.operating_point
                yield Opinion(sweep, branch, scores.kind, score, malignancy, would_mark)


def is_disputed(finding: Finding, analyses: Iterable[Analysis]) -> bool:
    """Whether one of these sought this kind of lesion, and marked none at this place."""
    return finding.shown and any(
        finding.kind in analysis.kinds
        and not any(
            other.shown and other.kind == finding.kind and other.box_px.overlap(finding.box_px).area
            for other in analysis.findings
        )
        for analysis in analyses
    )


def rivals(maps: Sequence[ScoreMap]) -> tuple[ScoreMap, ...]:
    """The maps of the kinds that have more than one."""
    return tuple(each for each in maps if sum(other.kind == each.kind for other in maps) > 1)
