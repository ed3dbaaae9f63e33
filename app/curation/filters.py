"""The bar above the gallery that chooses the queue."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from app.widgets import choice, row
from cad_core.curation.labelling import Filter
from cad_core.curation.words import SPLITS
from cad_core.patches.hints import Hint


class Filters(QWidget):
    def __init__(self, on_choice: Callable[[], None]) -> None:
        super().__init__()
        entries = {
            "order": [("Likely bad first", ""), ("By image", "image")],
            "status": _entries("Any verdict", ("unreviewed", "kept", "excluded")),
            "hint": _entries("Any hint", [str(hint) for hint in Hint]),
            "split": _entries("Any split", SPLITS),
            "class_name": [],
        }
        self.boxes = {name: choice(each, on_choice) for name, each in entries.items()}
        for box in self.boxes.values():
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The keys are for verdicts.
        self.setLayout(row(*self.boxes.values(), spacing=6))

    @property
    def chosen(self) -> Filter:
        return Filter(**{name: box.currentData() or "" for name, box in self.boxes.items()})

    def show_filter(self, chosen: Filter, classes: Sequence[str], has_splits: bool) -> None:
        """With no classes to offer, that choice is hidden: it would give them away."""
        box = self.boxes["class_name"]
        box.clear()
        for entry in _entries("Any class", classes):
            box.addItem(*entry)
        box.setVisible(bool(classes))
        self.boxes["split"].setVisible(has_splits)
        for name, value in asdict(chosen).items():
            self.boxes[name].setCurrentIndex(max(0, self.boxes[name].findData(value)))


def _entries(anything: str, values: Sequence[str]) -> list[tuple[str, str]]:
    return [(anything, ""), *((each.replace("_", " ").capitalize(), each) for each in values)]
