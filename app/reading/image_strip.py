"""A button for every image of the study, so that no repeat or extra view is hidden."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QToolButton

from app.reading.exam import Exam
from app.widgets import label, panel, row, tool_button
from cad_core.imaging.header import Header, Label
from cad_core.reporting.report import SIDES


class ImageStrip(QScrollArea):
    def __init__(self, exam: Exam) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self._exam = exam
        self._images: list[Header] = []
        self.buttons: list[QToolButton] = []
        self.unseen = label(role="caution", wrap=False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalScrollBar().setFixedHeight(8)
        self.setFixedHeight(self.fontMetrics().height() + 22)
        exam.changed.connect(self._refresh)

    def _refresh(self) -> None:
        arrangement = self._exam.arrangement
        if self._images != arrangement.images:
            self._rebuild(arrangement.images)
        shown = arrangement.shown
        for image, button in zip(self._images, self.buttons, strict=True):
            button.setChecked(image in shown)
            unseen = image.path not in arrangement.seen
            if button.property("unseen") != unseen:
                button.setProperty("unseen", unseen)
                button.style().polish(button)
        self.unseen.setText(" · ".join(self._notes()))

    def _notes(self) -> Iterator[str]:
        exam = self._exam
        if count := sum(image.path not in exam.arrangement.seen for image in exam.mammograms):
            yield f"{count} not yet seen"
        if exam.study and (late := exam.draft.came_late(exam.study)):
            yield f"Arrived after signing: {', '.join(image.title for image in late)}"
        if side := exam.arrangement.only_side:
            yield f"{SIDES[side]} breast only"

    def _rebuild(self, images: list[Header]) -> None:
        self._images, self.buttons = images, []
        counts = Counter[str]()
        for image in images:
            title = " · ".join(
                [image.title, *sorted(image.labels - {Label.LOSSY, Label.NOT_BREAST})]
            )
            counts[title] += 1
            text = title if counts[title] == 1 else f"{title} ({counts[title]})"
            self.buttons.append(tool_button(text, partial(self._exam.choose, image)))
            self.buttons[-1].setCheckable(True)
        line = row(*self.buttons, self.unseen, grows=self.unseen, margin=(6, 0, 6, 0), spacing=3)
        line.insertSpacing(len(self.buttons), 8)
        self.setWidget(panel(line))
