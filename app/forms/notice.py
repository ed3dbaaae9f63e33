"""The one shape of everything that the user is only told."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QWidget

from app.widgets import STRETCH, button, column, label, letters_px, row


class Notice(QDialog):
    """Enter and Space leave it open: a reader who is typing must not dismiss it unseen."""

    def __init__(self, parent: QWidget | None, title: str, words: str, advice: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(letters_px(self, 70))
        self.words, self.dismiss = label(words), button("Close", self.reject)
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.dismiss.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.dismiss.setAutoDefault(False)
        lines = [self.words, label(advice, "quiet")] if advice else [self.words]
        self.setLayout(column(*lines, row(STRETCH, self.dismiss), margin=16, spacing=12))

    def sizeHint(self) -> QSize:
        return super().sizeHint().expandedTo(self.minimumSize())
