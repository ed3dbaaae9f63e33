"""Form fields that leave the window's single keys alone until the user tabs or clicks into them."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QEvent, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QStyle, QStyleOptionComboBox, QStylePainter

from app import theme

_NOT_TYPING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


class Choice(QComboBox):
    """Values with their titles. `blank` is the title of the empty value, if that is allowed."""

    chosen = Signal(str)

    def __init__(self, values: Iterable[str] | Mapping[str, str], blank: str | None = None) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setMaxVisibleItems(20)
        self._typed = ""
        self.offer(values, blank)
        self.activated.connect(lambda: self.chosen.emit(self.value))

    @property
    def value(self) -> str:
        return str(self.currentData() or "")

    def offer(self, values: Iterable[str] | Mapping[str, str], blank: str | None = None) -> None:
        titles = dict(values) if isinstance(values, Mapping) else {v: v for v in map(str, values)}
        titles = titles if blank is None else {"": blank} | titles
        if [(self.itemData(i), self.itemText(i)) for i in range(self.count())] != [*titles.items()]:
            self.clear()
            for value, title in titles.items():
                self.addItem(title, value)
            self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)

    def show_value(self, value: str) -> None:
        self.setCurrentIndex(max(0, self.findData(value)))

    def event(self, event: QEvent) -> bool:
        """With the focus here, a letter or digit picks a value rather than running a command."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            is_character = event.text() and event.text().isprintable()
            if is_character and not event.modifiers() & _NOT_TYPING:
                event.accept()
                return True
        return super().event(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._typed = ""
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Letters add up however slowly they come: with Qt's time limit, 4 and C could give 4."""
        letter = event.text().casefold()
        rows = sorted(range(self.count()), key=lambda row: not self.itemData(row))
        for typed in (self._typed + letter, letter) if letter else ():
            for row in rows:
                if self.itemText(row).casefold().startswith(typed):
                    self._typed = typed
                    self.setCurrentIndex(row)
                    self.activated.emit(row)
                    return
        if not letter.strip().isalnum():
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The style would cut a long title in mid-letter, and hardly show the focus."""
        option, combo = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        field = QStyle.SubControl.SC_ComboBoxEditField
        room_px = self.style().subControlRect(combo, option, field, self).width() - 2
        title = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, room_px
        )
        option.currentText = title
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(combo, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
            if self.hasFocus():
                painter.setPen(QColor(theme.ACCENT))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0, 0, -1, -1), 2, 2)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past a field must not change it


class Lines(QPlainTextEdit):
    edited = Signal(str)

    def __init__(self, lines: int, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self.setProperty("role", "field")
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 18)
        self.textChanged.connect(lambda: self.edited.emit(self.toPlainText()))

    def show_value(self, text: str) -> None:
        if text != self.toPlainText():
            with QSignalBlocker(self):
                self.setPlainText(text)
