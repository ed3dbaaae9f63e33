"""The questions that creating a data set asks."""

import itertools
import os
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from app.widgets import button, choice, column, row
from cad_core.curation import tables
from cad_core.curation.dataset import DataSet
from cad_core.curation.recipe import SIZES_PX, WINDOW_PX, Recipe
from cad_core.curation.sources.source import Options
from cad_core.curation.words import parse_meanings

_METHODS = (
    ("Context: lesions in their surroundings", "context"),
    ("Paper: lesion crops padded with black", "paper"),
)
_SHARES = (Recipe().shares, (70, 15, 15), (56, 24, 20))


class CreateForm(QWidget):
    source_changed = Signal()
    recipe_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.source = QLineEdit(placeholderText="A folder of mammograms, or a table of them")
        self.open_studies = QCheckBox("The studies open in the reader")
        self.crops = QCheckBox("Use ready-made lesion crops")
        self.all_normal = QCheckBox("Images with no label are normal")
        self.meanings = QLineEdit(placeholderText="If in your own words: 0=normal, 1=malignant")
        self.method = choice(_METHODS, self.recipe_changed.emit)
        self.patch_size = choice(
            ((f"{n} px" + ": 30 mm windows, five classes" * (n == WINDOW_PX), n) for n in SIZES_PX),
            self.recipe_changed.emit,
        )
        self.spacing = QDoubleSpinBox(decimals=3, maximum=2, singleStep=0.05, suffix=" mm a pixel")
        self.spacing.setSpecialValueText("Each image's own")
        self.normals = QSpinBox(minimum=1, maximum=1000, suffix=" for each lesion patch")
        self.shares = choice(
            (("{}% training, {}% validation, {}% test".format(*each), each) for each in _SHARES),
            self.recipe_changed.emit,
        )
        self.folder = QLineEdit()
        self._elsewhere = button("Choose…", self._ask_for_place)
        self._recipe: Recipe | None = None

        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(10)
        browse = row(button("Folder…", self._ask_for_folder), button("Table…", self._ask_for_table))
        form.addRow("From", column(self.source, browse, self.open_studies, self.crops))
        form.addRow("Labels", column(self.meanings, self.all_normal))
        form.addRow("Recipe", self.method)
        form.addRow("Patch size", self.patch_size)
        form.addRow("Resolution", self.spacing)
        form.addRow("Normal patches", self.normals)
        form.addRow("Patients", self.shares)
        form.addRow("Save in", row(self.folder, self._elsewhere))
        for field in (self.source, self.meanings):
            field.textChanged.connect(self.source_changed)
        for box in (self.open_studies, self.crops, self.all_normal):
            box.toggled.connect(self.source_changed)
        self.open_studies.toggled.connect(self.source.setDisabled)
        for spinner in (self.spacing, self.normals):
            spinner.setKeyboardTracking(False)
            spinner.valueChanged.connect(self.recipe_changed)

    def begin(self, adding_to: DataSet | None, has_open_studies: bool) -> None:
        """A data set that is being added to keeps its recipe and its folder."""
        self._recipe = adding_to.recipe if adding_to else None
        shown = self._recipe or Recipe()
        self.method.setCurrentIndex(self.method.findData(shown.method))
        self.patch_size.setCurrentIndex(self.patch_size.findData(shown.size_px))
        self.shares.setCurrentIndex(_SHARES.index(shown.shares) if shown.shares in _SHARES else -1)
        self.spacing.setValue(shown.spacing_mm or 0)
        self.normals.setValue(shown.normals)
        self.folder.setText(str(adding_to.folder if adding_to else _unused_folder(Path.home())))
        fixed = self.method, self.patch_size, self.spacing, self.normals, self.shares
        for widget in (*fixed, self.folder, self._elsewhere):
            widget.setEnabled(not adding_to)
        self.source.clear()
        self.open_studies.setChecked(False)
        self.open_studies.setEnabled(has_open_studies)
        self.all_normal.setChecked(False)
        self.source.setFocus()

    def show_paths(self, is_shown: bool) -> None:
        mode = QLineEdit.EchoMode.Normal if is_shown else QLineEdit.EchoMode.Password
        for field in (self.source, self.folder):
            field.setEchoMode(mode)

    @property
    def recipe(self) -> Recipe:
        return self._recipe or Recipe(
            self.method.currentData(),
            self.patch_size.currentData(),
            self.spacing.value() or None,
            self.normals.value(),
            _SHARES[self.shares.currentIndex()],
        )

    @property
    def options(self) -> Options:
        meanings = parse_meanings(self.meanings.text())
        return Options(self.crops.isChecked(), meanings, self.all_normal.isChecked())

    def _ask_for_folder(self) -> None:
        self._take_source(QFileDialog.getExistingDirectory(self, "Folder of mammograms"))

    def _ask_for_table(self) -> None:
        kinds = f"Tables (*{' *'.join(tables.SUFFIXES)});;All files (*)"
        self._take_source(QFileDialog.getOpenFileName(self, "Table of mammograms", "", kinds)[0])

    def _take_source(self, path: str) -> None:
        if path:
            self.open_studies.setChecked(False)
            self.source.setText(path)

    def _ask_for_place(self) -> None:
        if parent := QFileDialog.getExistingDirectory(self, "Where to keep the data set"):
            self.folder.setText(str(_unused_folder(Path(parent))))


def typed_path(field: QLineEdit) -> Path | None:
    """Windows puts quotes around a copied path."""
    text = field.text().strip().strip('"')
    return Path(os.path.expanduser(text)) if text else None  # noqa: PTH111 (it never raises)


def _unused_folder(parent: Path) -> Path:
    folders = (parent / f"Data set {number}" for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())
