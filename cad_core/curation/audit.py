"""What could make a data set's results untrue: leaks, imbalance, uneven exclusion, shortcuts."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from cad_core.curation import words
from cad_core.curation.agreement import Agreement, agreements
from cad_core.curation.contents import Contents, CutImage
from cad_core.curation.review import Review, Status
from cad_core.curation.shortcuts import TOGETHER, Shortcut, check_shortcuts
from cad_core.patches import fingerprints

_UNEVEN_EXCLUSION = 0.1
_IMBALANCE = 10
_ENOUGH_REVIEWED = 30


@dataclass
class Audit:
    """Apart from `duplicates` and the readers' names, it may leave the workstation."""

    patches: dict[str, dict[str, int]]
    """By split and class, without the excluded and the disputed."""
    patients: dict[str, int]
    statuses: dict[str, int]
    exclusion: dict[str, tuple[int, int]]
    """Excluded and reviewed patches, for each class and each split."""
    agreements: list[Agreement]
    shortcuts: list[Shortcut]
    patients_across_splits: int
    duplicates: list[tuple[str, str]]
    """Files in different splits that show the same image."""
    alarms: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


def count_patches(contents: Contents, among: np.ndarray | slice) -> dict[str, dict[str, int]]:
    counts = Counter(zip(contents.splits[among], contents.class_of[among], strict=True))
    return {split: {n: counts[split, n] for n in contents.classes} for split in words.SPLITS}


def audit(review: Review) -> Audit:
    contents, statuses = review.contents, review.statuses()
    usable = statuses <= Status.KEPT
    excluded = statuses == Status.EXCLUDED
    reviewed = excluded | (statuses == Status.KEPT)
    groups = {name: contents.class_of == name for name in contents.classes}
    groups |= {split: contents.splits == split for split in words.SPLITS}
    pairs = _duplicates(contents)
    across = [pair for pair in pairs if pair[0].entry.place.split != pair[1].entry.place.split]
    report = Audit(
        count_patches(contents, np.flatnonzero(usable)),
        {split: len(np.unique(contents.patients[groups[split]])) for split in words.SPLITS},
        {str(status): int((statuses == status).sum()) for status in Status},
        {n: (int(excluded[own].sum()), int(reviewed[own].sum())) for n, own in groups.items()},
        agreements(review),
        check_shortcuts(contents, usable),
        _patients_across_splits(contents),
        [(first.entry.source.file, second.entry.source.file) for first, second in across],
    )
    if report.patients_across_splits:
        report.alarms.append(
            f"{words.counted(report.patients_across_splits, 'patient')} in two splits, going by"
            " the ids in the files' own headers."
        )
    if across:
        report.alarms.append(f"{words.counted(len(across), 'duplicate image')} across splits.")
    report.alarms += [
        f"Shortcut: {each.feature} {'tell' if each.feature == TOGETHER else 'alone tells'}"
        f" {each.task.replace(' or ', ' from ')} with an AUC of {each.auc:.2f}."
        for each in report.shortcuts
        if each.is_alarming
    ]
    if within := len(pairs) - len(across):
        report.cautions.append(f"{words.counted(within, 'duplicate image')} within one split.")
    report.cautions += _balance_cautions(report, contents.classes) + _image_cautions(review)
    return report


def _duplicates(contents: Contents) -> list[tuple[CutImage, CutImage]]:
    images = contents.images
    prints = np.frombuffer(b"".join(image.facts.fingerprint for image in images), np.uint8)
    near = fingerprints.near_duplicates(prints.reshape(-1, fingerprints.BYTES))
    pairs, first_with = set(map(tuple, near.tolist())), dict[str, int]()
    for index, image in enumerate(images):
        if (first := first_with.setdefault(image.facts.digest, index)) != index:
            pairs.add((first, index))
    return [(images[first], images[second]) for first, second in sorted(pairs)]


def _patients_across_splits(contents: Contents) -> int:
    """A table may give one woman two ids, which the ids in her files then betray."""
    splits = defaultdict(set)
    for entry in contents.entries:
        splits[entry.source.own_patient or entry.source.patient].add(entry.place.split)
    return sum(len(own) > 1 for own in splits.values())


def _balance_cautions(report: Audit, classes: list[str]) -> list[str]:
    cautions = []
    totals = {name: sum(own[name] for own in report.patches.values()) for name in classes}
    present = [name for name in classes if totals[name]]
    for split, own in report.patches.items():
        if lacking := [name for name in present if not own[name]]:
            which = "" if lacking == present else f"{' or '.join(lacking)} "
            cautions.append(f"The {split} split has no {which.replace('_', ' ')}patches.")
    if present and max(totals.values()) > _IMBALANCE * min(totals[name] for name in present):
        cautions.append(f"One class has over {_IMBALANCE} times as many patches as another.")
    for names in (classes, words.SPLITS):
        counts = {name: report.exclusion[name] for name in names}
        rates = {name: n / of for name, (n, of) in counts.items() if of >= _ENOUGH_REVIEWED}
        if rates and max(rates.values()) - min(rates.values()) > _UNEVEN_EXCLUSION:
            low, *_, high = sorted(rates, key=rates.__getitem__)
            cautions.append(
                f"Exclusion is uneven: {rates[high]:.0%} of {high} patches, {rates[low]:.0%} of"
                f" {low} ones."
            )
    return cautions


def _image_cautions(review: Review) -> list[str]:
    contents = review.contents
    counts = Counter(image.facts.remark for image in contents.images if image.facts.remark)
    for image in contents.images:
        counts["is held back from exports"] += review.is_held(image)
        counts["states no scale, so one is assumed"] += image.facts.is_assumed
        is_known = words.is_known(image.entry.source.patient)
        counts["has no patient id, so one woman may be in two splits"] += not is_known
    counts["is not cut yet, or could not be read"] = contents.uncut
    return [
        f"{'One image' if count == 1 else f'Each of {count:,} images'} {what}."
        for what, count in counts.items()
        if count
    ]
