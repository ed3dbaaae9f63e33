"""The key list, and the notice of what Mammoscope is for."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QDialog, QGridLayout, QHBoxLayout, QWidget

from app.commands import Group
from app.widgets import button, label
from cad_core import INTENDED_USE, __version__

_ROWS = 20


class KeyList(QDialog):
    def __init__(
        self, parent: QWidget, groups: Iterable[Group], mouse: Iterable[tuple[str, str]]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Mammoscope {__version__}: keys and mouse")
        keys = [(each.key, each.title) for group in groups for each in group.commands if each.key]
        grid = QGridLayout(self)
        grid.setContentsMargins(20, 16, 20, 16)
        grid.setHorizontalSpacing(18)
        for index, (key, title) in enumerate([*mouse, *keys]):
            column, row = divmod(index, _ROWS)
            grid.addWidget(label(key.replace("; ", " or "), "heading", wrap=False), row, 2 * column)
            grid.addWidget(label(title, wrap=False), row, 2 * column + 1)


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
