"""A film's pixels on a viewport, one to each of the screen's own."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage, QPainter

from app.reading.display import Windowing
from app.reading.film import Film
from app.widgets import to_image
from cad_core.imaging.geometry import Box
from cad_core.imaging.pyramid import Screenful


class Picture:
    """Resamples only when the view moves, and makes a table only when the window changes."""

    def __init__(self) -> None:
        self._placed: object = None
        self._is_draft = False
        self._windowed: object = None
        self._screenful: Screenful | None = None
        self._table = np.empty(0, np.uint8)
        self._image: QImage | None = None

    def paint(
        self,
        painter: QPainter,
        film: Film,
        to_device: np.ndarray,
        screen: Box,
        windowing: Windowing,
        local_contrast: bool,
        is_draft: bool = False,
    ) -> None:
        placed = film.pyramid, to_device.tobytes(), screen, local_contrast
        if self._placed != placed or (self._is_draft and not is_draft):
            self._placed, self._is_draft, self._image = placed, is_draft, None
            orientation = film.hung.orientation
            self._screenful = film.pyramid.screenful(to_device, orientation, screen, is_draft)
        if self._windowed != (windowed := (film.pyramid, windowing)):
            self._windowed, self._image = windowed, None
            self._table = film.mammogram.grey_scale.table(windowing.window(film), windowing.invert)
        if self._screenful is None:
            return
        ratio = painter.device().devicePixelRatioF()
        if self._image is None:
            self._image = to_image(self._screenful.grey(self._table, local_contrast))
            self._image.setDevicePixelRatio(ratio)
        painter.drawImage(QPointF(self._screenful.left, self._screenful.top) / ratio, self._image)
