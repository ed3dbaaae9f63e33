"""One image on the screen, and the mouse on it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from app import theme
from app.reading import captions
from app.reading.arrangement import Arrangement, Slot
from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.image_menu import image_menu
from app.reading.marks import marks
from app.reading.overlays import Overlays
from app.reading.picture import Picture
from cad_core.curation.verdicts import Reason
from cad_core.imaging.geometry import Box
from cad_core.patches.mask import BreastMask

_LONG_DRAG_PX = 500
_WHEEL_ZOOM = 1.25
_WHEEL_NOTCH = 120


@dataclass
class _Drag:
    start: QPointF
    last: QPointF
    has_moved: bool = False


class Viewport(QWidget):
    def __init__(self, exam: Exam, parent: QWidget) -> None:
        super().__init__(parent)
        self._exam = exam
        self.slot = Slot("", None)
        self.trial_mask: BreastMask | None = None
        """Shown in place of the film's own while its threshold is being dragged."""
        self._picture = Picture()
        self._drag: _Drag | None = None
        self._pointer: QPointF | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)

    @property
    def film(self) -> Film | None:
        return self._exam.films.get(self.slot.image.path) if self.slot.image else None

    def hold(self, slot: Slot) -> None:
        self.slot = slot
        if self.film is None:
            self._picture = Picture()
        display = self._exam.display
        pointing = display.grid or display.ruler
        self.setCursor(Qt.CursorShape.CrossCursor if pointing else Qt.CursorShape.ArrowCursor)
        self.update()

    def to_viewport(self, film: Film) -> QTransform:
        """From stored pixels."""
        return QTransform(*self._exam.camera.to_viewport(film).T.ravel())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if film := self.film:
                self._paint_film(painter, film)
            else:
                self._paint_absence(painter)

    def _paint_film(self, painter: QPainter, film: Film) -> None:
        exam, ratio = self._exam, self.devicePixelRatioF()
        to_device = np.diag([ratio, ratio, 1]) @ exam.camera.to_viewport(film)
        screen = Box(0, 0, self.width() * ratio, self.height() * ratio)
        self._picture.paint(painter, film, to_device, screen, exam.display.windowing)
        hovered_px = self._tile_at(film, self._pointer) if self._pointer is not None else None
        Overlays(painter, film, self.to_viewport(film)).draw(
            exam.display,
            self.trial_mask or film.mask,
            [mark for mark in marks(exam) if mark.film is film],
            hovered_px,
        )
        margin, right = captions.MARGIN_PX, not film.hung.wall_on_right
        x = self.width() - margin if right else margin
        lines = captions.identity_lines(exam, self.slot, film)
        if film is exam.active and len(exam.arrangement.shown) > 1:
            painter.fillRect(0, 0, self.width(), 2, QColor(theme.SELECTED).lighter(150))
        captions.draw_block(painter, lines, QPointF(x, margin), right)
        lines = captions.technical_lines(exam, film, np.abs(to_device[:2, :2]).max())
        captions.draw_block(painter, lines, QPointF(x, self.height() - margin), right, bottom=True)
        if hovered_px and self._pointer is not None:
            lines = captions.tile_lines(exam, film, hovered_px)
            captions.draw_block(painter, lines, self._pointer + QPointF(22, 22), backed=True)

    def _paint_absence(self, painter: QPainter) -> None:
        text, colour = f"No {self.slot.title} in this study", theme.QUIET
        if image := self.slot.image:
            text = self._exam.unopened.get(image.path, f"Opening {self.slot.title}…")
            colour = theme.CAUTION if image.path in self._exam.unopened else theme.QUIET
        painter.setPen(QColor(colour))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.rect().adjusted(16, 0, -16, 0), flags, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._drag = _Drag(event.position(), event.position())
        if self.slot.image:
            self._exam.choose(self.slot.image)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._exam.display.grid or event.button() != Qt.MouseButton.LeftButton:
            self.mousePressEvent(event)
        elif self.slot.image:
            self._exam.arrange(Arrangement.toggle_single)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at, drag, film, exam = event.position(), self._drag, self.film, self._exam
        if not (drag and film and event.buttons()):
            self._pointer = at
            if exam.display.grid:
                self.update()
            return
        drag.has_moved |= (at - drag.start).manhattanLength() > QApplication.startDragDistance() / 2
        if not drag.has_moved:
            return
        step, drag.last, self._pointer = at - drag.last, at, None
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if shift or event.buttons() & Qt.MouseButton.RightButton:
            step /= _LONG_DRAG_PX
            exam.show(windowing=exam.display.windowing.dragged(step.x(), step.y()))
            return
        if exam.display.ruler and event.buttons() & Qt.MouseButton.LeftButton:
            film.ruler_px = self._stored(film, drag.start), self._stored(film, at)
        else:
            exam.camera.pan(film, step.x(), step.y())
        exam.moved.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag, film = self._drag, None, self.film
        if not drag or drag.has_moved or not film:
            return
        box_px = self._tile_at(film, drag.start)
        if event.button() == Qt.MouseButton.RightButton:
            menu = image_menu(self, self._exam, film, self._stored(film, drag.start), box_px)
            menu.popup(event.globalPosition().toPoint())
        elif event.button() == Qt.MouseButton.LeftButton and box_px:
            self._exam.flag(film, box_px, None if box_px in film.flags else Reason.UNSTATED)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if film := self.film:
            factor, at = _WHEEL_ZOOM ** (event.angleDelta().y() / _WHEEL_NOTCH), event.position()
            self._exam.camera.zoom_by(film, factor, (at.x(), at.y()))
            self._exam.moved.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def _stored(self, film: Film, at: QPointF) -> tuple[float, float]:
        point = self.to_viewport(film).inverted()[0].map(at)
        return point.x(), point.y()

    def _tile_at(self, film: Film, at: QPointF) -> Box | None:
        if not self._exam.display.grid:
            return None
        size_px, (x, y) = self._exam.display.grid_px, self._stored(film, at)
        box_px = Box(int(x // size_px) * size_px, int(y // size_px) * size_px, size_px, size_px)
        drawn = [*film.flags, *(tile.box_px for tile in film.tiles.get(size_px, []))]
        return box_px if box_px in drawn and film.box_px.contains(x, y) else None
