"""The list of studies: searched, filtered and sorted."""

import datetime
from collections.abc import Hashable
from typing import get_args

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidgetItem, QWidget

from app import theme
from app.forms.fields import Choice
from app.reading.ahead import Ahead
from app.reading.exam import Exam
from app.reading.library import Library
from app.widgets import column, label, row, select_row, table
from cad_core.imaging.studies import Study, priors_of
from cad_core.inference.analysis import PLURALS
from cad_core.reporting.store import Status
from cad_core.workstation.inbox import is_partial
from cad_core.workstation.settings import Order

_NEW_LINE = "\u2028"
"""Qt shows a line separator as a new line, where it would show a line feed as a space."""
_ROWS_WRITTEN = 70
"""More than the tallest monitor shows. The rest get their text when they are scrolled to."""
_IDS_AT_ONCE = 100


class Worklist(QWidget):
    def __init__(self, library: Library, exam: Exam, ahead: Ahead) -> None:
        super().__init__()
        self._library, self._exam, self._ahead = library, exam, ahead
        self._preferences = exam.preferences
        self.studies: list[Study] = []
        """As listed."""
        self._row_open = -1
        self._wanted, self._sought = "", list[str]()
        self._case_numbers: dict[Hashable, int] = {}
        self._unidentified: list[Study] = []
        self._identifying = QTimer(self, singleShot=True)
        self._identifying.timeout.connect(self._identify_some)
        self.search = QLineEdit(placeholderText="Name, id or date", clearButtonEnabled=True)
        self.status = Choice(list(Status), "All")
        self.order = Choice(get_args(Order))
        self.table = table("Patient", "Study")
        self.table.setHeaderHidden(True)
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance("Unread, partial") + 14)
        self.scorers, choices = label(role="quiet"), row(self.status, self.order)
        controls = column(self.search, choices, self.scorers, margin=(6, 6, 6, 0), spacing=6)
        self.setLayout(column(controls, self.table, spacing=6))
        self.table.currentItemChanged.connect(self._open_item)
        self.table.verticalScrollBar().valueChanged.connect(self._write_rows)
        self.search.returnPressed.connect(self._open_first_match)
        self.order.chosen.connect(lambda order: self._preferences.change(order=order))
        for signal in (self.search.textChanged, self.status.chosen, ahead.scored):
            signal.connect(self._refresh)
        self._preferences.changed.connect(self._refresh)
        exam.draft.status_changed.connect(self._refresh)
        library.changed.connect(self._take_in)
        library.found.connect(self.open)
        self._refresh()

    def open(self, study: Study | None) -> None:
        self._exam.is_partial = study is not None and self._is_partial(study)
        self._exam.open(study, priors_of(study, self._library.studies) if study else ())
        self._refresh()

    def step(self, by: int) -> None:
        """Passes over priors, which are read beside their successors, unless one is open."""
        current = self._exam.study
        before, after = self._around()
        studies = after if by > 0 else before[::-1]
        wanted = [each for each in studies if not each.is_prior or (current and current.is_prior)]
        if wanted:
            self.open(wanted[0])

    def begin_search(self) -> None:
        self._preferences.change(shows_worklist=True)
        self.search.setFocus()
        self.search.selectAll()

    def _open_first_match(self) -> None:
        if study := next(filter(self._matches, self.studies), None):
            self.search.clearFocus()
            self.open(study)

    def _open_item(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self.open(self.studies[self.table.indexOfTopLevelItem(item)])

    def _take_in(self) -> None:
        exam, library = self._exam, self._library
        exam.stored_marks = library.stored_marks
        patients = dict.fromkeys(study.key[0] for study in library.studies)
        self._case_numbers = {patient: number for number, patient in enumerate(patients, 1)}
        if current := exam.study:
            path = current.images[0].path
            likely_first = sorted(library.studies, key=lambda study: study.key != current.key)
            same = (s for s in likely_first if any(image.path == path for image in s.images))
            now = next(same, None) or next((s for s in library.studies if s.id == current.id), None)
            if now and now.id == current.id and set(now.images) >= set(current.images):
                exam.is_partial = self._is_partial(now)
                exam.update(now, priors_of(now, library.studies))
            else:
                self.open(now)
        self._unidentified = list(library.studies)
        self._identifying.start()
        self._refresh()

    def _identify_some(self) -> None:
        """To work out thousands of ids at once would stall the first use of the status filter."""
        for _ in range(min(_IDS_AT_ONCE, len(self._unidentified))):
            self._exam.draft.status(self._unidentified.pop())
        if self._unidentified:
            self._identifying.start()

    def _refresh(self) -> None:
        settings, current = self._preferences.now, self._exam.study
        self.setVisible(settings.shows_worklist and bool(self._library.studies))
        self.order.show_value(settings.order)
        self.scorers.setText(self._scorers())
        self.scorers.setVisible(self._preferences.uses_scores)
        self.search.setEchoMode(
            QLineEdit.EchoMode.Password if settings.teaching else QLineEdit.EchoMode.Normal
        )
        listed, key = self._library.studies, current and current.key
        self._wanted, self._sought = self.status.value, self.search.text().casefold().split()
        if self._wanted or self._sought:
            # The open study stays, so that there is a next one after it is marked read.
            listed = [each for each in listed if each.key == key or self._matches(each)]
        self.studies = listed if settings.order == "As opened" else sorted(listed, key=self._rank)
        self._row_open = next((n for n, each in enumerate(self.studies) if each.key == key), -1)
        model = self.table.model()
        with QSignalBlocker(self.table):
            if (missing := len(self.studies) - model.rowCount()) > 0:
                model.insertRows(model.rowCount(), missing)
            else:
                model.removeRows(len(self.studies), -missing)
            self._write_rows()
            if self._row_open != self.table.currentIndex().row():
                select_row(self.table, self._row_open)
        before, after = self._around()
        self._ahead.plan(
            [each for each in after if not each.is_prior],
            before + [each for each in after if each.is_prior],
        )

    def _write_rows(self) -> None:
        """The first row too, since its height is that of all."""
        top = self.table.verticalScrollBar().value()
        for line in {0, *range(top, top + _ROWS_WRITTEN)}:
            if line < len(self.studies) and (item := self.table.topLevelItem(line)):
                self._write(item, self.studies[line])

    def _scorers(self) -> str:
        models = self._exam.models
        sought = {PLURALS[kind] for sweep in models.sweeps for kind in sweep.look.kinds}
        only = [f"{sought.pop()} only"] if len(sought) == 1 else []
        return f"Scores: {', '.join([*(pack.name for pack in models.in_use), *only])}"

    def _around(self) -> tuple[list[Study], list[Study]]:
        return self.studies[: max(0, self._row_open)], self.studies[self._row_open + 1 :]

    def _matches(self, study: Study) -> bool:
        if self._sought:
            words = f"{study.patient.name} {study.patient.id} {study.date or ''}".casefold()
            if not all(word in words for word in self._sought):
                return False
        return not self._wanted or self._wanted == self._exam.draft.status(study)

    def _rank(self, study: Study) -> tuple[bool, float, str]:
        """By score, the unscored come first: they may be the worst."""
        order = self._preferences.now.order
        if order == "Model score":
            score = self._score(study)
            return score is not None, -(score or 0), ""
        if order in ("Newest", "Oldest"):
            day = (study.date or datetime.date.min).toordinal()
            return study.date is None, day if order == "Oldest" else -day, ""
        return False, 0, study.patient.title.casefold()

    def _score(self, study: Study) -> float | None:
        if self._is_partial(study) or not self._ahead.has_begun(study):
            return None
        return self._ahead.scores(study).study

    def _is_partial(self, study: Study) -> bool:
        folders = self._library.partial_folders
        return bool(folders) and is_partial(study, folders)

    def _write(self, item: QTreeWidgetItem, study: Study) -> None:
        settings, patient = self._preferences.now, study.patient
        status = self._exam.draft.status(study)
        note = "partial" if self._is_partial(study) else "prior" * study.is_prior
        who = [patient.title, patient.id if patient.name else patient.issuer]
        what = [str(study.date or "No date"), ", ".join(filter(None, (status, note)))]
        if note == "prior" and status is Status.UNREAD:
            what[1] = "Prior"
        if settings.teaching:
            count, number = len(study.images), self._case_numbers[study.key[0]]
            who, what[0] = [f"Case {number}", ""], f"{count} image{'s' * (count != 1)}"
        uses_scores = self._preferences.uses_scores
        if uses_scores and self._score(study) is None:
            who, what = [*who, ""], [*what, "Not scored"]
        elif uses_scores:
            if settings.shows_scores:
                scores = self._ahead.scores(study)
                sides = sorted(scores.breasts, key=str, reverse=True)
                who.append("  ".join(f"{side or '?'} {scores.breasts[side]:.2f}" for side in sides))
                what.append(f"Model {scores.study:.2f}")
            for kind in sorted(self._ahead.not_examined(study)):
                who, what = [*who, PLURALS[kind].title()], [*what, "not examined"]
        colours = (
            theme.TEXT if status is Status.UNREAD else theme.QUIET,
            {"partial": theme.FAULT, "prior": theme.CAUTION}.get(note, theme.QUIET),
        )
        for place, (lines, colour) in enumerate(zip((who, what), colours, strict=True)):
            item.setText(place, _NEW_LINE.join(lines))
            item.setForeground(place, QColor(colour))
