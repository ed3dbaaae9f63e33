"""What is drawn on the tissue. All of it is kept in stored pixels and placed by one transform."""

import functools
from collections.abc import Iterable

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from app import theme
from app.reading.display import Display, MaskStyle
from app.reading.film import Film
from app.reading.lettering import Line, draw_block
from app.reading.marks import DISPUTED, SYMBOLS, Mark
from app.reading.measurement import Measurement
from app.widgets import to_image
from cad_core.imaging.geometry import Box
from cad_core.inference.heatmap import Heat, heat_picture
from cad_core.inference.scores import ScoreMap
from cad_core.patches.mask import BreastMask
from cad_core.reporting.dicom.stored_marks import StoredMark

_REMEMBERED = 8
_RING_ROOM = 0.12
"""So that a ring does not lie on the margin that the reader must judge."""


class Overlays:
    def __init__(self, painter: QPainter, film: Film, to_viewport: QTransform) -> None:
        self._painter, self._film, self._to_viewport = painter, film, to_viewport
        self._names: list[QRectF] = []

    def draw(
        self,
        display: Display,
        mask: BreastMask,
        maps: tuple[ScoreMap, ...],
        marks: Iterable[Mark],
        hovered_px: Box | None,
    ) -> None:
        if display.mask is MaskStyle.CUT_OUT:
            self._cut_out(mask)
        if maps:
            self._heatmap(maps, display)
        if display.mask is MaskStyle.OUTLINE:
            self._outline(mask)
        if display.grid:
            self._grid(display.grid_px, hovered_px)
        for mark in marks:
            if not mark.verdict or mark.is_selected:
                self._mark(mark)

    def reader_mark(self, box_px: Box, number: str, is_selected: bool = False) -> None:
        rect = self._rect(box_px)
        for pen in (_pen("black", 3.5, 110), _pen(theme.READER, 1.5)):  # to show on dense tissue
            self._painter.setPen(pen)
            self._painter.drawRect(rect)
        for corner in box_px.corners if is_selected else ():
            handle = QRectF(0, 0, 6, 6)
            handle.moveCenter(self._to_viewport.map(QPointF(*corner)))
            self._painter.fillRect(handle, QColor(theme.READER))
        if number:
            below = rect.bottomLeft() + QPointF(3, 6)
            draw_block(self._painter, [Line(number, theme.READER)], below, backed=True)

    def stored_mark(self, mark: StoredMark) -> None:
        colour, who = (theme.READER, "Reader") if mark.by_reader else (theme.MARK, mark.model)
        rect = self._rect(mark.box_px)
        self._painter.setPen(_pen(colour, 1.5, 255, Qt.PenStyle.DotLine))
        self._painter.drawRect(rect)
        beside = rect.topRight() + QPointF(8, 0)
        draw_block(self._painter, [Line(f"{who}, saved", colour)], beside, backed=True)

    def _cut_out(self, mask: BreastMask) -> None:
        outside = self._to_viewport.map(_outline_path(mask))
        outside.addRect(QRectF(self._painter.window()))
        self._painter.fillPath(outside, Qt.GlobalColor.black)

    def _outline(self, mask: BreastMask) -> None:
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._painter.strokePath(
            self._to_viewport.map(_outline_path(mask)), _pen(theme.ACCENT, 1.4)
        )
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _heatmap(self, maps: tuple[ScoreMap, ...], display: Display) -> None:
        painter = self._painter
        painter.save()
        painter.setTransform(self._to_viewport)
        painter.setClipRect(QRectF(*self._film.box_px))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setOpacity(display.opacity)
        picture = _heat_picture(maps, display.heat, display.heat_shift)
        painter.drawImage(QRectF(*maps[0].extent_px), picture)
        painter.restore()

    def _grid(self, size_px: int, hovered_px: Box | None) -> None:
        painter, tiles = self._painter, self._film.tiles.get(size_px, [])
        painter.setPen(_pen(theme.QUIET, 1, 130, Qt.PenStyle.DotLine))
        for rect in (self._rect(tile.box_px) for tile in tiles if tile.rejection):
            painter.drawRect(rect)
            painter.drawLine(rect.bottomLeft(), rect.topRight())
        painter.setPen(_pen(theme.ACCENT, 1, 110))
        painter.drawRects([self._rect(tile.box_px) for tile in tiles if not tile.rejection])
        painter.setPen(_pen(theme.FAULT, 2))
        for rect in map(self._rect, self._film.flags):
            painter.fillRect(rect, _colour(theme.FAULT, 55))
            painter.drawRect(rect)
            painter.drawLine(rect.topLeft(), rect.bottomRight())
            painter.drawLine(rect.bottomLeft(), rect.topRight())
        if hovered_px:
            painter.setPen(_pen(theme.TEXT, 2))
            painter.drawRect(self._rect(hovered_px))

    def _mark(self, mark: Mark) -> None:
        """A mass is ringed and calcifications are boxed. A selected mark's box can be dragged."""
        painter, finding = self._painter, mark.finding
        box = rect = self._rect(finding.box_px).adjusted(-3, -3, 3, 3)
        colour = theme.MARK if finding.shown else theme.TEXT
        style = Qt.PenStyle.SolidLine if finding.shown else Qt.PenStyle.DashLine
        painter.setPen(_pen(colour, 2 if mark.is_selected else 1, 255, style))
        if finding.kind == "mass":
            wider, taller = _RING_ROOM * box.width(), _RING_ROOM * box.height()
            rect = box.adjusted(-wider, -taller, wider, taller)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.drawEllipse(rect)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setPen(_pen(colour, 1, 150, Qt.PenStyle.DotLine))
        if finding.kind != "mass" or mark.is_selected:
            painter.drawRect(box)
        if not rect.intersects(QRectF(painter.window())):
            return  # its name would be left on other tissue
        words = SYMBOLS[finding.kind], mark.name, DISPUTED * mark.is_disputed, mark.verdict
        self._name(" ".join(filter(None, words)), colour, rect)

    def _name(self, text: str, colour: str, rect: QRectF) -> None:
        """Above a mark, or below it if another's name is there."""
        metrics = self._painter.fontMetrics()
        place = QRectF(0, 0, metrics.horizontalAdvance(text), metrics.height())
        place.moveCenter(QPointF(rect.center().x(), rect.top() - place.height() / 2 - 3))
        if any(place.intersects(other) for other in self._names):
            place.moveTop(rect.bottom() + 4)
        self._names.append(place.adjusted(-6, -2, 6, 2))
        draw_block(self._painter, [Line(text, colour)], place.topLeft(), backed=True)

    def measurement(self, measurement: Measurement) -> None:
        painter = self._painter
        line = self._to_viewport.map(QLineF(*measurement.start_px, *measurement.end_px))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(_pen(theme.ACCENT, 1.5))
        if measurement.is_ellipse:
            painter.drawEllipse(QRectF(line.p1(), line.p2()).normalized())
        else:
            painter.drawLine(line)
            for end in (line.p1(), line.p2()):
                painter.drawEllipse(end, 2.5, 2.5)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        reading = Line(measurement.reading, theme.ACCENT)
        draw_block(painter, [reading], line.p2() + QPointF(10, 6), backed=True)

    def _rect(self, box_px: Box) -> QRectF:
        return self._to_viewport.mapRect(QRectF(*box_px.overlap(self._film.box_px)))


def _colour(name: str, alpha: int) -> QColor:
    colour = QColor(name)
    colour.setAlpha(alpha)
    return colour


def _pen(
    colour: str, width: float, alpha: int = 255, style: Qt.PenStyle = Qt.PenStyle.SolidLine
) -> QPen:
    return QPen(_colour(colour, alpha), width, style)


@functools.lru_cache(_REMEMBERED)
def _outline_path(mask: BreastMask) -> QPainterPath:
    path = QPainterPath()
    for line in mask.outlines_px():
        path.addPolygon(QPolygonF([QPointF(x, y) for x, y in line]))
        path.closeSubpath()
    return path


@functools.lru_cache(_REMEMBERED)
def _heat_picture(maps: tuple[ScoreMap, ...], heat: Heat, shift: float) -> QImage:
    picture = to_image(heat_picture(maps, heat, shift))
    return picture.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
