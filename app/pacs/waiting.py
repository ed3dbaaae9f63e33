"""The outbox: what could not be sent yet, and why."""

from collections.abc import Iterable

from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from app.forms.question import Question
from app.pacs.link import Link
from app.widgets import button, fill, fit_columns, letters_px, table
from cad_core.imaging.studies import Study

_RETRIED = "These are tried again every minute, and at every start."


class Waiting(Question):
    def __init__(self, parent: QWidget, link: Link, studies: Iterable[Study]) -> None:
        """A parcel's label names nobody, so its patient is looked up among `studies`."""
        super().__init__(parent, "Outbox", "Try again now")
        self._link = link
        self._names = {study.patient_id: study.patient.title for study in studies}
        self.table = table("Since", "Patient", "To", "Why it waits")
        self.discard = button("Discard the selected", self._discard)
        self.cancel.setText("Close")
        self._state = self.say(_RETRIED, "quiet")
        self.fields.addRow(self.table)
        self.buttons.insertWidget(0, self.discard)
        link.changed.connect(self._refresh)
        self.table.itemSelectionChanged.connect(self._offer)
        self.resize(letters_px(self, 105), letters_px(self, 40))
        self._refresh()

    def act(self) -> None:
        """It stays open, to show what comes of it."""
        self.action.setEnabled(False)
        self._link.retry()

    def _discard(self) -> None:
        for item in self.table.selectedItems():
            self._link.discard(self._parcels[self.table.indexOfTopLevelItem(item)])

    def _refresh(self) -> None:
        self._parcels, problems = self._link.outbox.parcels(), self._link.problems
        rows = [
            [
                f"{each.time:%Y-%m-%d %H:%M}",
                "; ".join(dict.fromkeys(filter(None, map(self._names.get, each.patient_ids)))),
                each.server,
                problems.get(each.id, "").removeprefix(f"{each.server}: "),
            ]
            for each in self._parcels
        ]
        fill(self.table, [QTreeWidgetItem(row) for row in rows])
        fit_columns(self.table)
        self._state.setText(_RETRIED if rows else "Nothing is waiting to be sent.")
        self.action.setEnabled(bool(rows) and not self._link.sending.busy)
        self._offer()

    def _offer(self) -> None:
        self.discard.setEnabled(bool(self.table.selectedItems()) and not self._link.sending.busy)
