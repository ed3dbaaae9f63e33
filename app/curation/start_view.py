"""What the curation screen says before a data set is open."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from app.curation.workspace import Workspace
from app.widgets import STRETCH, button, column, label, row


class StartView(QWidget):
    def __init__(
        self, workspace: Workspace, create: Callable[[], None], ask_to_open: Callable[[], None]
    ) -> None:
        super().__init__()
        self.new = button("New data set…", create, "primary")
        buttons = [self.new, button("Open a data set or package…", ask_to_open)]
        self._workspace, self._last = workspace, workspace.last_folder
        if last := self._last:
            self.resume = button("", lambda: workspace.open(last))
            buttons.append(self.resume)
        lines = (
            label("Curate a data set", "title"),
            label("Cut mammograms into patches, exclude the bad ones, and export for training."),
            label("Two readers can each judge blind, here or on another workstation.", "quiet"),
        )
        for line in lines:
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = row(STRETCH, *buttons, STRETCH, margin=8)
        self.setLayout(column(STRETCH, *lines[:2], middle, lines[2], STRETCH, spacing=14))

    def refresh(self) -> None:
        if self._last:
            name = self._last.name if self._workspace.is_named else "the last data set"
            self.resume.setText(f"Continue {name.replace('&', '&&')}")
