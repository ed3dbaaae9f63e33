"""One of the window's screens, with its own menus, toolbar and status bar.

Only the page in view answers to its keys, so pages may use the same ones.
"""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow

from app.activity import Activity
from app.commands import Actions, Command, Group
from app.help import Bindings, KeyList
from app.jobs import Jobs
from app.self_test.dialog import SelfTest
from app.widgets import label, pop_up


class Page(QMainWindow):
    jobs: Sequence[Jobs] = ()
    quick_jobs: Sequence[Jobs] = ()
    """Too brief to announce."""
    mouse: Sequence[tuple[str, str]] = ()
    """Gestures and what they do, for the key list."""
    _last_release: tuple[int, int] | None = None

    def furnish(self, groups: Sequence[Group]) -> None:
        """To be called once `jobs` is set."""
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.toolbar = self.addToolBar("Tools")
        self.toolbar.setMovable(False)
        keys = Group(
            "Help",
            (
                Command("keys", "Keys and mouse", "F1", self._list_keys),
                Command("self-test", "Self-test…", "", lambda: pop_up(SelfTest(self))),
            ),
        )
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
        for jobs in (*self.quick_jobs, *self.jobs):
            jobs.close()

    def event(self, event: QEvent) -> bool:
        """X11 sends a held key as a release and a press at one instant. On a busy machine Qt takes
        some of those for new presses, each of which would pass over something unseen."""
        if isinstance(event, QKeyEvent) and event.timestamp():
            stroke = event.key(), event.timestamp()
            if event.type() == QEvent.Type.KeyRelease:
                self._last_release = stroke
            elif (
                event.type() == QEvent.Type.ShortcutOverride
                and stroke == self._last_release
                and self.commands.runs_once(QKeySequence(event.keyCombination()))
            ):
                event.accept()
                return True
        return super().event(event)

    def _list_keys(self) -> None:
        pop_up(KeyList(self, self._bindings, self.mouse))
