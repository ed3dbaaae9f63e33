"""Reports and reading progress, in an append-only log of their own.

They are kept apart from decisions about patches, which readers hand to one another.
"""

import contextlib
import copy
import datetime
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import msgspec

from cad_core.curation.log import DecisionLog
from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Header
from cad_core.imaging.studies import Study
from cad_core.reporting.birads import LesionKind
from cad_core.reporting.report import FORMAT_VERSION, Report

FILE = "reports.sqlite"
_WORKLIST = "worklist"
_ANYONE = "workstation"
"""A report belongs to its study, not to a login: the signature says whose it is."""


class Status(StrEnum):
    UNREAD = "Unread"
    READ = "Read"
    REPORTED = "Reported"


class ConfirmedLesion(NamedTuple):
    box_px: Box
    kind: LesionKind
    malignant: bool


class ReportStore:
    def __init__(self, folder: Path) -> None:
        self._log = DecisionLog(folder / FILE, _ANYONE)

    def recognised(self, studies: Iterable[Study]) -> list[Study]:
        """The studies with the ids that their reports are under.

        More views or fewer are the same study; other pictures under the same names are not.
        """
        known: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
        for study_id, (address, traits) in self._log.latest(_WORKLIST, "traits").items():
            known[address][study_id] = traits

        def recognise(study: Study) -> Study:
            same = [key for key, was in known[study.address].items() if _agree(was, study.traits)]
            is_new = not same or study.id in same
            return study if is_new else replace(study, known_as=same[-1])

        return list(map(recognise, studies))

    def report(self, study_id: str) -> Report:
        """Only the last version is read: there is one for every keystroke."""
        stored = self._log.last_recorded(study_id, "report") or {}
        if stored.get("format", 0) > FORMAT_VERSION:
            raise MammoscopeError("This report was written by a newer Mammoscope.")
        return msgspec.convert(stored, Report)

    def update(self, study: Study, change: Callable[[Report], Report]) -> Report:
        """Applies a change to the report as it is on disk, and returns once that is saved."""
        with self._together() as store:
            return store._update(study, change)

    def _update(self, study: Study, change: Callable[[Report], Report]) -> Report:
        before = self.report(study.id)
        after = change(before)
        if after == before:
            return before
        keeps_addenda = after.addenda[: len(before.addenda)] == before.addenda
        if before.signature and not (after.statement == before.statement and keeps_addenda):
            raise MammoscopeError("The report is signed. It changes only by addendum.")
        self._enter(study)
        for digest in {
            mark.digest for each in after.lesions if each.outcome for mark in each.marks
        }:
            self._index(digest, study)
        self._log.record(study.id, "report", "report", msgspec.to_builtins(after))
        if (after.signature, after.addenda) != (before.signature, before.addenda):
            images = {image.id for image in study.mammograms} | self.covered().get(study.id, set())
            self._log.record(_WORKLIST, "covered", study.id, sorted(images))
            self.set_status(study, Status.REPORTED)
        return after

    def covered(self) -> dict[str, set[str]]:
        """For each signed study, the images that it had at any of its signatures."""
        return {key: set(ids) for key, ids in self._log.latest(_WORKLIST, "covered").items()}

    def statuses(self) -> dict[str, Status]:
        return {key: Status(value) for key, value in self._log.latest(_WORKLIST, "status").items()}

    def set_status(self, study: Study, status: Status) -> None:
        with self._together() as store:
            store._enter(study)
            store._log.record(_WORKLIST, "status", study.id, status)

    def viewed(self, study_id: str) -> dict[str, str]:
        """The digests of the images that have been on screen, by their ids."""
        return self._log.latest(study_id, "viewed")

    def note_viewed(self, study: Study, image: Header, digest: str) -> None:
        with self._together() as store:
            store._enter(study)
            store._log.record(study.id, "viewed", image.id, digest)

    def compared(self, study_id: str) -> set[datetime.date]:
        """The dates of the priors that have been on screen beside the study."""
        return set(map(datetime.date.fromisoformat, self._log.latest(study_id, "compared")))

    def note_compared(self, study: Study, date: datetime.date) -> None:
        self._log.record(study.id, "compared", date.isoformat(), True)

    def note_sent(self, study_id: str, addenda: int) -> None:
        self._log.record(study_id, "sent", str(addenda), True)

    def is_unsent(self, study_id: str) -> bool:
        """Whether there is a draft, a signed report or an addendum that no server has."""
        report = self.report(study_id)
        sent = str(len(report.addenda)) in self._log.latest(study_id, "sent")
        return report != Report() and not sent

    def study_ids(self, patient_id_or_digest: str) -> list[str]:
        return list(self._log.latest(patient_id_or_digest, "study"))

    def erase(self, ids: Collection[str]) -> None:
        """All that is kept under these ids of patients and studies."""
        self._log.erase(ids)

    @contextlib.contextmanager
    def _together(self) -> Iterator[ReportStore]:
        """So that neither a kill nor another window comes between a signature and its status."""
        store = copy.copy(self)
        with self._log.together() as store._log:
            yield store

    def _enter(self, study: Study) -> None:
        """Notes whose the study is, and how to recognise it."""
        self._index(study.patient_id, study)
        was = self._log.latest(study.id, "traits").get("traits")
        if (traits := (was or {}) | study.traits) != was:
            self._log.record(_WORKLIST, "traits", study.id, (study.address, traits))
            self._log.record(study.id, "traits", "traits", traits)

    def _index(self, key: str, study: Study) -> None:
        if study.id not in self.study_ids(key):
            self._log.record(key, "study", study.id, True)


def _agree(was: dict[str, str], now: dict[str, str]) -> bool:
    shared = was.keys() & now.keys()
    return all(was[key] == now[key] for key in shared) and bool(shared or not (was and now))


def confirmed_lesions(store: ReportStore, digest: str) -> list[ConfirmedLesion]:
    """An image's findings whose outcome has been entered. A BI-RADS grade never makes a label."""
    return [
        ConfirmedLesion(mark.box_px, lesion.kind, lesion.outcome == "malignant")
        for study_id in store.study_ids(digest)
        for lesion in store.report(study_id).lesions
        for mark in lesion.marks
        if lesion.outcome and mark.digest == digest
    ]
