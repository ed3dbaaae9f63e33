"""The data set to train or measure on: the one last opened in Curate, unless another is chosen."""

from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from app.curation.recent import recent_data_sets, remember_data_set
from app.forms.fields import Choice
from app.widgets import button, row
from app.workstation.preferences import Preferences
from cad_core.curation.dataset import DataSet
from cad_core.errors import MammoscopeError


class DataSets(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, settings: QSettings, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self._settings, self._preferences = settings, preferences
        self.recent: list[Path] = []
        self.chosen: Path | None = None

    def reread(self) -> None:
        before, self.recent = self.recent, recent_data_sets(self._settings)
        if self.recent[:1] != before[:1] or self.chosen not in self.recent:
            self.chosen = next(iter(self.recent), None)
        self.changed.emit()

    def choose(self, folder: Path) -> None:
        self.chosen = folder
        self.changed.emit()

    def take(self, folder: Path) -> None:
        try:
            dataset = DataSet(folder)
            dataset.refuse_package()
        except MammoscopeError as error:
            self.failed.emit(error)
            return
        remember_data_set(self._settings, dataset.folder)
        self.chosen = dataset.folder
        self.reread()

    def name(self, folder: Path) -> str:
        if self._preferences.now.teaching:
            return (
                f"Data set {self.recent.index(folder) + 1}"
                if folder in self.recent
                else "a data set"
            )
        has_namesake = any(each.name == folder.name and each != folder for each in self.recent)
        return f"{folder.name} in {folder.parent.name}" if has_namesake else folder.name


class DataSetField(QWidget):
    def __init__(self, data_sets: DataSets) -> None:
        super().__init__()
        self._data_sets, self.choice = data_sets, Choice(())
        self.choice.chosen.connect(lambda folder: data_sets.choose(Path(folder)))
        self.other = button("Other…", self._ask)
        self.setLayout(row(self.choice, self.other, grows=self.choice))

    def refresh(self) -> None:
        sets = self._data_sets
        names = {str(each): sets.name(each) for each in sets.recent}
        self.choice.offer(names, None if names else "None yet")
        self.choice.setEnabled(bool(names))
        self.choice.show_value(str(sets.chosen))

    def _ask(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A data set's folder"):
            self._data_sets.take(Path(folder))
