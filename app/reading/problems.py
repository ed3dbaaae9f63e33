"""Messages about files that could not be opened and decisions that could not be saved."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QWidget

from app import theme
from app.identity import told
from app.reading.library import Library
from app.widgets import button, row
from app.workstation.preferences import Preferences

_MOST_LINES = 4


class Problems(QWidget):
    def __init__(self, library: Library, preferences: Preferences) -> None:
        super().__init__()
        self._library, self._preferences = library, preferences
        self.text = QPlainTextEdit(readOnly=True)
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.setStyleSheet(f"color: {theme.FAULT}; background: {theme.PANEL}")
        self.text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        dismiss = button("Dismiss", library.dismiss_problems)
        self.setLayout(row(self.text, dismiss, grows=self.text, margin=(10, 4, 8, 4), spacing=6))
        library.changed.connect(self._refresh)
        preferences.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        problems = dict.fromkeys(told(each, self._preferences) for each in self._library.problems)
        self.text.setPlainText("\n".join(reversed(problems)))
        lines = min(len(problems) + 1, _MOST_LINES)
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 18)
        self.setVisible(bool(problems))
