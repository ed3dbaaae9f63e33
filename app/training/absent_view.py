"""What the training screen says where TensorFlow is not installed."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from app.widgets import STRETCH, button, column, label, panel, row

_WHY = (
    "Training and comparing models need TensorFlow, which takes over a gigabyte and is left out of"
    " this copy of Mammoscope. Reading and curating work without it."
)
_HOW = (
    "You or your IT department can get it on this or another computer. With Python 3.14 and a C++"
    " compiler installed, run this in the folder of Mammoscope's source code:"
)
_THEN = (
    "Then start that copy with the command mammoscope. On this computer it shares your data sets,"
    " verdicts and added models."
)


class AbsentView(QWidget):
    def __init__(self, manage_models: Callable[[], None]) -> None:
        super().__init__()
        self.add = button("Add or remove models…", manage_models, "primary")
        words = column(
            STRETCH,
            label("Training is not installed", "title"),
            label(_WHY),
            label("To get it", "heading"),
            label(_HOW),
            QLineEdit('pip install ".[train]"', readOnly=True),
            label(_THEN),
            label("A model trained elsewhere", "heading"),
            label("Copy its folder, called a pack, to this computer and add it to the reader."),
            row(self.add, STRETCH),
            STRETCH,
            spacing=14,
        )
        self.setLayout(row(STRETCH, panel(words, 76), STRETCH))

    def refresh(self) -> None:
        """Nothing here changes."""
