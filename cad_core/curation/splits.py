"""Splits and folds by patient, stratified by class. A patient once placed never moves."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from cad_core.curation.recipe import FOLDS
from cad_core.curation.sources.source import Source, worst
from cad_core.curation.words import NOT_TEST, SPLITS
from cad_core.errors import MammoscopeError


class Place(NamedTuple):
    stratum: str
    split: str
    fold: int


def place_patients(
    sources: Iterable[Source], placed: Mapping[str, Place], shares: Sequence[int]
) -> dict[str, Place]:
    """Places for the patients who have none. Each goes where her class is furthest behind."""
    images = defaultdict(list)
    for source in sources:
        images[source.patient].append(source)
    given = {patient: _given_split(patient, own) for patient, own in images.items()}
    strata = {patient: worst(*(each.label for each in own)) for patient, own in images.items()}
    counts: Counter[tuple[str, str | int]] = Counter()

    def count(place: Place) -> Place:
        counts.update((s, part) for s in (place.stratum, "") for part in (place.split, place.fold))
        return place

    def furthest_behind(stratum: str, weights: Mapping[Any, int]) -> Any:
        def lag(part: str | int, within: str) -> float:
            due = (sum(counts[within, each] for each in weights) + 1) * weights[part]
            return due / sum(weights.values()) - counts[within, part]

        return max(weights, key=lambda part: lag(part, stratum) + lag(part, "") / 2)

    for place in placed.values():
        count(place)
    waiting = sorted(
        images.keys() - placed.keys(),
        key=lambda each: (given[each] not in SPLITS, hashlib.sha256(each.encode()).digest()),
    )
    new = {}
    for done, patient in enumerate(waiting):
        stratum, split = strata[patient], given[patient]
        if split not in SPLITS:
            allowed = SPLITS[:2] if split == NOT_TEST else SPLITS
            weights = {name: n for name, n in zip(allowed, shares, strict=False) if n}
            empty = {name: n for name, n in weights.items() if not counts["", name]}
            # Even of a handful of patients, the last ones go where there are none yet.
            split = furthest_behind(
                stratum, empty if len(waiting) - done <= len(empty) else weights
            )
        fold = furthest_behind(stratum, dict.fromkeys(range(FOLDS), 1))
        new[patient] = count(Place(stratum, split, fold))
    return new


def contradicts(source: Source, place: Place) -> bool:
    if source.split == NOT_TEST:
        return place.split == "test"
    return source.split not in ("", place.split)


def _given_split(patient: str, own: Sequence[Source]) -> str:
    given = sorted({source.split for source in own} - {""})
    if len(given) > 1:
        raise MammoscopeError(
            f"patient {patient} is given as both {given[0]} and {given[1]}: a model would be"
            " tested on a woman it has seen, so put all her images in one split"
        )
    return given[0] if given else ""
