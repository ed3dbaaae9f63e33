"""One page of patches. It never scrolls, so what "the page" means is always in plain sight."""

from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from app import theme
from app.curation.lens import Lens
from app.widgets import WHEEL_NOTCH
from cad_core.curation.labelling import Labelling
from cad_core.curation.verdicts import RULING, Reason

SIDES_PX = (88, 112, 144, 192, 256, 384)
SHORT_REASONS = {
    Reason.BLUR: "Blur",
    Reason.EMPTY: "Little tissue",
    Reason.OBJECT: "Foreign object",
    Reason.EDGE: "Label or edge",
    Reason.SATURATED: "Saturated",
    Reason.OTHER: "Other",
    Reason.UNSTATED: "Flagged",
}
_GAP_PX = 8


class Gallery(QWidget):
    moved = Signal()
    """The page or the selection changed."""

    def __init__(self, lens: Lens) -> None:
        super().__init__()
        self._lens = lens
        self.labelling: Labelling | None = None
        self.empty_text = ""
        self.drawn: set[int] = set()
        """The patches whose pixels the last painting put on screen."""
        self.zoom = SIDES_PX.index(144)
        self.columns, self._side_px = 1, 1
        self._pointer, self._wheel = QPointF(), 0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def lay_out(self) -> None:
        """Fits as many whole patches as there is room for."""
        if not (labelling := self.labelling):
            return
        caption_px, wanted_px = self.fontMetrics().height() + _GAP_PX, SIDES_PX[self.zoom]
        width, height = self.width() - _GAP_PX, self.height() - _GAP_PX
        if self._lens.is_actual_size:
            size_px = labelling.review.contents.dataset.recipe.size_px
            self._side_px = round(size_px / self.devicePixelRatioF())
        else:
            down = max(1, round(height / (wanted_px + caption_px)))
            side_px = max(1, height // down - caption_px)
            across = max(1, round(width / (side_px + _GAP_PX)))
            self._side_px = max(1, min(width // across - _GAP_PX, side_px))
        self.columns = max(1, width // (self._side_px + _GAP_PX))
        labelling.page_size = self.columns * max(1, height // (self._side_px + caption_px))

    def cell(self, index: int) -> QRect:
        down, across = divmod(index, self.columns)
        step_px = self._side_px + _GAP_PX
        left = (self.width() + _GAP_PX - self.columns * step_px) // 2
        top = _GAP_PX + down * (step_px + self.fontMetrics().height())
        return QRect(left + across * step_px, top, self._side_px, self._side_px)

    def caption(self, labelling: Labelling, row: int) -> tuple[str, str]:
        """Its text and colour. While labelling it tells nothing of other readers' verdicts."""
        contents, verdict = labelling.review.contents, labelling.sheet.verdicts.get(row)
        if verdict and verdict.reason:
            text, colour = f"✕ {SHORT_REASONS[verdict.reason]}", theme.FAULT
        elif verdict:
            text, colour = "✓ Kept", theme.ACCENT
        elif labelling.topic == RULING:
            reasons = (each.reason for each in labelling.review.verdicts_on(row).values())
            text = " / ".join(SHORT_REASONS[each] if each else "Kept" for each in reasons)
            colour = theme.CAUTION
        else:
            text, colour = "".join(f"{hint}?" for hint in contents.hints_of(row)[:1]), theme.CAUTION
        if self._lens.shows_class:
            name = contents.class_of[row].replace("_", " ").capitalize()
            return (f"{name} · {text}", colour) if text else (name, theme.QUIET)
        return text, colour

    def paintEvent(self, event: QPaintEvent) -> None:
        self.drawn = set()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.FIELD))
            if not (labelling := self.labelling) or not labelling.page():
                painter.setPen(QColor(theme.QUIET))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.empty_text)
                return
            selection = labelling.selection
            for index, row in enumerate(labelling.page()):
                self._paint_cell(painter, labelling, row, self.cell(index), row in selection)

    def _paint_cell(
        self, painter: QPainter, labelling: Labelling, row: int, cell: QRect, is_selected: bool
    ) -> None:
        side_px = round(self._side_px * self.devicePixelRatioF())
        if picture := self._lens.picture(row, None if self._lens.is_actual_size else side_px):
            painter.drawImage(cell, picture)
            self.drawn.add(row)
        verdict = labelling.sheet.verdicts.get(row)
        if verdict and verdict.reason:
            painter.fillRect(cell, QColor(40, 0, 0, 110))
        frame = theme.FAULT if verdict and verdict.reason else theme.LINE
        pen = QPen(QColor(theme.MARK if is_selected else frame), 3 if is_selected else 1)
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
        painter.setPen(pen)
        painter.drawRect(
            cell.adjusted(-2, -2, 1, 1) if is_selected else cell.adjusted(-1, -1, 0, 0)
        )
        text, colour = self.caption(labelling, row)
        painter.setPen(QColor(colour))
        metrics = self.fontMetrics()
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, cell.width())
        painter.drawText(cell.left(), cell.bottom() + 4 + metrics.ascent(), text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.moved.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        steps: dict[int, int] = {
            key.Key_Left: -1,
            key.Key_Right: 1,
            key.Key_Up: -self.columns,
            key.Key_Down: self.columns,
        }
        if self.labelling and (step := steps.get(event.key())):
            extend = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self.labelling.go_to(self.labelling.cursor + step, extend)
            self.moved.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if not (labelling := self.labelling) or event.button() != Qt.MouseButton.LeftButton:
            return
        for index in range(len(labelling.page())):
            if self.cell(index).contains(event.position().toPoint()):
                position, keys = labelling.page_start + index, event.modifiers()
                if keys & Qt.KeyboardModifier.ControlModifier:
                    labelling.toggle(position)
                else:
                    labelling.go_to(position, bool(keys & Qt.KeyboardModifier.ShiftModifier))
                self.moved.emit()
                return

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step, self._pointer = event.position() - self._pointer, event.position()
        if event.buttons() & Qt.MouseButton.RightButton:
            self._lens.drag_window(step)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheel += event.angleDelta().y()
        if self.labelling and abs(self._wheel) >= WHEEL_NOTCH:
            self.labelling.turn(-1 if self._wheel > 0 else 1)
            self._wheel = 0
            self.moved.emit()
