"""The few settings of a new run, in plain words."""

from typing import cast

from msgspec.structs import replace
from PySide6.QtCore import QSettings, Signal
from PySide6.QtWidgets import QFileDialog, QFormLayout, QWidget

from app.forms.fields import Choice
from app.widgets import check_box
from cad_core.learning.catalogue import (
    ARCHITECTURES,
    DEFAULT_CLASSIFIER,
    PRESETS,
    TASKS,
    Settings,
    Task,
    defaults,
)

_WEIGHTS_SETTING = "training/weights"
_MINUTES = 2, 4, 8, 15, 30, 60, 120
_DOWNLOAD, _FOLDER, _SCRATCH = "download", "folder", "scratch"
_STARTS = {
    _DOWNLOAD: "ImageNet weights, downloaded once",
    _FOLDER: "ImageNet weights in a folder…",
    _SCRATCH: "Scratch, which needs far more patches",
}


class SettingsForm(QWidget):
    changed = Signal()

    def __init__(self, stored: QSettings) -> None:
        super().__init__()
        self._stored = stored
        self.model = Choice({n: a.title for n, a in ARCHITECTURES.items() if not a.is_detector})
        self.model.show_value(DEFAULT_CLASSIFIER)
        self.preset, self.start = Choice(()), Choice(_STARTS)
        tasks = {str(task): words.capitalize() for task, words in TASKS.items()}
        self.task = Choice(tasks, "As much as the labels allow")
        self.minutes = Choice({str(each): f"{each} minutes" for each in _MINUTES}, "None")
        self.clahe = check_box("Equalise local contrast (CLAHE)", False)
        self._rows = rows = QFormLayout(self)
        rows.setContentsMargins(0, 0, 0, 0)
        rows.setVerticalSpacing(10)
        rows.addRow("Model", self.model)
        rows.addRow("Recipe", self.preset)
        rows.addRow("Tell apart", self.task)
        rows.addRow("Time limit", self.minutes)
        rows.addRow("Start from", self.start)
        rows.addRow("", self.clahe)
        self.model.chosen.connect(self._offer_presets)
        self.preset.chosen.connect(self._show_preset)
        self.start.chosen.connect(self._choose_start)
        for signal in (self.task.chosen, self.minutes.chosen, self.clahe.toggled):
            signal.connect(self.changed)
        self.start.show_value(_FOLDER if self._weights_folder else _DOWNLOAD)
        self._offer_presets()

    @property
    def settings(self) -> Settings:
        parts = ARCHITECTURES[self.model.value].pretrained
        return replace(
            self._base,
            task=cast(Task | None, self.task.value or None),
            minutes=float(self.minutes.value) if self.minutes.value else None,
            clahe=self.clahe.isChecked(),
            from_scratch=parts if self.start.value == _SCRATCH else (),
        )

    @property
    def weights(self) -> str | None:
        return self._weights_folder if self.start.value == _FOLDER else None

    def ask_for_weights(self) -> str | None:
        """The folder serves later runs too."""
        folder = QFileDialog.getExistingDirectory(self, "The folder of ImageNet weights")
        if folder:
            self._stored.setValue(_WEIGHTS_SETTING, folder)
        self.start.show_value(_FOLDER if self._weights_folder else _DOWNLOAD)
        self.changed.emit()
        return folder or None

    @property
    def _weights_folder(self) -> str:
        return str(self._stored.value(_WEIGHTS_SETTING, ""))

    @property
    def _base(self) -> Settings:
        return PRESETS.get(self.preset.value) or defaults(self.model.value)

    def _choose_start(self, start: str) -> None:
        if start == _FOLDER:
            self.ask_for_weights()
            return
        if start == _DOWNLOAD:
            self._stored.remove(_WEIGHTS_SETTING)
        self.changed.emit()

    def _offer_presets(self) -> None:
        model = self.model.value
        own = {name: _title(each) for name, each in PRESETS.items() if each.architecture == model}
        self.preset.offer(own, "Quick, for a small data set")
        self._rows.setRowVisible(self.start, bool(ARCHITECTURES[model].pretrained))
        self._show_preset()

    def _show_preset(self) -> None:
        base = self._base
        self.task.show_value(base.task or "")
        self.task.setEnabled(not base.task)
        self.minutes.show_value(f"{base.minutes:g}" if base.minutes else "")
        self.changed.emit()


def _title(preset: Settings) -> str:
    classes = {"binary": "two", "three-class": "three", "five-class": "five"}[str(preset.task)]
    return f"The paper's: {classes} classes, {preset.size_px} px{', balanced' * preset.balance}"
