"""One of the window's screens, with its own menus, toolbar and status bar.

Only the page in view answers to its keys, so pages may use the same ones.
"""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMainWindow

from app.activity import Activity
from app.commands import Actions, Command, Group
from app.help import Bindings, KeyList
from app.jobs import Jobs
from app.widgets import label, pop_up


class Page(QMainWindow):
    jobs: Sequence[Jobs] = ()
    mouse: Sequence[tuple[str, str]] = ()
    """Gestures and what they do, for the key list."""

    def furnish(self, groups: Sequence[Group]) -> None:
        """To be called once `jobs` is set."""
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.toolbar = self.addToolBar("Tools")
        self.toolbar.setMovable(False)
        keys = Group("Help", (Command("keys", "Keys and mouse", "F1", self._list_keys),))
        self.commands = Actions(self, self.toolbar, (*groups, keys))
        self._bindings = Bindings(self.commands, type(self).__name__)
        self._hint = label(role="quiet", wrap=False)
        self._hint.setMinimumWidth(1)
        self._hint.setIndent(8)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addWidget(self._hint, 1)
        self.statusBar().addPermanentWidget(Activity(self.jobs, self.cancel))
        for jobs in self.jobs:
            jobs.changed.connect(self.refresh)
        self.refresh()

    @property
    def hint(self) -> str:
        """What the status bar says."""
        return "F1 lists the keys"

    def refresh(self) -> None:
        self.commands.refresh()
        self._hint.setText(self.hint)

    def cancel(self) -> None:
        for jobs in self.jobs:
            jobs.cancel_all()

    def shut_down(self) -> None:
        for jobs in self.jobs:
            jobs.close()

    def _list_keys(self) -> None:
        pop_up(KeyList(self, self._bindings, self.mouse))
