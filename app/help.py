"""The key list, and the notice of what Mammoscope is for."""

from collections.abc import Iterable

from PySide6.QtCore import QSettings
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QDialog,
    QKeySequenceEdit,
    QLineEdit,
    QTreeWidgetItem,
    QWidget,
)

from app import theme
from app.commands import Actions, Command
from app.widgets import button, column, label, letters_px, row, table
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
        self._rows: dict[Command, QTreeWidgetItem] = {}
        self.table = table("Command", "Key")
        self.table.setHeaderHidden(True)
        self.table.setItemsExpandable(False)
        self.table.setStyleSheet("QTreeView::item { padding: 2px }")
        self._sections: dict[str, QTreeWidgetItem] = {}
        for gesture, effect in mouse:
            QTreeWidgetItem(self._section("Mouse"), [effect, gesture])
        for group in bindings.actions.groups:
            for command in group.commands:
                self._rows[command] = QTreeWidgetItem(self._section(group.menu), [command.title])
        self.table.expandAll()
        self.table.resizeColumnToContents(0)
        self.search = QLineEdit(placeholderText="Find a command or a key", clearButtonEnabled=True)
        self.search.textChanged.connect(self._find)
        self.new_key = QKeySequenceEdit(maximumSequenceLength=1)
        self.table.itemClicked.connect(lambda: self.new_key.setFocus())
        self.new_key.editingFinished.connect(self._rebind)
        self._notice = label("To change a key, click its command and press the new one.", "quiet")
        reset, close = button("Restore all keys", self._reset), button("Close", self.reject)
        foot = row(self.new_key, reset, close)
        self.setLayout(column(self.search, self.table, self._notice, foot, margin=12))
        self.resize(letters_px(self, 74), round(0.9 * parent.height()))
        self._list()

    def _section(self, title: str) -> QTreeWidgetItem:
        if title not in self._sections:
            self._sections[title] = heading = QTreeWidgetItem(self.table, [title])
            heading.setForeground(0, QColor(theme.ACCENT))
        return self._sections[title]

    def _find(self, text: str) -> None:
        for heading in self._sections.values():
            rows = list(filter(None, map(heading.child, range(heading.childCount()))))
            for each in rows:
                words = f"{each.text(0)} {each.text(1)}".casefold()
                each.setHidden(not all(word in words for word in text.casefold().split()))
            heading.setHidden(all(each.isHidden() for each in rows))

    def _rebind(self) -> None:
        key, keys = self.new_key.keySequence().toString(), self._bindings.actions.keys
        self.new_key.clear()
        command = next((each for each, item in self._rows.items() if item.isSelected()), None)
        if key and command:
            had = [c.title for c in self._rows if key in keys(c.id).split("; ") and c != command]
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
        for command, item in self._rows.items():
            item.setText(1, self._bindings.actions.keys(command.id).replace("; ", " or "))


class IntendedUse(QWidget):
    """Shown from the first start until it is acknowledged."""

    _SETTING = "intended_use_seen"

    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        self._settings = settings
        self.acknowledge = button("Understood", self._dismiss)
        words = label(INTENDED_USE, "caution")
        self.setLayout(row(words, self.acknowledge, grows=words, margin=(14, 6, 8, 6), spacing=6))
        if settings.value(self._SETTING, False, bool):
            self.hide()

    def _dismiss(self) -> None:
        self._settings.setValue(self._SETTING, True)
        self.hide()
