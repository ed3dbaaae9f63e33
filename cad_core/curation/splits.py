"""Splits and folds by patient, stratified by class. A patient once placed never moves."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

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

    def least_filled(stratum: str, weights: Mapping) -> str | int:
        def filled(part: str | int) -> tuple[float, ...]:
            return tuple((counts[s, part] + 0.5) / weights[part] for s in (stratum, ""))

        return min((part for part in weights if weights[part]), key=filled)

    for place in placed.values():
        count(place)
    new = {}
    for patient in sorted(
        images.keys() - placed.keys(),
        key=lambda each: (given[each] not in SPLITS, hashlib.sha256(each.encode()).digest()),
    ):
        stratum, split = strata[patient], given[patient]
        if split not in SPLITS:
            allowed = SPLITS[:2] if split == NOT_TEST else SPLITS
            split = str(least_filled(stratum, dict(zip(allowed, shares, strict=False))))
        fold = int(least_filled(stratum, dict.fromkeys(range(FOLDS), 1)))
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
