"""A film's pixels on a viewport, one to each of the screen's own."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QRegion

from app.widgets import to_image
from cad_core.imaging.geometry import Box
from cad_core.imaging.pyramid import Quality, Screenful

if TYPE_CHECKING:
    from app.reading.camera import Camera
    from app.reading.display import Display
    from app.reading.film import Film

_SPARE_PX = 80
"""A pan's draft reaches this far past each edge, so that the next few steps only slide it."""


class Picture:
    """Resamples only when the view moves, and makes a table only when the window changes."""

    def __init__(self) -> None:
        self._scaled: object = None
        self._origin = self._slide = QPointF()
        self._is_draft, self._spare_px = False, 0
        self._windowed: object = None
        self._screenful: Screenful | None = None
        self._table = np.empty(0, np.uint8)
        self._image: QImage | None = None

    def prepare(
        self,
        film: Film,
        to_device: np.ndarray,
        screen: Box,
        display: Display,
        is_draft: bool = False,
    ) -> None:
        windowing, local_contrast = display.windowing, display.local_contrast
        scaled = film.pyramid, to_device[:2, :2].tobytes(), screen, local_contrast
        origin = QPointF(*to_device[:2, 2])
        self._slide = slide = origin - self._origin
        has_left = max(abs(slide.x()), abs(slide.y())) > self._spare_px
        if self._scaled != scaled or has_left or (self._is_draft and not is_draft):
            quality = Quality.PANNING if self._scaled == scaled else Quality.ZOOMING
            quality = quality if is_draft else Quality.FULL
            self._spare_px = spare = _SPARE_PX if quality is Quality.PANNING else 0
            self._scaled, self._origin, self._slide = scaled, origin, QPointF()
            self._is_draft, self._image = is_draft, None
            x, y, width, height = screen
            wider = Box(x - spare, y - spare, width + 2 * spare, height + 2 * spare)
            orientation = film.hung.orientation
            self._screenful = film.pyramid.screenful(to_device, orientation, wider, quality)
        if self._windowed != (windowed := (film.pyramid, windowing)):
            self._windowed, self._image = windowed, None
            self._table = film.mammogram.grey_scale.table(windowing.window(film), windowing.invert)
        if self._screenful and self._image is None:
            self._image = to_image(self._screenful.grey(self._table, local_contrast))

    def paint(self, painter: QPainter) -> None:
        """As last prepared, with black all around it."""
        if not (self._screenful and self._image):
            _blacken_around(painter, QRect())
            return
        ratio = painter.device().devicePixelRatioF()
        self._image.setDevicePixelRatio(ratio)
        corner = (QPointF(self._screenful.left, self._screenful.top) + self._slide) / ratio
        place = QRectF(corner, self._image.deviceIndependentSize())
        _blacken_around(painter, place.toAlignedRect().adjusted(2, 2, -2, -2))
        painter.drawImage(corner, self._image)


def prepared(
    films: Iterable[Film], camera: Camera, ratio: float, display: Display
) -> dict[Film, Picture]:
    """For a worker, with a camera of its own. `hand_out` then gives them to the films."""
    pictures = {film: Picture() for film in films}
    for film, picture in pictures.items():
        picture.prepare(film, *camera.view(film, ratio), display)
    return pictures


def hand_out(pictures: dict[Film, Picture]) -> None:
    for film, picture in pictures.items():
        film.picture = picture


def _blacken_around(painter: QPainter, covered: QRect) -> None:
    """To blacken what is then covered would take a tenth of a frame's time."""
    around = QRegion(painter.window()).subtracted(QRegion(covered))
    for rect in around:  # type: ignore[attr-defined]  # the stubs omit that it is a sequence
        painter.fillRect(rect, Qt.GlobalColor.black)
