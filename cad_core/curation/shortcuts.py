"""The shortcut check: how well features that say nothing of a lesion predict the label."""

from dataclasses import dataclass

import numpy as np

from cad_core.curation import words
from cad_core.curation.contents import Contents

ALARM_AUC = 0.7
NATURAL_ALARM_AUC = 0.85
"""Lesions really are brighter and smoother than fat, so these two may predict somewhat better."""
TOGETHER = "all together"
_NATURAL = ("brightness", "sharpness", TOGETHER)
_LEAST_PATCHES = 5


@dataclass(frozen=True)
class Shortcut:
    task: str
    feature: str
    auc: float
    alarm_auc: float
    is_alarming: bool


def check_shortcuts(contents: Contents, among: np.ndarray) -> list[Shortcut]:
    labels = contents.patches["label"]
    tasks = {
        "lesion or normal": (np.isin(labels, words.LESIONS), labels == words.NORMAL),
        "malignant or benign": (labels == words.MALIGNANT, labels == words.BENIGN),
    }
    found, folds = [], contents.folds
    for task, (positive, negative) in tasks.items():
        if min((positive & among).sum(), (negative & among).sum()) >= _LEAST_PATCHES:
            rows = np.flatnonzero((positive | negative) & among)
            features = _features(contents, rows, positive[rows])
            found += shortcuts_in(task, features, positive[rows], folds[rows])
    return found


def shortcuts_in(
    task: str, features: dict[str, np.ndarray], positive: np.ndarray, folds: np.ndarray
) -> list[Shortcut]:
    """How well each feature tells the positive patches from the others, and all of them at once."""
    if len(np.unique(folds)) > 1:
        features = {**features, TOGETHER: _held_out_scores([*features.values()], positive, folds)}
    found, fewer = [], min(positive.sum(), (~positive).sum())
    for feature, values in features.items():
        score = auc(values, positive)
        score = score if feature == TOGETHER else max(score, 1 - score)
        limit = NATURAL_ALARM_AUC if feature in _NATURAL else ALARM_AUC
        # In a small set a high figure may be luck: it must stand clear of chance too.
        is_clear = score - 0.5 > 2 * np.sqrt(score * (1 - score) / fewer)
        found.append(Shortcut(task, feature, score, limit, bool(score >= limit and is_clear)))
    return found


def auc(values: np.ndarray, positive: np.ndarray) -> float:
    count = positive.sum()
    wins = _ranks(values)[positive].sum() - count * (count + 1) / 2
    return float(wins / (count * (len(values) - count)))


def _ranks(values: np.ndarray) -> np.ndarray:
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[which]


def _features(contents: Contents, rows: np.ndarray, positive: np.ndarray) -> dict[str, np.ndarray]:
    patches, images = contents.patches[rows], contents.images
    origins = [f"{i.entry.batch} {i.facts.is_crop} {i.facts.bits}" for i in images]
    origin = np.unique(contents.by_patch(origins)[rows], return_inverse=True)[1]
    spacing_mm = contents.spacings_mm[rows]
    return {
        "padding": patches["padding"],
        "background": np.round(1 - patches["tissue"], 2),
        "size": np.round(spacing_mm**2 * (1 - patches["padding"]), 6),
        "brightness": patches["brightness"],
        "sharpness": patches["sharpness"],
        "source": (np.bincount(origin, positive) / np.bincount(origin))[origin],
    }


def _held_out_scores(
    features: list[np.ndarray], positive: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """A linear fit to the features' ranks, each fold of patients scored from the others."""
    ranks = np.stack([_ranks(each) / len(each) - 0.5 for each in features], 1)
    scores = np.zeros(len(positive))
    for fold in np.unique(folds):
        known, target = ranks[folds != fold], positive[folds != fold]
        weights = np.linalg.lstsq(known - known.mean(0), target - target.mean(), rcond=1e-4)[0]
        scores[folds == fold] = ranks[folds == fold] @ weights
    return scores
