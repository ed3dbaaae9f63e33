"""A form over one of the settings' structs."""

from collections.abc import Collection, Mapping
from typing import Any, get_args, get_type_hints

from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QStyle,
    QWidget,
)

from app.forms.fields import Choice


class Form[S: Struct](QWidget):
    """`titles` gives each field's title and, after a bar, what an empty one means."""

    def __init__(self, value: S, titles: Mapping[str, str]) -> None:
        super().__init__()
        self.rows = QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.fields: dict[str, Any] = {}
        types = get_type_hints(type(value))
        for name, words in titles.items():
            title, _, placeholder = words.partition("|")
            self.fields[name] = field = _field(types[name], title, placeholder)
            if isinstance(field, QLineEdit) and name.endswith(("_file", "_folder")):
                _offer_browsing(field, title, name.endswith("_folder"))
            self.rows.addRow("" if isinstance(field, QCheckBox) else title, field)
        self.show_value(value)

    def show_value(self, value: S) -> None:
        self._shown = value
        for name, field in self.fields.items():
            part = getattr(value, name)
            if isinstance(field, QCheckBox):
                field.setChecked(part)
            elif isinstance(field, Choice):
                field.show_value(part)
            elif isinstance(field, QLineEdit):
                field.setText(", ".join(part) if isinstance(part, tuple) else part)
            else:
                field.setValue(part)

    def lock(self, locked: Collection[str], group: str = "") -> None:
        """Greys out the fields whose names, after `group`, are among the locked."""
        for name, field in self.fields.items():
            if group + name in locked:
                field.setEnabled(False)

    @property
    def value(self) -> S:
        return replace(self._shown, **{name: self._read(name) for name in self.fields})

    def _read(self, name: str) -> object:
        field = self.fields[name]
        if isinstance(field, QCheckBox):
            return field.isChecked()
        if isinstance(field, Choice):
            return field.value
        if not isinstance(field, QLineEdit):
            return field.value()
        if isinstance(getattr(self._shown, name), tuple):
            return tuple(filter(None, map(str.strip, field.text().split(","))))
        return field.text().strip()


def _offer_browsing(field: QLineEdit, title: str, is_folder: bool) -> None:
    def browse() -> None:
        if path := (
            QFileDialog.getExistingDirectory(field, title, field.text())
            if is_folder
            else QFileDialog.getOpenFileName(field, title, field.text())[0]
        ):
            field.setText(path)

    icon = field.style().standardIcon(QStyle.StandardPixmap.SP_DirOpenIcon)
    action = field.addAction(icon, QLineEdit.ActionPosition.TrailingPosition)
    action.setToolTip("Choose…")
    action.triggered.connect(browse)


def _field(kind: Any, title: str, placeholder: str) -> QWidget:
    if kind is bool:
        return QCheckBox(title)
    if kind is int:
        return QSpinBox(minimum=1, maximum=65535)
    if kind is float:
        return QDoubleSpinBox(minimum=0.1, maximum=100_000, decimals=1)
    if (choices := get_args(kind)) and isinstance(choices[0], str):
        return Choice(choices)
    return QLineEdit(placeholderText=placeholder)
