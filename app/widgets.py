"""Small widgets, layouts and pictures that every screen makes in the same way."""

from collections.abc import Callable, Iterable, Sequence
from typing import Final

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDialog,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

WHEEL_NOTCH = 120
STRETCH: Final = None
type _Part = QWidget | QLayout | None
type _Margin = int | tuple[int, int, int, int]
"""All round; or left, top, right and bottom."""


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    """Always plain text: Qt would otherwise take a name such as `<b>` for markup."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    """A click leaves the keyboard where it was, or a button that hides would hand it to a field."""
    made = QPushButton(text)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setProperty("role", role)
    made.clicked.connect(lambda: on_click())
    return made


def tool_button(text: str, on_click: Callable[[], object]) -> QToolButton:
    made = QToolButton()
    made.setText(text)
    made.clicked.connect(lambda: on_click())
    return made


def check_box(text: str, is_on: bool) -> QCheckBox:
    made = QCheckBox(text)
    made.setChecked(is_on)
    return made


def choice(entries: Iterable[tuple[str, object]], on_choice: Callable[[], object]) -> QComboBox:
    made = QComboBox()
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    for title, value in entries:
        made.addItem(title, value)
    made.activated.connect(lambda: on_choice())
    return made


def row(*parts: _Part, grows: _Part = None, margin: _Margin = 0, spacing: int = 8) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, grows, margin, spacing)


def column(*parts: _Part, grows: _Part = None, margin: _Margin = 0, spacing: int = 8) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, grows, margin, spacing)


def _filled(
    layout: QBoxLayout, parts: Iterable[_Part], grows: _Part, margin: _Margin, spacing: int
) -> QBoxLayout:
    """`grows` is the part that takes the spare room before any `STRETCH` does."""
    for part in parts:
        if part is STRETCH:
            layout.addStretch(isinstance(layout, QVBoxLayout) and grows is None)
        elif isinstance(part, QWidget):
            layout.addWidget(part, part is grows)
        else:
            layout.addLayout(part, part is grows)
    sides = (margin, margin, margin, margin) if isinstance(margin, int) else margin
    layout.setContentsMargins(*sides)
    layout.setSpacing(spacing)
    return layout


def letters_px(widget: QWidget, letters: int) -> int:
    """Sizes are given in letters, so that they grow with the font."""
    return letters * widget.fontMetrics().horizontalAdvance("0")


def panel(layout: QBoxLayout, letters: int = 0) -> QWidget:
    """A widget around a layout, as wide as so many letters if that is given."""
    made = QWidget()
    made.setLayout(layout)
    if letters:
        made.setFixedWidth(letters_px(made, letters))
    return made


def pop_up(dialog: QDialog) -> None:
    """Over its window, with no event loop of its own. Enter presses only the primary button."""
    for each in dialog.findChildren(QPushButton):
        each.setAutoDefault(False)
        each.setDefault(each.property("role") == "primary")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def table(*headings: str) -> QTreeWidget:
    made = QTreeWidget()
    made.setRootIsDecorated(False)
    made.setUniformRowHeights(True)
    made.setHeaderLabels(headings)
    made.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return made


def fill(tree: QTreeWidget, rows: list[QTreeWidgetItem]) -> None:
    """Replaces a table's rows if their text has changed, and else leaves it as the user has it."""

    def cells(row: QTreeWidgetItem | None) -> list[str]:
        return [row.text(column) for column in range(tree.columnCount())] if row else []

    now = map(tree.topLevelItem, range(tree.topLevelItemCount()))
    if list(map(cells, now)) != list(map(cells, rows)):
        scrolled = tree.verticalScrollBar().value()
        tree.clear()
        tree.addTopLevelItems(rows)
        tree.doItemsLayout()
        tree.verticalScrollBar().setValue(scrolled)


def select_row(tree: QTreeWidget, line: int) -> None:
    """None is selected if there is no such line."""
    tree.setCurrentIndex(tree.model().index(line, 0))


def fit_columns(tree: QTreeWidget) -> None:
    """Each to its text, with a gap; the last takes what is left."""
    for number in range(tree.columnCount() - 1):
        tree.resizeColumnToContents(number)
        tree.setColumnWidth(number, tree.columnWidth(number) + letters_px(tree, 2))


class Figures(QWidget):
    """A small table of figures, under a row of headings and beside a column of names."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Sequence[str]] = ()
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)

    def fill(self, rows: Sequence[Sequence[str]]) -> None:
        if rows == self.rows:
            return
        self.rows = rows
        while (item := self.grid.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        for y, cells in enumerate(rows):
            for x, text in enumerate(cells):
                cell = label(text, "" if y else "quiet", wrap=False)
                if x:
                    cell.setAlignment(Qt.AlignmentFlag.AlignRight)
                else:
                    cell.setMinimumWidth(1)  # a long name is cut short, not the figures
                self.grid.addWidget(cell, y, x)


def wheel_zoom(event: QWheelEvent) -> float:
    return float(1.25 ** (event.angleDelta().y() / WHEEL_NOTCH))


def to_image(picture: np.ndarray) -> QImage:
    """Grey or RGBA. The image shares the array's memory and keeps it alive."""
    picture = np.ascontiguousarray(picture)
    form = QImage.Format.Format_Grayscale8 if picture.ndim == 2 else QImage.Format.Format_RGBA8888
    return QImage(picture.data, picture.shape[1], picture.shape[0], picture.strides[0], form)
