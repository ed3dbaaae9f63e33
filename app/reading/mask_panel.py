"""How the active image's mask was made, stage by stage, and the control of its threshold."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from app import theme
from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.histogram import Histogram
from app.widgets import button, label, row, to_image
from cad_core.patches.mask import BreastMask
from cad_core.patches.threshold import FIXED_THRESHOLD, otsu

_WHITE = np.uint8(150)


class Stages(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pictures: dict[str, QImage] = {}

    def show_mask(self, film: Film, mask: BreastMask) -> None:
        stages = {
            "Image": mask.grey,
            "Threshold": mask.thresholded * _WHITE,
            "Smoothed": mask.smoothed * _WHITE,
            "Largest": mask.region * _WHITE,
            "Cut-out": mask.grey * mask.region,
            "vs Otsu": (mask.grey > otsu(mask.grey)) * _WHITE,
            "vs fixed": (mask.grey > FIXED_THRESHOLD) * _WHITE,
        }
        turn = film.hung.orientation.apply
        self.pictures = {name: to_image(turn(picture)) for name, picture in stages.items()}
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        width, caption = self.width() / max(1, len(self.pictures)), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.QUIET))
            for index, (name, picture) in enumerate(self.pictures.items()):
                cell = QRectF(index * width, 0, width - 6, self.height() - caption)
                fitted = picture.scaled(
                    (cell.size() * self.devicePixelRatioF()).toSize(),
                    Qt.AspectRatioMode.KeepAspectRatio,
                    Qt.TransformationMode.SmoothTransformation,
                )
                fitted.setDevicePixelRatio(self.devicePixelRatioF())
                place = QRectF(cell.topLeft(), fitted.deviceIndependentSize())
                place.moveCenter(cell.center())
                painter.drawImage(place.topLeft(), fitted)
                below = QRectF(cell.left() - 3, cell.bottom(), width, caption)
                painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, name)


class MaskPanel(QWidget):
    tried = Signal(object, object)
    """A film and the mask at the threshold being dragged, or None when the drag ends."""

    def __init__(self, exam: Exam) -> None:
        super().__init__()
        self._exam = exam
        self.title = label(role="heading", wrap=False)
        self.title.setMinimumWidth(1)
        self.stages, self.histogram = Stages(), Histogram()
        self.automatic = button("Automatic", lambda: self._keep(None))
        self.histogram.dragged.connect(self._try)
        self.histogram.dropped.connect(self._keep)
        how = label("Drag the threshold", "quiet", wrap=False)
        grid = QGridLayout(self)
        grid.addWidget(self.title, 0, 0)
        grid.addLayout(row(how, self.automatic, grows=how, spacing=6), 0, 1)
        grid.addWidget(self.stages, 1, 0)
        grid.addWidget(self.histogram, 1, 1)
        grid.setColumnStretch(0, 5)
        grid.setColumnStretch(1, 3)
        grid.setRowStretch(1, 1)
        self.setFixedHeight(14 * self.fontMetrics().height())
        exam.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        film = self._exam.active if self._exam.display.mask_panel else None
        self.setVisible(film is not None)
        if film:
            self._show(film, film.mask)

    def _show(self, film: Film, mask: BreastMask) -> None:
        how = "your threshold" if film.threshold_is_chosen else "automatic threshold"
        outcome = (
            f"failed, {mask.problem}" if mask.problem else f"{mask.region.mean():.0%} of the image"
        )
        self.title.setText(f"{film.header.title} mask, {how}: {outcome}")
        self.automatic.setEnabled(film.threshold_is_chosen)
        self.stages.show_mask(film, mask)
        self.histogram.show_mask(mask)

    def _try(self, threshold: int) -> None:
        if film := self._exam.active:
            mask = film.mask.with_threshold(threshold)
            self._show(film, mask)
            self.tried.emit(film, mask)

    def _keep(self, threshold: int | None) -> None:
        if film := self._exam.active:
            self.tried.emit(film, None)
            self._exam.set_threshold(film, threshold)
            self._refresh()
