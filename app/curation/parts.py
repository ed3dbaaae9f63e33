"""What Create, Export and Train share: a form beside its outcome, and a table of counts."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout

from app.widgets import Figures, panel, row


def form_and_outcome(form: QBoxLayout, outcome: QBoxLayout) -> QBoxLayout:
    return row(panel(form, 62), panel(outcome), margin=24, spacing=36)


class Counts(Figures):
    def __init__(self) -> None:
        super().__init__()
        self.grid.setHorizontalSpacing(24)
        self.grid.setAlignment(Qt.AlignmentFlag.AlignLeft)

    def fill(self, rows: Sequence[Sequence[str]]) -> None:
        super().fill([[text.replace("_", "\n").capitalize() for text in cells] for cells in rows])
