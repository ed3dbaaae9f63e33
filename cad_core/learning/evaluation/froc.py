"""FROC and AUC as the model card defines them, for one kind of lesion on whole images."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cad_core.curation.cases import Case
from cad_core.imaging.geometry import Box
from cad_core.inference.analysis import Analysis
from cad_core.inference.findings import find_lesions
from cad_core.inference.manifest import Kind
from cad_core.inference.scores import ScoreMap
from cad_core.learning.evaluation.classes import auc_of, rounded

FALSE_MARK_RATES = (0.5, 1, 2)


@dataclass(frozen=True)
class Outcome:
    """How a model did on one image. The lists about lesions follow `case.lesions`."""

    case: Case
    lesion_scores: list[float]
    """The score of each lesion's best hit; 0 if it has none."""
    lesion_malignancies: list[float]
    sizes_mm: list[float]
    false_scores: list[float]
    malignancy: float
    branches: dict[str, Outcome]
    """How each of the model's branches would have done alone."""

    @classmethod
    def of(cls, case: Case, analysis: Analysis, kind: Kind = "mass") -> Outcome:
        """The case's lesions are of this kind. In an image out of scope, all count as missed."""
        scores = next((each for each in analysis.maps if each.kind == kind), None)
        marks = [each for each in analysis.findings if each.kind == kind]
        boxes = [lesion.box_px for lesion in case.lesions]
        vertical_mm, horizontal_mm = analysis.spacing.mm
        return cls(
            case,
            [max((m.score for m in marks if box.contains(m.x, m.y)), default=0) for box in boxes],
            [scores.malignancy_in(box) if scores else 0 for box in boxes],
            [max(box.height * vertical_mm, box.width * horizontal_mm) for box in boxes],
            [m.score for m in marks if not any(box.contains(m.x, m.y) for box in boxes)],
            max((mark.malignancy for mark in marks), default=0.0),
            {
                name: cls.of(case, _alone(analysis, maps, kind), kind)
                for name, maps in analysis.opinions.items()
            },
        )

    @property
    def has_cancer(self) -> bool:
        return any(lesion.malignant for lesion in self.case.lesions)


def _alone(analysis: Analysis, maps: tuple[ScoreMap, ...], kind: Kind) -> Analysis:
    maps = tuple(each for each in maps if each.kind == kind)
    findings = (
        find_lesions(maps, Box(*map(round, maps[0].extent_px)), analysis.spacing) if maps else ()
    )
    return Analysis(analysis.spacing, None, maps, findings)


def score_at(outcomes: Sequence[Outcome], false_marks: float) -> float:
    """The score above which there are at most this many false marks an image."""
    scores = sorted((score for each in outcomes for score in each.false_scores), reverse=True)
    allowed = int(false_marks * len(outcomes))
    return scores[allowed] if allowed < len(scores) else 0.0


def found_above(outcomes: Sequence[Outcome], score: float) -> float | None:
    found = [best > score for each in outcomes for best in each.lesion_scores]
    return float(np.mean(found)) if found else None


def mark_pairs(outcomes: Sequence[Outcome]) -> list[tuple[bool, float]]:
    """Each lesion's best hit, and every false mark."""
    hits = [(True, score) for each in outcomes for score in each.lesion_scores if score]
    return hits + [(False, score) for each in outcomes for score in each.false_scores]


def lesion_pairs(outcomes: Sequence[Outcome]) -> list[tuple[bool, float]]:
    return [
        (lesion.malignant, malignancy)
        for each in outcomes
        for lesion, malignancy in zip(each.case.lesions, each.lesion_malignancies, strict=True)
    ]


def image_pairs(outcomes: Sequence[Outcome]) -> list[tuple[bool, float]]:
    return [(each.has_cancer, each.malignancy) for each in outcomes]


def breast_pairs(outcomes: Sequence[Outcome]) -> list[tuple[bool, float]]:
    """A breast's score is the mean of its views'."""
    breasts, draws = defaultdict(list), Counter[Path]()
    for each in outcomes:
        # Resampling draws a patient more than once, and each draw is a breast of its own.
        draws[each.case.path] += 1
        breasts[each.case.patient, each.case.side, draws[each.case.path]].append(each)
    return [
        (
            any(view.has_cancer for view in views),
            float(np.mean([view.malignancy for view in views])),
        )
        for views in breasts.values()
    ]


def summarise(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Every figure that these outcomes are enough for."""
    figures = {
        f"found_at_{rate}": found_above(outcomes, score_at(outcomes, rate))
        for rate in FALSE_MARK_RATES
    }
    figures["auc_lesion"] = auc_of(*scored(lesion_pairs(outcomes)))
    figures["auc_image"] = auc_of(*scored(image_pairs(outcomes)))
    figures["auc_breast"] = auc_of(*scored(breast_pairs(outcomes)))
    return rounded(**figures)


def scored(pairs: Sequence[tuple[bool, float]]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([truth for truth, _ in pairs], bool), np.array([score for _, score in pairs])
