"""The reader's models' scores for a patch, worked out from its source image when asked for."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from app.jobs import Jobs
from app.reading.models.choice import Models
from cad_core.curation.canvas import source_header
from cad_core.curation.contents import CutImage
from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.geometry import Box
from cad_core.imaging.mammogram import load
from cad_core.inference.analysis import Analysis
from cad_core.inference.lineup import Sweep
from cad_core.inference.opinions import opinions
from cad_core.patches.mask import find_breast


class Scores(QObject):
    changed = Signal()

    def __init__(self, models: Models, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = Jobs("Analysing", 1, self)
        self._models = models
        self._subject: object = None
        self._outcomes: dict[Sweep, Analysis | MammoscopeError] = {}

    def describe(self, image: CutImage, box_px: Box) -> str:
        models = self._models
        if (subject := (image.facts.digest, models.sweeps)) != self._subject:
            self._subject, self._outcomes = subject, {}
            self.jobs.cancel_all()
            for sweep in models.sweeps:
                take = partial(self._take, sweep)
                self.jobs.submit(sweep, partial(_analyse, models, sweep, image), take, take)
        return "\n".join(dict.fromkeys(self._line(sweep, box_px) for sweep in models.sweeps))

    def _line(self, sweep: Sweep, box_px: Box) -> str:
        name = f"Model {sweep.pack.name}"
        if not isinstance(outcome := self._outcomes.get(sweep), Analysis):
            return f"{name} failed: {outcome}" if outcome else f"{name}: analysing…"
        wholes = (each for each in opinions({sweep: outcome}, box_px) if not each.branch)
        scores = ", ".join(f"{each.kind} {each.score:.2f}" for each in wholes)
        return f"{name}: {scores}" if scores else outcome.summary

    def _take(self, sweep: Sweep, outcome: Analysis | MammoscopeError) -> None:
        self._outcomes[sweep] = outcome
        self.changed.emit()


def _analyse(models: Models, sweep: Sweep, image: CutImage, progress: Progress) -> Analysis:
    mammogram = load(source_header(image.entry.source))
    if mammogram.digest != image.facts.digest:
        raise MammoscopeError("the source file has changed")
    mask = find_breast(mammogram.grey).with_threshold(image.facts.threshold)
    return models.runners.read(sweep, mammogram, mask, progress)
