"""Intervals by resampling patients, since one patient's images and patches go together."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

DRAWS = 1000


def intervals(
    patients: Sequence[object] | np.ndarray, figures: Callable[[np.ndarray], Mapping[str, float]]
) -> dict[str, list[float]]:
    """The central 95% of each figure. `figures` takes indices into `patients`."""
    by_patient = defaultdict(list)
    for index, patient in enumerate(patients):
        by_patient[patient].append(index)
    groups, rng = list(map(np.array, by_patient.values())), np.random.default_rng(0)
    drawn = defaultdict(list)
    for _ in range(DRAWS if len(groups) > 1 else 0):
        chosen = rng.integers(len(groups), size=len(groups))
        for name, value in figures(np.concatenate([groups[i] for i in chosen])).items():
            drawn[name].append(value)
    return {name: np.percentile(v, (2.5, 97.5)).round(4).tolist() for name, v in drawn.items()}
