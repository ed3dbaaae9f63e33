"""A close-up of one place, with the parts of it that a model's scores rest on."""

import cv2
import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QTransform
from PySide6.QtWidgets import QDialog, QGridLayout, QProgressBar, QWidget

from app import theme
from app.forms.fields import Choice
from app.reading.display import Display
from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.models.opinion_table import OpinionTable
from app.reading.picture import Picture
from app.widgets import STRETCH, button, column, label, row, to_image
from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.geometry import Box
from cad_core.inference.analysis import PLURALS
from cad_core.inference.heatmap import Heat, coloured, palette
from cad_core.inference.lineup import Sweep
from cad_core.inference.manifest import Kind
from cad_core.inference.occlusion import SURROUND, Evidence, Explanation, explain
from cad_core.inference.opinions import opinions

SLIGHTEST_FALL = 0.05
"""Below this, colour would make noise look like a reason."""
_STRONG_FALL = 0.2
"""From here on the whole ramp is used: a slight reason must not look like a strong one."""
_SOUGHT: dict[Kind, str] = {"mass": "a mass", "calcification": "calcifications"}
_METHOD = (
    "Each part was hidden in turn; the brighter its colour, the further the score fell. This shows "
    "what the model uses, not that it is right. The close-up is scored alone, so its scores can "
    "differ from the whole image's."
)


