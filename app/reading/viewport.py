"""One image on the screen, and the mouse on it."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from app import theme
from app.reading import captions
from app.reading.arrangement import Arrangement, Slot
from app.reading.coverage_map import draw_coverage
from app.reading.display import Tool
from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.image_menu import image_menu
from app.reading.lettering import MARGIN_PX, draw_block
from app.reading.marks import Mark, marks
from app.reading.measuring import Measurements
from app.reading.models.heat import heat_source
from app.reading.overlays import Overlays
from app.reading.picture import Picture
from app.reading.player import Player
from app.reading.report.marking import select_at
from app.reading.strokes import Stroke, begin_stroke
from app.widgets import WHEEL_NOTCH, wheel_zoom
from cad_core.curation.verdicts import Reason
from cad_core.imaging.geometry import Box
from cad_core.patches.mask import BreastMask

_LENS_PX, _LENS_POWER = 300, 2


@dataclass
class _Drag:
    start: QPointF
    last: QPointF
    film: Film | None
    """That it began on. A key may hang another here before the button is let go."""
    has_moved: bool = False
    stroke: Stroke | None = None


class Viewport(QWidget):
    def __init__(
        self, exam: Exam, player: Player, measurements: Measurements, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._exam, self._player, self._measurements = exam, player, measurements
        self.slot, self._is_singled_out = Slot("", None), False
        self.trial_mask: BreastMask | None = None
        """Shown in place of the film's own while its threshold is being dragged."""
        self._lens = Picture()
        self._drag: _Drag | None = None
        self._pointer: QPointF | None = None
        self._wheel_turn = 0
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMouseTracking(True)

    @property
    def film(self) -> Film | None:
        return self._exam.films.get(self.slot.image.path) if self.slot.image else None

    @property
    def marks(self) -> list[Mark]:
        film, sweeps = self.film, self._exam.sweeps_in(self.slot)
        return [m for m in marks(self._exam) if m.film is film and m.proposal.sweep in sweeps]

    def hold(self, slot: Slot, is_singled_out: bool) -> None:
        """The active image is singled out, if it is one of several."""
        self.slot, self._is_singled_out = slot, is_singled_out
        if self.film is None:
            self._lens = Picture()
        display = self._exam.display
        pointing = display.grid or display.tool is not Tool.PAN
        self.setCursor(Qt.CursorShape.CrossCursor if pointing else Qt.CursorShape.ArrowCursor)
        self.update()

    def to_viewport(self, film: Film) -> QTransform:
        """From stored pixels."""
        return QTransform(*self._exam.camera.to_viewport(film).T.ravel())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if film := self.film:
                self._paint_film(painter, film)
            else:
                self._paint_absence(painter)
        self._exam.arrivals.note_painted(self.devicePixelRatioF())

    def _paint_film(self, painter: QPainter, film: Film) -> None:
        exam, ratio = self._exam, self.devicePixelRatioF()
        to_device, screen = exam.camera.view(film, ratio)
        least_zoom, zoom = sorted(np.abs(to_device[:2, :2]).max(0).tolist())
        film.picture.prepare(film, to_device, screen, exam.display, exam.is_gliding)
        film.picture.paint(painter)
        hovered_px = self._tile_at(film, self._pointer) if self._pointer is not None else None
        overlays = Overlays(painter, film, self.to_viewport(film))
        heat = heat_source(exam, film, exam.sweeps_in(self.slot))
        overlays.draw(exam.display, self.trial_mask or film.mask, heat.maps, self.marks, hovered_px)
        self._paint_findings(overlays, film)
        margin, right = MARGIN_PX, not film.hung.wall_on_right
        x = self.width() - margin if right else margin
        lines = captions.identity_lines(exam, self.slot, film)
        if self._is_singled_out:
            painter.fillRect(0, 0, self.width(), 2, QColor(theme.SELECTED).lighter(150))
        draw_block(painter, lines, QPointF(x, margin), right)
        lines = captions.technical_lines(exam, self.slot, film, zoom, heat.note)
        draw_block(painter, lines, QPointF(x, self.height() - margin), right, bottom=True)
        if film.header.frames == 1 and least_zoom > 0.999:
            in_view_px = screen.transformed(np.linalg.inv(to_device))
            film.coverage.see(in_view_px)
            draw_coverage(painter, film, in_view_px)
        if exam.display.magnifier and self._pointer is not None:
            self._paint_lens(painter, film, to_device, self._pointer)
        if hovered_px and self._pointer is not None:
            lines = captions.tile_lines(exam, self.slot, film, hovered_px)
            draw_block(painter, lines, self._pointer + QPointF(22, 22), backed=True)

    def _paint_findings(self, overlays: Overlays, film: Film) -> None:
        exam, drag = self._exam, self._drag
        own = exam.draft.marks_on(film)
        for stored in exam.stored_marks:
            here = stored.instance_uid, stored.frame
            if here == (film.header.instance_uid, film.mammogram.frame):
                is_own = any(mark.box_px == stored.box_px for *_, mark in own)
                if not is_own if stored.by_reader else exam.display.model:
                    overlays.stored_mark(stored)
        for number, lesion, mark in own:
            overlays.reader_mark(mark.box_px, f"Finding {number}", lesion == exam.draft.selected)
        if drag and drag.film is film and drag.stroke and drag.stroke.box_px:
            overlays.reader_mark(drag.stroke.box_px, "")
        for measurement in film.measurements:
            overlays.measurement(measurement)

    def _paint_lens(
        self, painter: QPainter, film: Film, to_device: np.ndarray, at: QPointF
    ) -> None:
        """Twice the size, and never less than one stored pixel to one of the monitor's."""
        ratio = self.devicePixelRatioF()
        power = max(_LENS_POWER, 1 / np.abs(to_device[:2, :2]).max())
        x, y = at.x() * ratio * (1 - power), at.y() * ratio * (1 - power)
        lens = Box(at.x() - _LENS_PX / 2, at.y() - _LENS_PX / 2, _LENS_PX, _LENS_PX)
        painter.setClipRect(QRectF(*lens))
        enlarged = np.array([[power, 0, x], [0, power, y], [0, 0, 1]]) @ to_device
        self._lens.prepare(film, enlarged, Box(*np.multiply(lens, ratio)), self._exam.display)
        self._lens.paint(painter)
        painter.setClipping(False)
        painter.setPen(QColor(theme.QUIET))
        painter.drawRect(QRectF(*lens))

    def _paint_absence(self, painter: QPainter) -> None:
        study = "the prior" if self.slot.is_prior else "this study"
        text, colour = f"No {self.slot.title} in {study}", theme.QUIET
        if image := self.slot.image:
            text = self._exam.unopened.get(image.path, f"Opening {self.slot.title}…")
            colour = theme.CAUTION if image.path in self._exam.unopened else theme.QUIET
        painter.fillRect(self.rect(), Qt.GlobalColor.black)
        painter.setPen(QColor(colour))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.rect().adjusted(16, 0, -16, 0), flags, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.slot.image:
            self._exam.choose(self.slot.image)
        self._drag = _Drag(event.position(), event.position(), self.film)
        if (film := self.film) and event.button() == Qt.MouseButton.LeftButton:
            to_stored, at = self.to_viewport(film).inverted()[0], event.position()
            self._drag.stroke = begin_stroke(self._exam, self._measurements, film, to_stored, at)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._exam.display.grid or event.button() != Qt.MouseButton.LeftButton:
            self.mousePressEvent(event)
        elif self.slot.image:
            self._exam.arrange(Arrangement.toggle_single)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at, drag, film, exam = event.position(), self._drag, self.film, self._exam
        if not (drag and film and event.buttons()):
            self._pointer = at
            if exam.display.grid or exam.display.magnifier:
                self.update()
            return
        drag.has_moved |= (at - drag.start).manhattanLength() > QApplication.startDragDistance() / 2
        if not drag.has_moved:
            return
        step, drag.last, self._pointer = at - drag.last, at, None
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if shift or event.buttons() & Qt.MouseButton.RightButton:
            exam.show(windowing=exam.display.windowing.dragged(step.x(), step.y()))
            return
        if not drag.stroke:
            exam.camera.pan(film, step.x(), step.y())
            exam.glide()
        elif film is drag.film:
            drag.stroke.reach(self._stored(film, at))
            exam.moved.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag, film = self._drag, None, self.film
        if drag and drag.has_moved and drag.stroke:
            drag.stroke.finish()
        if not drag or drag.has_moved or not film or film is not drag.film:
            return
        at_px, box_px = self._stored(film, drag.start), self._tile_at(film, drag.start)
        if event.button() == Qt.MouseButton.RightButton:
            menu = image_menu(self, self._exam, self._measurements, film, at_px, box_px)
            menu.popup(event.globalPosition().toPoint())
        elif event.button() == Qt.MouseButton.LeftButton and box_px:
            self._exam.flag(film, box_px, None if box_px in film.flags else Reason.UNSTATED)
        elif event.button() == Qt.MouseButton.LeftButton:
            select_at(self._exam, film, at_px, self.marks)

    def wheelEvent(self, event: QWheelEvent) -> None:
        film = self.film
        if film and film.header.frames > 1 and not event.modifiers():
            # A touchpad turns the wheel by parts of a notch.
            self._wheel_turn -= event.angleDelta().y()
            notches = int(self._wheel_turn / WHEEL_NOTCH)
            self._wheel_turn -= notches * WHEEL_NOTCH
            self._player.step(film, notches)
        elif film:
            at = event.position()
            self._exam.camera.zoom_by(film, wheel_zoom(event), (at.x(), at.y()))
            self._exam.glide()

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
