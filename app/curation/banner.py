"""Below the views: what has just happened, and what the data set needs."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from app import theme
from app.curation.workspace import Workspace
from app.widgets import button, label, row
from cad_core.curation.words import counted

_SHOWN = 3


class Banner(QWidget):
    def __init__(self, workspace: Workspace, ask_to_relink: Callable[[], None]) -> None:
        super().__init__()
        self._workspace = workspace
        self.text = label()
        self.resume = button("Resume building", workspace.build)
        self.relink = button("Relink…", ask_to_relink)
        self.dismiss = button("Dismiss", self._dismiss)
        self._is_dismissed = False
        buttons = self.resume, self.relink, self.dismiss
        self.setLayout(row(self.text, *buttons, grows=self.text, margin=8))
        workspace.opened.connect(self._heed)
        workspace.built.connect(self._heed)

    def refresh(self) -> None:
        workspace = self._workspace
        lines, colour = workspace.messages[:_SHOWN], theme.TEXT
        if more := len(workspace.messages[_SHOWN:]):
            lines.append(f"And {more:,} more.")
        if workspace.has_failed and not workspace.is_named:
            lines = [workspace.telling(lines[0])]
        warnings = workspace.sources.worded(workspace.is_named)
        is_advising = not (self._is_dismissed or workspace.working.busy)
        if is_advising and (workspace.uncut or warnings):
            uncut = [f"{counted(workspace.uncut, 'image')} still to be cut."] * bool(
                workspace.uncut
            )
            lines, colour = [*lines, *uncut, *warnings], theme.CAUTION
        if (text := "\n".join(lines)) != self.text.text():
            self.text.setText(text)
            self.text.setStyleSheet(f"color: {theme.FAULT if workspace.has_failed else colour}")
        self.resume.setVisible(is_advising and bool(workspace.uncut))
        self.relink.setVisible(is_advising and bool(workspace.sources.missing))
        self.setVisible(bool(lines))

    def _heed(self) -> None:
        self._is_dismissed = False

    def _dismiss(self) -> None:
        self._is_dismissed = bool(self._workspace.uncut or self._workspace.sources.warnings)
        self._workspace.tell()
