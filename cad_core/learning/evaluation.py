"""Measuring and calibrating a pack, through the code that the window and `analyze` use."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression

from cad_core.curation.cases import Case
from cad_core.errors import MammoscopeError, Progress, no_progress
from cad_core.imaging.mammogram import load
from cad_core.inference.analysis import analyze
from cad_core.inference.manifest import Calibration, Manifest
from cad_core.inference.scores import logit
from cad_core.inference.tiling import Scorer
from cad_core.learning import metrics
from cad_core.learning.metrics import Outcome
from cad_core.patches.mask import find_breast

OPERATING_FALSE_MARKS = 0.7
"""On validation images; short of one, so that other images stay under one too."""

SIZE_BANDS_MM = (("under 15 mm", 15), ("15 to 25 mm", 25), ("over 25 mm", np.inf))


def read_all(
    cases: Sequence[Case],
    scorer: Scorer,
    manifest: Manifest,
    given_mm: float | None = None,
    progress: Progress = no_progress,
) -> list[Outcome]:
    if "mass" not in manifest.kinds:
        raise MammoscopeError(f"{manifest.name} does not look for masses")
    outcomes = []
    for done, case in enumerate(cases):
        progress(done, len(cases))
        mammogram = load(case.header())
        analysis = analyze(mammogram, find_breast(mammogram.grey), scorer, manifest, given_mm)
        outcomes.append(Outcome.of(case, analysis))
    return outcomes


def calibrate(cases: Sequence[Case], scorer: Scorer, manifest: Manifest) -> Manifest:
    """The manifest with its calibration, operating point and results set from validation cases."""

    def with_masses(calibration: Calibration) -> Manifest:
        return replace(manifest, calibration={**manifest.calibration, "mass": calibration})

    raw = read_all(cases, scorer, with_masses(Calibration()))
    marks = [(True, score) for each in raw for score in each.lesion_scores if score]
    marks += [(False, score) for each in raw for score in each.false_scores]
    fitted = Calibration(fit_platt(marks), fit_platt(metrics.lesion_pairs(raw)))
    outcomes = read_all(cases, scorer, with_masses(fitted))
    point = min(1.0, round(metrics.score_at(outcomes, OPERATING_FALSE_MARKS) + 1e-4, 4))
    return replace(
        with_masses(replace(fitted, operating_point=point)),
        results={**manifest.results, "validation": results(outcomes, point)},
    )


def results(outcomes: Sequence[Outcome], operating_point: float) -> dict[str, Any]:
    """The figures of a model card. Those by density and size are at the operating point."""
    false_marks = sum(score >= operating_point for each in outcomes for score in each.false_scores)
    return {
        "images": len(outcomes),
        "masses": sum(len(each.lesion_scores) for each in outcomes),
        **metrics.summarise(outcomes),
        "intervals": metrics.intervals(outcomes),
        "found_when_shown": round(metrics.found_above(outcomes, operating_point) or 0, 4),
        "false_marks_shown": round(false_marks / len(outcomes), 4),
        "found_by_pathology": _found_by(
            outcomes, operating_point, lambda each, i: _pathology(each.case.lesions[i].malignant)
        ),
        "found_by_density": _found_by(outcomes, operating_point, lambda each, _: each.case.density),
        "found_by_size": _found_by(
            outcomes,
            operating_point,
            lambda each, i: next(name for name, top in SIZE_BANDS_MM if each.sizes_mm[i] < top),
        ),
    }


def _pathology(malignant: bool) -> str:
    return "malignant" if malignant else "benign"


def _found_by(
    outcomes: Sequence[Outcome], score: float, group: Callable[[Outcome, int], str]
) -> dict[str, str]:
    found = defaultdict(list)
    for each in outcomes:
        for index, best in enumerate(each.lesion_scores):
            found[group(each, index)].append(best >= score)
    return {name: f"{sum(hits)}/{len(hits)}" for name, hits in sorted(found.items()) if name}


def fit_platt(pairs: list[tuple[bool, float]]) -> tuple[float, float]:
    """No change unless the pairs show a rising relation to fit."""
    if len({truth for truth, _ in pairs}) < 2:
        return 1.0, 0.0
    truths, chances = zip(*pairs, strict=True)
    fit = LogisticRegression().fit(logit(np.array(chances))[:, None], truths)
    slope, intercept = round(fit.coef_.item(), 4), round(fit.intercept_.item(), 4)
    return (slope, intercept) if slope > 0 else (1.0, 0.0)