class _Pane(QWidget):
    """As the image hangs, in the reader's own window."""

    def __init__(self, exam: Exam, film: Film, box_px: Box) -> None:
        super().__init__()
        self._exam, self._film, self._box_px, self._picture = exam, film, box_px, Picture()
        (x, y), side = box_px.center, SURROUND * max(box_px.width, box_px.height)
        self._extent_px = Box(x - side / 2, y - side / 2, side, side)
        self._heat: QImage | None = None
        self.setMinimumSize(200, 200)

    def sizeHint(self) -> QSize:
        side = min(520, self.screen().availableSize().width() // 4)
        return QSize(side, side)

    def show_heat(self, extent_px: Box | None, heat: QImage | None = None) -> None:
        self._extent_px, self._heat = extent_px or self._extent_px, heat
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        film, display, ratio = self._film, self._exam.display, self.devicePixelRatioF()
        hung = self._exam.camera.to_viewport(film)
        extent = self._extent_px.transformed(hung)
        zoom = min(self.width() / extent.width, self.height() / extent.height)
        x, y = np.array([self.width(), self.height()]) / 2 - np.multiply(extent.center, zoom)
        to_pane = np.array([[zoom, 0, x], [0, zoom, y], [0, 0, 1]]) @ hung
        to_device = np.diag([ratio, ratio, 1]) @ to_pane
        screen = Box(0, 0, self.width() * ratio, self.height() * ratio)
        self._picture.prepare(film, to_device, screen, Display(display.windowing))
        with QPainter(self) as painter:
            self._picture.paint(painter)
            if self._heat:
                painter.setTransform(QTransform(*to_pane.T.ravel()))
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(QRectF(*self._extent_px), self._heat)
                painter.resetTransform()
            painter.setPen(QColor(theme.MARK))
            painter.drawRect(QRectF(*self._box_px.transformed(to_pane)))


class CloseUp(QDialog):
    def __init__(
        self, parent: QWidget, exam: Exam, film: Film, box_px: Box, first: tuple[Sweep, Kind] | None
    ) -> None:
        """Unless `first` says, it starts with the model and kind that score highest here."""
        super().__init__(parent)
        self.setWindowTitle(f"Explanation: {film.header.title}")
        self._exam, self._film, self._box_px = exam, film, box_px
        self._opinions = list(opinions(film.analyses_of(exam.models.sweeps), box_px))
        wholes = [each for each in self._opinions if not each.branch]
        wholes.sort(key=lambda each: ((each.sweep, each.kind) != first, -each.score))
        self._subjects = {
            f"{each.sweep.pack.name}: {PLURALS[each.kind]}": (each.sweep, each.kind)
            for each in wholes
        }
        self.subject = Choice(list(self._subjects))
        self.subject.setMinimumContentsLength(24)
        self.subject.chosen.connect(self._begin)
        self.panes = [_Pane(exam, film, box_px) for _ in range(3)]
        self.headings = [label(role="heading") for _ in self.panes]
        self.captions = [label() for _ in self.panes]
        self.table, self.problem = OpinionTable(), label(role="fault")
        self.table.setMinimumWidth(self.panes[0].sizeHint().width())
        self._busy = QProgressBar(textVisible=False, maximum=0)
        grid = QGridLayout()
        grid.setRowStretch(1, 1)
        for place, parts in enumerate(zip(self.headings, self.panes, self.captions, strict=True)):
            grid.setColumnStretch(place, 1)
            for line, part in enumerate(parts):
                grid.addWidget(part, line, place)
            parts[2].setAlignment(Qt.AlignmentFlag.AlignTop)
            parts[2].setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        method = label(_METHOD, "quiet")
        method.setAlignment(Qt.AlignmentFlag.AlignTop)
        head = row(label("Explain", wrap=False), self.subject, STRETCH)
        foot = row(self.table, method, grows=method, spacing=24)
        foot.setAlignment(self.table, Qt.AlignmentFlag.AlignTop)
        close = button("Close", self.reject, "primary")
        layout = column(
            head, grid, self._busy, foot, row(self.problem, close), grows=grid, margin=14
        )
        self.problem.setSizePolicy(self.panes[0].sizePolicy())
        close.setFixedWidth(close.sizeHint().width())
        self.setLayout(layout)
        close.setFocus()
        for signal in (exam.opened, exam.models.changed):
            signal.connect(self.reject)
        self.finished.connect(lambda: exam.explaining.cancel(self))
        self._begin()
        self.resize(self.sizeHint())  # Qt would stop at two thirds of the screen

    def _begin(self) -> None:
        (sweep, kind), film, box_px = self._subjects[self.subject.value], self._film, self._box_px
        runners, mask = self._exam.models.runners, film.mask

        def work(progress: Progress) -> Explanation:
            runner = runners.load(sweep.pack)
            return explain(film.mammogram, mask, runner, sweep, kind, box_px, progress)

        titles = film.header.title, f"What points to {_SOUGHT[kind]}", "What points to malignancy"
        for pane, heading, caption, title in zip(
            self.panes, self.headings, self.captions, titles, strict=True
        ):
            pane.show_heat(None)
            heading.setText(title)
            caption.setText("Working it out…" * (pane is not self.panes[0]))
        own = (each for each in self._opinions if each.kind == kind)
        self.table.show_opinions("In the whole image", own)
        self.problem.clear()
        self._busy.show()
        self._exam.explaining.submit(self, work, self._show, self._fail)

    def _show(self, explanation: Explanation) -> None:
        self._busy.hide()
        self.panes[0].show_heat(explanation.extent_px)
        for place, heat, evidence, name in (
            (1, Heat.LESION, explanation.lesion, "Lesion score"),
            (2, Heat.MALIGNANCY, explanation.malignancy, "Malignancy, given a lesion,"),
        ):
            picture = _picture(evidence, heat)
            self.panes[place].show_heat(explanation.extent_px, picture)
            fall = f"{evidence.lowest:.2f} with the strongest part hidden"
            self.captions[place].setText(
                f"{name} {evidence.score:.2f}; {fall if picture else 'no one part matters much'}."
            )

    def _fail(self, error: MammoscopeError) -> None:
        self._busy.hide()
        for caption in self.captions:
            caption.clear()
        self.problem.setText(f"No explanation: {error}")


def can_explain(exam: Exam, film: Film) -> bool:
    """Not while the models' output is hidden, nor before one has scored the image."""
    analyses = film.analyses_of(exam.models.sweeps).values()
    return exam.display.model and any(each.maps for each in analyses)


def _picture(evidence: Evidence, heat: Heat) -> QImage | None:
    most, fall = float(evidence.falls.max()), evidence.score - evidence.lowest
    if fall < SLIGHTEST_FALL or most <= 0:
        return None
    shares = cv2.GaussianBlur(evidence.falls.clip(0), (0, 0), len(evidence.falls) / 60) / most
    return to_image(coloured(shares * min(1, fall / _STRONG_FALL), palette(heat, 0.2, 0.5)))
