"""What each model, and each branch of one, makes of one place."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from app.widgets import label
from cad_core.inference.opinions import Opinion


class OpinionTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[str, ...]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(1)
        self._grid.setHorizontalSpacing(12)
        self._grid.setColumnStretch(0, 1)

    def show_opinions(self, heading: str, opinions: Iterable[Opinion]) -> None:
        rows = [(heading, "Lesion", "Malig.", "Marks it"), *map(_cells, opinions)]
        if rows == self.rows:
            return
        self.rows = rows
        while item := self._grid.takeAt(0):
            if old := item.widget():
                old.hide()
                old.deleteLater()
        for row, cells in enumerate(rows):
            for column, text in enumerate(cells):
                cell = label(text, "" if row else "quiet", wrap=False)
                if column:
                    cell.setAlignment(Qt.AlignmentFlag.AlignRight)
                else:
                    cell.setMinimumWidth(1)  # a long name is cut short, not the numbers
                self._grid.addWidget(cell, row, column)


def _cells(opinion: Opinion) -> tuple[str, ...]:
    name = f"   {opinion.branch}" if opinion.branch else opinion.sweep.pack.name
    verdict = "yes" if opinion.would_mark else "no"
    return name, f"{opinion.score:.2f}", f"{opinion.malignancy:.2f}", verdict
