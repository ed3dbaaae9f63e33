"""Small widgets and pictures that every screen makes in the same way."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLabel, QPushButton, QToolButton, QTreeWidget


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    """Always plain text: Qt would otherwise take a name such as `<b>` for markup."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", role)
    made.clicked.connect(lambda: on_click())
    return made


def tool_button(text: str, on_click: Callable[[], object]) -> QToolButton:
    made = QToolButton()
    made.setText(text)
    made.clicked.connect(lambda: on_click())
    return made


def table(*headings: str) -> QTreeWidget:
    made = QTreeWidget()
    made.setRootIsDecorated(False)
    made.setUniformRowHeights(True)
    made.setHeaderLabels(headings)
    made.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return made


def to_image(picture: np.ndarray) -> QImage:
    """Grey or RGBA. The image shares the array's memory and keeps it alive."""
    picture = np.ascontiguousarray(picture)
    form = QImage.Format.Format_Grayscale8 if picture.ndim == 2 else QImage.Format.Format_RGBA8888
    return QImage(picture.data, picture.shape[1], picture.shape[0], picture.strides[0], form)
