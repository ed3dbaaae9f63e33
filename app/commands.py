"""Commands are declared once, as data; menus, toolbar, keys and the key list come from that."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar


@dataclass(frozen=True)
class Command:
    id: str
    title: str
    key: str
    run: Callable[[], object]
    enabled: Callable[[], bool] = lambda: True
    checked: Callable[[], bool] | None = None
    button: str = ""
    """Its short name on the toolbar, if it is there."""
    repeats: bool = False
    """Whether holding its key runs it again and again."""


@dataclass(frozen=True)
class Group:
    menu: str
    commands: tuple[Command, ...]


class Actions:
    """The Qt side of a window's commands."""

    def __init__(self, window: QMainWindow, toolbar: QToolBar, groups: Iterable[Group]) -> None:
        self.groups = tuple(groups)
        self.menus: dict[str, QMenu] = {}
        self._actions: dict[str, tuple[Command, QAction]] = {}
        for group in self.groups:
            if group.menu in self.menus:
                self.menus[group.menu].addSeparator()
            else:
                self.menus[group.menu] = window.menuBar().addMenu(f"&{group.menu}")
            if toolbar.actions() and any(command.button for command in group.commands):
                toolbar.addSeparator()
            for command in group.commands:
                action = self._add(command, window)
                self.menus[group.menu].addAction(action)
                if command.button:
                    toolbar.addAction(action)
        self.bind({})
        self.refresh()

    def __getitem__(self, command_id: str) -> QAction:
        return self._actions[command_id][1]

    def keys(self, command_id: str) -> str:
        """As they are bound now."""
        return QKeySequence.listToString(self[command_id].shortcuts())

    def runs_once(self, key: QKeySequence) -> bool:
        """Whether the key is that of a command which a held key must not repeat."""
        return any(
            key in action.shortcuts() and not command.repeats
            for command, action in self._actions.values()
        )

    def bind(self, keys: Mapping[str, str]) -> None:
        """Gives commands other keys than their own, which they take from any that had them."""
        taken = [each for key in keys.values() for each in QKeySequence.listFromString(key)]
        for command, action in self._actions.values():
            own = QKeySequence.listFromString(keys.get(command.id, command.key))
            action.setShortcuts([each for each in own if command.id in keys or each not in taken])
            key = self.keys(command.id)
            action.setToolTip(f"{command.title} ({key})" if key else command.title)

    def refresh(self) -> None:
        for command, action in self._actions.values():
            action.setEnabled(command.enabled())
            if command.checked:
                action.setChecked(command.checked())

    def _add(self, command: Command, window: QMainWindow) -> QAction:
        def run() -> None:
            command.run()
            self.refresh()

        action = QAction(command.title, window, checkable=command.checked is not None)
        action.setAutoRepeat(command.repeats)
        action.setIconText(command.button)
        action.triggered.connect(run)
        self._actions[command.id] = command, action
        return action
