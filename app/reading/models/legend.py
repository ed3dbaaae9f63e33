"""The heatmap's colour bar, and the scores at which its colour starts."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app import theme
from app.reading.exam import Exam
from app.widgets import to_image
from cad_core.inference.analysis import PLURALS
from cad_core.inference.heatmap import Heat, colour_start, palette
from cad_core.inference.manifest import Kind

_TICKS = {
    "0": Qt.AlignmentFlag.AlignLeft,
    "0.5": Qt.AlignmentFlag.AlignHCenter,
    "1": Qt.AlignmentFlag.AlignRight,
}


class Legend(QWidget):
    def __init__(self, exam: Exam) -> None:
        super().__init__()
        self._exam = exam
        self.setFixedHeight(round(1.9 * self.fontMetrics().height()))

    @property
    def words(self) -> str:
        """Two models that seek one kind may start it at different scores."""
        is_of_lesions = self._exam.display.heat is Heat.MALIGNANCY
        return ("From a lesion score of " if is_of_lesions else "From ") + ", ".join(
            f"{' or '.join(dict.fromkeys(f'{start:.2f}' for start in starts))} for {PLURALS[kind]}"
            for kind, starts in self._starts.items()
        )

    @property
    def _starts(self) -> dict[Kind, list[float]]:
        starts: dict[Kind, list[float]] = {}
        for sweep in self._exam.models.sweeps:
            for kind in sweep.look.kinds:
                point = sweep.pack.manifest.calibration_of(kind).operating_point
                start = colour_start(point, self._exam.display.heat_shift)
                starts.setdefault(kind, []).append(start)
        return starts

    def paintEvent(self, event: QPaintEvent) -> None:
        heat = self._exam.display.heat
        bar = QRect(0, 0, self.width(), self.height() - self.fontMetrics().height() - 2)
        # A lesion is coloured however low its malignancy.
        lowest = -1 if heat is Heat.MALIGNANCY else min(map(min, self._starts.values()))
        with QPainter(self) as painter:
            painter.fillRect(bar, Qt.GlobalColor.black)
            painter.drawImage(bar, to_image(palette(heat, lowest, 1)[None]))
            painter.setPen(QColor(theme.QUIET))
            for text, place in _TICKS.items():
                painter.drawText(self.rect(), place | Qt.AlignmentFlag.AlignBottom, text)
