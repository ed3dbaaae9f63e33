"""Small pieces that the curation views share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QComboBox, QGridLayout, QVBoxLayout, QWidget

from app.widgets import label, row_of

STRETCH = None


def row(*widgets: QWidget | None, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    """`row_of`, spaced as `column` is."""
    return _spaced(row_of(*widgets), margin, spacing)


def column(*parts: QWidget | QBoxLayout | None, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    layout = QVBoxLayout()
    for part in parts:
        if isinstance(part, QWidget):
            layout.addWidget(part)
        elif part is STRETCH:
            layout.addStretch(1)
        elif part:
            layout.addLayout(part)
    return _spaced(layout, margin, spacing)


def _spaced(layout: QBoxLayout, margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    return layout


def panel(layout: QBoxLayout, letters: int = 0) -> QWidget:
    """A widget around a layout, as wide as so many letters if that is given."""
    made = QWidget()
    made.setLayout(layout)
    if letters:
        made.setFixedWidth(letters * made.fontMetrics().horizontalAdvance("0"))
    return made


def form_and_outcome(form: QBoxLayout, outcome: QBoxLayout) -> QBoxLayout:
    return row(panel(form, 62), panel(outcome), margin=24, spacing=36)


def choice(entries: Iterable[tuple[str, object]], on_choice: Callable[[], object]) -> QComboBox:
    made = QComboBox()
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    for title, value in entries:
        made.addItem(title, value)
    made.activated.connect(lambda: on_choice())
    return made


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
