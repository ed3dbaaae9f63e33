"""The studies that have been opened, and the files that could not be."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from app.jobs import Jobs
from cad_core.errors import MammoscopeError, Progress, UnreadableFile
from cad_core.imaging.files import Document, Scan, scan
from cad_core.imaging.header import Header
from cad_core.imaging.studies import Study, group_studies, without_copies
from cad_core.reporting.dicom.stored_marks import StoredMark, read_marks
from cad_core.reporting.store import ReportStore

Listing = tuple[Scan, dict[str, Header], set[StoredMark]]


def list_files(paths: Sequence[Path], progress: Progress) -> Listing:
    found, marks = scan(paths, progress), set[StoredMark]()
    for document in found.documents:
        try:
            if own := read_marks(document):
                marks |= own
                found.errors = [
                    e for e in found.errors if not (isinstance(e, Document) and e.path == document)
                ]
        except UnreadableFile as error:
            found.errors.append(error)
    return found, {os.path.realpath(header.path): header for header in found.headers}, marks


class Library(QObject):
    changed = Signal()
    found = Signal(Study)
    """The first study among the files just opened."""

    def __init__(self, store: ReportStore, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self.studies: list[Study] = []
        self.stored_marks: set[StoredMark] = set()
        self.partial_folders: set[Path] = set()
        self.problems: list[str] = []
        self.jobs = Jobs("Reading headers", 1, self)
        self._headers: dict[str, Header] = {}

    def open(self, paths: Sequence[Path]) -> None:
        self.jobs.submit(tuple(paths), partial(list_files, paths), self._show, self.report)

    def add(self, listing: Listing) -> None:
        """To the worklist, without opening anything."""
        found, headers, marks = listing
        self._headers |= headers
        self.stored_marks |= marks
        try:
            studies = group_studies(without_copies(self._headers.values()))
            self.studies = self._store.recognised(studies)
        except MammoscopeError as error:
            self.report(error)
        self.report(*found.errors)

    def with_copies(self, study: Study) -> list[Study]:
        """All of this study's patient's, with every file that holds one of their images."""
        return [s for s in group_studies(self._headers.values()) if s.key[0] == study.key[0]]

    def forget(self, paths: Collection[Path]) -> None:
        self._headers = {key: h for key, h in self._headers.items() if h.path not in paths}
        self.add((Scan(), {}, set()))

    def report(self, *errors: MammoscopeError) -> None:
        self.problems = list(dict.fromkeys([*self.problems, *map(str, errors)]))
        self.changed.emit()

    def dismiss_problems(self) -> None:
        self.problems = []
        self.changed.emit()

    def _show(self, listing: Listing) -> None:
        found, headers, marks = listing
        self.add(listing)
        if not (headers or marks or found.errors):
            self.report(MammoscopeError("No images were found there."))
        new = {(h.study_uid, h.id) for h in found.headers}
        studies = [s for s in self.studies if any((h.study_uid, h.id) in new for h in s.images)]
        if studies:
            self.found.emit(min(studies, key=lambda study: not study.mammograms))
