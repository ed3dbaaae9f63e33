"""FROC and AUC as the model card defines them, with intervals by resampling patients."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from cad_core.curation.cases import Case
from cad_core.inference.analysis import Analysis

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

    @classmethod
    def of(cls, case: Case, analysis: Analysis) -> Outcome:
        """An image out of scope counts as one in which every lesion was missed."""
        masses = next((scores for scores in analysis.maps if scores.kind == "mass"), None)
        marks = [each for each in analysis.findings if each.kind == "mass"]
        boxes = [lesion.box_px for lesion in case.lesions]
        vertical_mm, horizontal_mm = analysis.spacing.mm
        return cls(
            case,
            [max((m.score for m in marks if box.contains(m.x, m.y)), default=0) for box in boxes],
            [masses.malignancy_in(box) if masses else 0 for box in boxes],
            [max(box.height * vertical_mm, box.width * horizontal_mm) for box in boxes],
            [m.score for m in marks if not any(box.contains(m.x, m.y) for box in boxes)],
            analysis.malignancy,
        )

    @property
    def has_cancer(self) -> bool:
        return any(lesion.malignant for lesion in self.case.lesions)


def score_at(outcomes: Sequence[Outcome], false_marks: float) -> float:
    """The score above which there are at most this many false marks an image."""
    scores = sorted((score for each in outcomes for score in each.false_scores), reverse=True)
    allowed = int(false_marks * len(outcomes))
    return scores[allowed] if allowed < len(scores) else 0.0


def found_above(outcomes: Sequence[Outcome], score: float) -> float | None:
    found = [best > score for each in outcomes for best in each.lesion_scores]
    return float(np.mean(found)) if found else None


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
    figures["auc_lesion"] = _auc(lesion_pairs(outcomes))
    figures["auc_image"] = _auc(image_pairs(outcomes))
    figures["auc_breast"] = _auc(breast_pairs(outcomes))
    return {name: round(value, 4) for name, value in figures.items() if value is not None}


def intervals(outcomes: Sequence[Outcome], draws: int = 1000) -> dict[str, list[float]]:
    """The central 95% of each figure."""
    by_patient = defaultdict(list)
    for each in outcomes:
        by_patient[each.case.patient].append(each)
    patients, rng = list(by_patient.values()), np.random.default_rng(0)
    drawn = defaultdict(list)
    for _ in range(draws):
        chosen = rng.integers(len(patients), size=len(patients))
        for name, value in summarise([each for i in chosen for each in patients[i]]).items():
            drawn[name].append(value)
    return {name: np.percentile(v, (2.5, 97.5)).round(4).tolist() for name, v in drawn.items()}


def _auc(pairs: list[tuple[bool, float]]) -> float | None:
    if len({truth for truth, _ in pairs}) < 2:
        return None
    return float(roc_auc_score(*zip(*pairs, strict=True)))
