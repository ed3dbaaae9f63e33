"""The papers' figures, from each patch's true class and the chances that it was given."""

from collections.abc import Sequence

import numpy as np

from cad_core.curation.shortcuts import auc
from cad_core.curation.words import MALIGNANT


def confusion(truths: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Rows are the true classes, columns the likeliest."""
    count = chances.shape[1]
    return np.bincount(truths * count + chances.argmax(1), minlength=count**2).reshape(count, -1)


def by_class(truths: np.ndarray, chances: np.ndarray, names: Sequence[str]) -> dict[str, dict]:
    matrix, table = confusion(truths, chances), {}
    for number, name in enumerate(names):
        hits, real, said = matrix[number, number], matrix[number].sum(), matrix[:, number].sum()
        others = len(truths) - real
        table[name] = rounded(
            precision=_share(hits, said),
            recall=_share(hits, real),
            specificity=_share(others - said + hits, others),
            f1=_share(2 * hits, real + said),
            auc=auc_of(truths == number, chances[:, number]),
        )
    return table


def summarise(truths: np.ndarray, chances: np.ndarray, names: Sequence[str]) -> dict[str, float]:
    """Every figure that these patches are enough for. Class 0 is normal."""
    classes = by_class(truths, chances, names).values()

    def mean(figure: str) -> float | None:
        values = [each[figure] for each in classes if figure in each]
        return float(np.mean(values)) if values else None

    is_lesion, lesion = truths > 0, chances[:, 1:].sum(1)
    is_right = (lesion > chances[:, 0]) == is_lesion
    cancers = np.array([name.startswith(MALIGNANT) for name in names])
    malignancy = chances[:, cancers].sum(1) / (lesion + 1e-12)
    return rounded(
        accuracy=np.mean(chances.argmax(1) == truths),
        balanced_accuracy=mean("recall"),
        auc=mean("auc"),
        accuracy_abnormal=is_right.mean(),
        sensitivity=_share(is_right[is_lesion].sum(), is_lesion.sum()),
        specificity=_share(is_right[~is_lesion].sum(), (~is_lesion).sum()),
        auc_abnormal=auc_of(is_lesion, lesion),
        auc_malignant=auc_of(cancers[truths][is_lesion], malignancy[is_lesion]),
    )


def auc_of(is_positive: np.ndarray, scores: np.ndarray) -> float | None:
    return auc(scores, is_positive) if 0 < is_positive.sum() < len(is_positive) else None


def _share(part: float | np.integer, whole: float | np.integer) -> float | None:
    return float(part / whole) if whole else None


def rounded(**figures: float | None) -> dict[str, float]:
    """Those that are known."""
    return {name: round(float(value), 4) for name, value in figures.items() if value is not None}
