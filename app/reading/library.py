"""The studies that have been opened, and the files that could not be."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from app.jobs import Jobs
from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.files import Scan, scan
from cad_core.imaging.header import Header
from cad_core.imaging.studies import Study, group_studies


class Library(QObject):
    changed = Signal()
    found = Signal(Study)
    """The first study among the files just opened."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.studies: list[Study] = []
        self.problems: list[str] = []
        self.jobs = Jobs("Reading headers", 1, self)
        self._headers: dict[str, Header] = {}

    def open(self, paths: Sequence[Path]) -> None:
        def work(progress: Progress) -> tuple[Scan, dict[str, Header]]:
            found = scan(paths, progress)
            return found, {os.path.realpath(header.path): header for header in found.headers}

        self.jobs.submit(tuple(paths), work, self._add, self.report)

    def report(self, *errors: MammoscopeError) -> None:
        self.problems = list(dict.fromkeys([*self.problems, *map(str, errors)]))
        self.changed.emit()

    def dismiss_problems(self) -> None:
        self.problems = []
        self.changed.emit()

    def _add(self, outcome: tuple[Scan, dict[str, Header]]) -> None:
        found, headers = outcome
        self._headers |= headers
        self.studies = group_studies(self._headers.values())
        if not headers and not found.errors:
            self.report(MammoscopeError("No images were found there."))
        self.report(*found.errors)
        new = {header.path for header in found.headers}
        for study in self.studies:
            if any(image.path in new for image in study.images):
                self.found.emit(study)
                break
