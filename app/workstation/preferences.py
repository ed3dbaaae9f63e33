"""The settings, saved at each change."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from cad_core.errors import MammoscopeError
from cad_core.workstation.policy import read_policy
from cad_core.workstation.settings import load_settings, save_settings


class Preferences(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, home: Path, parent: QObject) -> None:
        super().__init__(parent)
        self.home = home
        self.now = load_settings(home)
        self.locked = read_policy().locked
        """What IT has fixed for this machine, by name."""

    @property
    def uses_scores(self) -> bool:
        """Whether the worklist shows the models' scores or is sorted by them."""
        return self.now.shows_scores or self.now.order == "Model score"

    def change(self, **fields: Any) -> None:
        """Only these fields are written, so two windows do not undo each other's settings."""
        if (wanted := replace(self.now, **fields)) == self.now:
            return
        self.now = wanted
        try:
            save_settings(self.home, replace(load_settings(self.home), **fields))
        except MammoscopeError as error:
            self.failed.emit(error)
        self.changed.emit()
