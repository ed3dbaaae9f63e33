"""Setting a pack's calibration and operating point from validation data."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression

from cad_core.curation.cases import Case
from cad_core.curation.crops import Crop, View
from cad_core.inference.manifest import Calibration, Kind, Manifest
from cad_core.inference.scores import logit
from cad_core.inference.tiling import Scorer
from cad_core.learning.evaluation import froc
from cad_core.learning.evaluation.crops import crop_section, read_crops_with
from cad_core.learning.evaluation.results import recorded_as
from cad_core.learning.evaluation.whole_images import image_section, read_all

OPERATING_FALSE_MARKS = 0.7
"""On validation images; short of one, so that other images stay under one too."""
OPERATING_CROPS_FOUND = 0.84
"""Of the validation crops of calcifications; above 0.8, so that other crops stay above it too."""


def calibrate(
    cases: Sequence[Case], scorer: Scorer, manifest: Manifest, kind: Kind = "mass"
) -> Manifest:
    """The manifest with its calibration and results for one kind, which is that of the lesions."""

    having = partial(_having, manifest, kind)
    raw = read_all(cases, scorer, having(Calibration()), kind=kind)
    fitted = Calibration(fit_platt(froc.mark_pairs(raw)), fit_platt(froc.lesion_pairs(raw)))
    outcomes = read_all(cases, scorer, having(fitted), kind=kind)
    point = operating_point(outcomes)
    figures = {recorded_as("validation", kind): image_section(outcomes, point, kind).flat()}
    calibrated = having(replace(fitted, operating_point=point))
    return replace(calibrated, results={**manifest.results, **figures})


def calibrate_on_crops(
    crops: Sequence[Crop], views: Sequence[View], scorer: Scorer, manifest: Manifest
) -> Manifest:
    """For calcifications. The whole views add the false marks that crops are too small to show."""

    having, cases = partial(_having, manifest, "calcification"), [view.case() for view in views]

    def read(calibration: Calibration) -> tuple[list[froc.Outcome], list[froc.Outcome]]:
        own = having(calibration)
        on_crops = read_crops_with(crops, scorer, own)
        return on_crops, read_all(cases, scorer, own, kind="calcification")

    on_crops, on_views = read(Calibration())
    marks, grades = froc.mark_pairs(on_crops + on_views), froc.lesion_pairs(on_crops)
    fitted = Calibration(fit_platt(marks), fit_platt(grades))
    on_crops, on_views = read(fitted)
    scores = [score for each in on_crops for score in each.lesion_scores]
    point = round(float(np.quantile(scores, 1 - OPERATING_CROPS_FOUND)), 4)
    figures = crop_section(on_crops, point).flat() | {
        "held_out_views": {
            each.case.path.stem: {
                "clusters_marked": [score >= point for score in each.lesion_scores],
                "other_marks": sum(score >= point for score in each.false_scores),
            }
            for each in on_views
        }
    }
    results = {**manifest.results, recorded_as("validation", "calcification"): figures}
    return replace(having(replace(fitted, operating_point=point)), results=results)


def operating_point(outcomes: Sequence[froc.Outcome]) -> float:
    return min(1.0, round(froc.score_at(outcomes, OPERATING_FALSE_MARKS) + 1e-4, 4))


def fit_platt(pairs: list[tuple[bool, float]]) -> tuple[float, float]:
    """No change unless the pairs show a rising relation to fit."""
    if len({truth for truth, _ in pairs}) < 2:
        return 1.0, 0.0
    truths, chances = zip(*pairs, strict=True)
    fit = LogisticRegression().fit(logit(np.array(chances))[:, None], truths)
    slope, intercept = round(fit.coef_.item(), 4), round(fit.intercept_.item(), 4)
    return (slope, intercept) if slope > 0 else (1.0, 0.0)


def _having(manifest: Manifest, kind: Kind, calibration: Calibration) -> Manifest:
    return replace(manifest, calibration={**manifest.calibration, kind: calibration})
