"""A patch enlarged, and a whole mammogram with a box on it."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from app import theme
from app.curation.lens import Lens
from app.jobs import Jobs
from app.widgets import to_image, wheel_zoom
from cad_core.curation.contents import Contents, CutImage
from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box

_MOST_ZOOM = 8


class PictureView(QWidget):
    """Fits its picture; the wheel zooms and a drag pans."""

    def __init__(self, lens: Lens | None = None) -> None:
        super().__init__()
        self._lens = lens
        self.picture: QImage | None = None
        self.mark: Box | None = None
        """In shares of the picture's width and height."""
        self._zoom, self._pan, self._pointer = 1.0, QPointF(), QPointF()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def put(self, picture: QImage | None) -> None:
        self.picture = picture
        self.update()

    def reset(self) -> None:
        self._zoom, self._pan = 1.0, QPointF()
        self.update()

    @property
    def place(self) -> QRectF:
        size = QSizeF(self.picture.size()) if self.picture else QSizeF(1, 1)
        if self._lens and self._lens.is_actual_size:
            size /= self.devicePixelRatioF()
        else:
            size = size.scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        place = QRectF(QPointF(), size * self._zoom)
        spare_x = max(0.0, place.width() - self.width()) / 2
        spare_y = max(0.0, place.height() - self.height()) / 2
        self._pan.setX(min(spare_x, max(-spare_x, self._pan.x())))
        self._pan.setY(min(spare_y, max(-spare_y, self._pan.y())))
        place.moveCenter(QRectF(self.rect()).center() + self._pan)
        return QRectF(place.toRect())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if not self.picture:
                return
            place = self.place
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place, self.picture)
            if self.mark:
                x, y, width, height = self.mark
                box = QRectF(x * place.width(), y * place.height(), 0, 0)
                box.setSize(QSizeF(width * place.width(), height * place.height()))
                for colour, width_px in (("black", 3.5), (theme.MARK, 1.5)):  # to show on white
                    painter.setPen(QPen(QColor(colour), width_px))
                    painter.drawRect(box.translated(place.topLeft()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step, self._pointer = event.position() - self._pointer, event.position()
        if self._lens and event.buttons() & Qt.MouseButton.RightButton:
            self._lens.drag_window(step)
        else:
            self._pan += step
            self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom = min(_MOST_ZOOM, max(1, self._zoom * wheel_zoom(event)))
        about = event.position() - QRectF(self.rect()).center()
        self._pan, self._zoom = about + (self._pan - about) * (zoom / self._zoom), zoom
        self.update()


class OverviewView(PictureView):
    """A whole image as it would leave the workstation."""

    def __init__(self, jobs: Jobs, failed: Callable[[MammoscopeError], None]) -> None:
        super().__init__()
        self._jobs, self._failed, self._image = jobs, failed, ""

    def show_image(self, contents: Contents, image: CutImage, box_px: Box | None = None) -> None:
        sides = (image.facts.columns, image.facts.rows) * 2
        self.mark = box_px and Box(*(each / side for each, side in zip(box_px, sides, strict=True)))
        if image.entry.shard != self._image:
            self.clear()
            self._image = image.entry.shard
            self._jobs.submit(
                self, lambda _: to_image(contents.overview(image)), self.put, self._failed
            )
        self.update()

    def clear(self) -> None:
        self._jobs.cancel(self)
        self._image, self.picture = "", None
        self.reset()
