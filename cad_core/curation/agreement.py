"""How well two readers agree on keeping or excluding."""

import itertools
from dataclasses import dataclass

import numpy as np

from cad_core.curation.review import Review, Status

_RESAMPLINGS = 1000
_LEAST_PATIENTS = 10


@dataclass(frozen=True)
class Agreement:
    readers: tuple[str, str]
    patches: int
    raw: float
    kappa: float | None
    """None where both gave one and the same verdict throughout."""
    interval: tuple[float, float] | None

    @property
    def figures(self) -> str:
        kappa = "undefined" if self.kappa is None else f"{self.kappa:.2f}"
        if self.interval:
            kappa += " (95% interval {:.2f} to {:.2f})".format(*self.interval)
        return f"agree on {self.raw:.1%} of {self.patches:,} patches; Cohen's kappa {kappa}"

    def __str__(self) -> str:
        return f"{' and '.join(self.readers)} {self.figures}"


def agreements(review: Review) -> list[Agreement]:
    """For each pair of readers, on the patches that both have judged."""
    found = []
    for pair in itertools.combinations(review.readers, 2):
        first, second = (review.sheets[name].statuses for name in pair)
        if (both := (first > 0) & (second > 0)).any():
            excluded = first[both] == Status.EXCLUDED, second[both] == Status.EXCLUDED
            found.append(agreement(pair, *excluded, review.contents.patients[both]))
    return found


def agreement(
    readers: tuple[str, str], first: np.ndarray, second: np.ndarray, patients: np.ndarray
) -> Agreement:
    """The interval resamples patients, whose patches are alike; of under ten, it takes patches."""
    cells = 2 * first + second
    groups = np.unique(patients, return_inverse=True)[1]
    tables = np.zeros((groups.max() + 1, 4))
    np.add.at(tables, (groups, cells), 1)
    total, random = tables.sum(0), np.random.default_rng(0)
    if len(tables) < _LEAST_PATIENTS:
        resampled = random.multinomial(len(cells), total / len(cells), _RESAMPLINGS)
    else:
        draws = (random.integers(len(tables), size=len(tables)) for _ in range(_RESAMPLINGS))
        resampled = np.array([tables[draw].sum(0) for draw in draws])
    kappa, raw = float(_kappa(total)), float(np.mean(first == second))
    if np.isnan(kappa):
        return Agreement(readers, len(cells), raw, None, None)
    low, high = np.nanpercentile(_kappa(resampled), (2.5, 97.5)).tolist()
    return Agreement(readers, len(cells), raw, kappa, (low, high))


def _kappa(tables: np.ndarray) -> np.ndarray:
    neither, second, first, both = tables.T
    by_chance = (neither + second) * (second + both) + (neither + first) * (first + both)
    with np.errstate(invalid="ignore"):
        return 2 * (neither * both - first * second) / by_chance
