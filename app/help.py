"""The key list, and the notice of what Mammoscope is for."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QKeySequenceEdit,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from app.commands import Actions
from app.widgets import button, label, row_of, table
from cad_core import INTENDED_USE, __version__
from cad_core.curation.log import data_folder


class Bindings:
    """The keys that the user has chosen for one page's commands."""

    def __init__(self, actions: Actions, page: str) -> None:
        self.actions = actions
        self._stored = QSettings(str(data_folder() / "settings.ini"), QSettings.Format.IniFormat)
        self._stored.beginGroup(f"keys/{page}")
        actions.bind(self._chosen)

    def choose(self, command_id: str, key: str) -> None:
        for other, its_key in self._chosen.items():
            if its_key == key:
                self._stored.setValue(other, "")
        self._stored.setValue(command_id, key)
        self.actions.bind(self._chosen)

    def reset(self) -> None:
        self._stored.remove("")
        self.actions.bind({})

    @property
    def _chosen(self) -> dict[str, str]:
        return {each: str(self._stored.value(each)) for each in self._stored.childKeys()}


class KeyList(QDialog):
    def __init__(
        self, parent: QWidget, bindings: Bindings, mouse: Iterable[tuple[str, str]]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Mammoscope {__version__}: keys and mouse")
        self._bindings = bindings
        self._commands = [each for group in bindings.actions.groups for each in group.commands]
        self.table = table("Command", "Key")
        self.table.setStyleSheet("QTreeView::item { padding: 2px }")
        rows = [(each.title, "") for each in self._commands] + [pair[::-1] for pair in mouse]
        self.table.addTopLevelItems([QTreeWidgetItem(row) for row in rows])
        self.table.resizeColumnToContents(0)
        self.new_key = QKeySequenceEdit(maximumSequenceLength=1)
        self.table.itemClicked.connect(lambda: self.new_key.setFocus())
        self.new_key.editingFinished.connect(self._rebind)
        self._notice = label("To change a key, click its command and press the new one.", "quiet")
        column = QVBoxLayout(self)
        column.addWidget(self.table)
        column.addWidget(self._notice)
        column.addLayout(row_of(self.new_key, button("Restore all keys", self._reset)))
        self.resize(540, min(900, parent.height() - 60))
        self._list()

    def _rebind(self) -> None:
        key, row = self.new_key.keySequence().toString(), self.table.currentIndex().row()
        self.new_key.clear()
        if key and 0 <= row < len(self._commands):
            command, keys = self._commands[row], self._bindings.actions.keys
            had = [
                c.title for c in self._commands if key in keys(c.id).split("; ") and c != command
            ]
            self._bindings.choose(command.id, key)
            self._notice.setText(
                f"{key}: {command.title}" + (f", no longer {had[0]}" if had else "")
            )
            self._list()
            self.table.setFocus()

    def _reset(self) -> None:
        self._bindings.reset()
        self._list()

    def _list(self) -> None:
        for row, command in enumerate(self._commands):
            if item := self.table.topLevelItem(row):
                item.setText(1, self._bindings.actions.keys(command.id).replace("; ", " or "))


class IntendedUse(QWidget):
    """Shown from the first start until it is acknowledged."""

    _SETTING = "intended_use_seen"

    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        self._settings = settings
        self.acknowledge = button("Understood", self._dismiss)
        row = QHBoxLayout(self)
        row.setContentsMargins(14, 6, 8, 6)
        row.addWidget(label(INTENDED_USE, "caution"), 1)
        row.addWidget(self.acknowledge)
        if settings.value(self._SETTING, False, bool):
            self.hide()

    def _dismiss(self) -> None:
        self._settings.setValue(self._SETTING, True)
        self.hide()
