"""ROC and reliability curves, as points."""

from collections.abc import Mapping

import numpy as np
from sklearn.metrics import roc_curve

from cad_core.learning.evaluation.classes import auc_of
from cad_core.learning.evaluation.results import AREA, Chart

Scored = tuple[np.ndarray, np.ndarray]
"""What was true, and the scores."""
_BINS = 10


def roc_chart(title: str, scored: Mapping[str, Scored]) -> Chart:
    lines = {
        f"{name}{AREA}{area:.3f}": points(*roc_curve(truths, scores)[:2])
        for name, (truths, scores) in scored.items()
        if (area := auc_of(truths, scores)) is not None
    }
    return Chart(title, "1 - specificity", "Sensitivity", lines)


def reliability_chart(scored: Mapping[str, Scored]) -> Chart:
    lines = {name: points(*_binned(*each)[:2]) for name, each in scored.items() if len(each[0])}
    return Chart("Calibration", "Chance given", "Share that was true", lines)


def calibration_figures(truths: np.ndarray, chances: np.ndarray) -> dict[str, float]:
    if not len(truths):
        return {}
    given, true, counts = _binned(truths, chances)
    return {
        "calibration_error": round(float(np.average(abs(given - true), weights=counts)), 4),
        "brier": round(float(np.mean((chances - truths) ** 2)), 4),
    }


def points(x: np.ndarray, y: np.ndarray) -> list[tuple[float, float]]:
    return [(round(float(a), 4), round(float(b), 4)) for a, b in zip(x, y, strict=True)]


def _binned(truths: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each tenth of the range that is used: the mean chance, the true share and the count."""
    bins = np.minimum((chances * _BINS).astype(int), _BINS - 1)
    _, which, counts = np.unique(bins, return_inverse=True, return_counts=True)
    return np.bincount(which, chances) / counts, np.bincount(which, truths) / counts, counts
