"""Puts the open study through the chosen models, one sweep of all its images after another."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from app.jobs import Jobs
from app.reading.film import Film
from app.reading.models.choice import Models
from cad_core.errors import MammoscopeError
from cad_core.inference.analysis import Analysis
from cad_core.inference.lineup import Sweep


class Analyst(QObject):
    answered = Signal()

    def __init__(self, models: Models, parent: QObject) -> None:
        super().__init__(parent)
        self._models = models
        self.jobs = Jobs("Analysing", 1, self)
        self.is_stopped = False

    def work_on(self, films: Sequence[Film], more_are_coming: bool) -> None:
        """A later sweep waits for every image's earlier one, which is quicker and comes first."""
        for sweep in () if self.is_stopped else self._models.sweeps:
            waiting = [f for f in films if sweep not in f.analyses and sweep not in f.failures]
            for film in waiting:
                if (film, sweep) not in self.jobs:
                    self._analyse(film, sweep)
            if waiting or more_are_coming:
                return

    def stop(self) -> None:
        self.is_stopped = True
        self.jobs.cancel_all()

    def forget(self, film: Film) -> None:
        film.analyses, film.failures = {}, {}
        for sweep in self._models.sweeps:
            self.jobs.cancel((film, sweep))

    def _analyse(self, film: Film, sweep: Sweep) -> None:
        def done(analysis: Analysis) -> None:
            film.analyses[sweep] = analysis
            self.answered.emit()

        def failed(error: MammoscopeError) -> None:
            film.failures[sweep] = str(error)
            self.answered.emit()

        read, mask = self._models.runners.read, film.mask
        self.jobs.submit(
            (film, sweep),
            lambda progress: read(sweep, film.mammogram, mask, progress),
            done,
            failed,
        )
