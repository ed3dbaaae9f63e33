"""The viewports, side by side with their chest walls meeting."""

from __future__ import annotations

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from app.reading.arrangement import Slot
from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.viewport import Viewport
from cad_core.patches.mask import BreastMask

_GAP_PX = 2


class Lightbox(QWidget):
    def __init__(self, exam: Exam) -> None:
        super().__init__()
        self._exam = exam
        self._viewports = [Viewport(exam, self) for _ in range(4)]
        self.setMinimumSize(320, 200)
        exam.changed.connect(self._refresh)
        exam.moved.connect(self.update)

    @property
    def viewports(self) -> list[Viewport]:
        return self._viewports[: len(self._exam.arrangement.slots)]

    def try_mask(self, film: Film, mask: BreastMask | None) -> None:
        for viewport in self._viewports:
            viewport.trial_mask = mask if viewport.film is film else None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        slots = self._exam.arrangement.slots
        columns, rows = max(1, len(slots)), 1
        # By the window's shape, not this widget's, so that opening a panel moves no image.
        if len(slots) == 4 and self.window().height() > 0.85 * self.window().width():
            columns, rows = 2, 2
        width = (self.width() + _GAP_PX) // columns - _GAP_PX
        height = (self.height() + _GAP_PX) // rows - _GAP_PX
        self._exam.camera.resize(max(1, width), max(1, height))
        for index, viewport in enumerate(self._viewports):
            row, column = divmod(index, columns)
            viewport.setGeometry(
                column * (width + _GAP_PX), row * (height + _GAP_PX), width, height
            )
            viewport.hold(slots[index] if index < len(slots) else Slot("", None))
            viewport.setVisible(index < len(slots))
