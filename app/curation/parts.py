"""What the Create and Export views share: a form beside its outcome, and a table of counts."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QWidget

from app.widgets import label, panel, row


def form_and_outcome(form: QBoxLayout, outcome: QBoxLayout) -> QBoxLayout:
    return row(panel(form, 62), panel(outcome), margin=24, spacing=36)


class Counts(QWidget):
    """A small table of figures under a row of headings."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Sequence[str]] = ()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(24)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignLeft)

    def fill(self, rows: Sequence[Sequence[str]]) -> None:
        self.rows = rows
        while (item := self._grid.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        for y, cells in enumerate(rows):
            for x, text in enumerate(cells):
                cell = label(text.replace("_", "\n").capitalize(), "" if y else "quiet", wrap=False)
                cell.setAlignment(Qt.AlignmentFlag.AlignRight if x else Qt.AlignmentFlag.AlignLeft)
                self._grid.addWidget(cell, y, x)
