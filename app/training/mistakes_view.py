"""A model's worst mistakes in the gallery, to look at only.

They give away classes, so they are shown on request, apart from labelling, and put away on leaving.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from app import theme
from app.curation.detail import DETAIL_SHARE, Detail
from app.curation.gallery import SIDES_PX, Gallery
from app.curation.lens import Lens
from app.forms.question import Question
from app.jobs import Jobs
from app.widgets import STRETCH, button, column, label, panel, pop_up, row
from cad_core.curation.contents import Contents
from cad_core.curation.dataset import DataSet
from cad_core.curation.labelling import Labelling
from cad_core.curation.log import DecisionLog
from cad_core.curation.review import Review
from cad_core.errors import MammoscopeError, Progress
from cad_core.learning.evaluation.results import Mistake, Result

if TYPE_CHECKING:
    from app.training.screen import TrainingScreen

_Found = tuple[Labelling, dict[int, Mistake]]


class _Gallery(Gallery):
    mistakes: dict[int, Mistake]

    def caption(self, labelling: Labelling, row: int) -> tuple[str, str]:
        mistake = self.mistakes[row]
        return f"{mistake.truth.capitalize()}, called {mistake.said}", theme.TEXT


class MistakesView(QWidget):
    def __init__(self, screen: TrainingScreen, log: DecisionLog) -> None:
        super().__init__()
        self._screen, self._log = screen, log
        self.jobs, self.overviews = Jobs("Opening", 1, self), Jobs("Reading an overview", 1, self)
        self.lens = Lens(self)
        self.gallery, self.detail = _Gallery(self.lens), Detail(self.lens, self.overviews)
        self.gallery.zoom = SIDES_PX.index(192)
        self._title, self._place = label(role="heading", wrap=False), label(wrap=False)
        self.back = button("Back to the figures", screen.show_comparison)
        top = row(self.back, self._title, STRETCH, self._place, margin=6, spacing=14)
        self.setLayout(row(panel(column(top, self.gallery, spacing=0)), self.detail, spacing=0))
        self.gallery.moved.connect(self.refresh)
        self.lens.changed.connect(self.refresh)
        self.lens.failed.connect(screen.fail)

    def ask(self, data: Path, model: str, result: Result) -> None:
        def done(found: _Found) -> None:
            if self._screen.isVisible():
                pop_up(_Unblinding(self._screen, found[0], partial(self._show, model, *found)))

        self.jobs.submit("open", partial(_find, data, self._log, result), done, self._screen.fail)

    def put_away(self) -> None:
        self.gallery.labelling = None
        self.refresh()

    def turn(self, pages: int) -> None:
        if labelling := self.gallery.labelling:
            labelling.turn(pages)
            self.refresh()

    def refresh(self) -> None:
        labelling, revealed = self.gallery.labelling, []
        if labelling and (at := labelling.current) is not None:
            self.gallery.lay_out()
            self.lens.follow(labelling)
            mistake = self.gallery.mistakes[at]
            self._place.setText(f"{labelling.cursor + 1} of {len(labelling.queue)}")
            revealed = [
                f"Labelled {mistake.truth}",
                f"Called {mistake.said}",
                f"The model gave the label a chance of {mistake.chance:.0%}",
            ]
        self.detail.show_patch(labelling, not self._screen.preferences.now.teaching, revealed)
        self.gallery.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.detail.setFixedWidth(round(DETAIL_SHARE * self.width()))

    def _show(self, model: str, labelling: Labelling, mistakes: dict[int, Mistake]) -> None:
        self.gallery.labelling, self.gallery.mistakes = labelling, mistakes
        self._title.setText(f"Mistakes of {model}, the worst first")
        self._screen.show_mistakes()
        self.gallery.setFocus()


class _Unblinding(Question):
    def __init__(self, parent: QWidget, labelling: Labelling, show: Callable[[], None]) -> None:
        super().__init__(parent, "Worst mistakes", "Show them", role="")
        self._show, count = show, len(labelling.queue)
        self.say("This shows each patch with its label and the model's answer.")
        if waiting := sum(row not in labelling.sheet.verdicts for row in labelling.queue.tolist()):
            self.say(
                f"{labelling.reader} has not yet reviewed {waiting} of these {count} in Curate, and"
                " could no longer do so blind.",
                "caution",
            )
        self.say("No verdicts are given here: excluding a model's mistakes flatters it.", "quiet")

    def act(self) -> None:
        self._show()


def _find(data: Path, log: DecisionLog, result: Result, progress: Progress) -> _Found:
    contents = Contents(DataSet(data))
    rows = contents.rows
    mistakes = {rows[each.patch]: each for each in result.mistakes if each.patch in rows}
    if not mistakes:
        raise MammoscopeError("The data set no longer holds these patches: measure again.")
    labelling = Labelling(Review(contents, log), log.curator)
    labelling.queue = np.array(list(mistakes))
    labelling.go_to(0)
    return labelling, mistakes
