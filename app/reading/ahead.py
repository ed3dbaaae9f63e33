"""Work done ahead of the reader: the next study is decoded, and those after it are analysed."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from app.jobs import Jobs
from app.reading.arrangement import Arrangement
from app.reading.camera import Camera, Pair
from app.reading.display import Display
from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.picture import Picture, hand_out, prepared
from cad_core.errors import Progress
from cad_core.imaging.hanging import Layout, places
from cad_core.imaging.header import Header
from cad_core.imaging.studies import Study
from cad_core.inference.lineup import Sweep
from cad_core.inference.manifest import Kind
from cad_core.inference.scope import excluded_by_header
from cad_core.inference.study_scores import StudyScores, highest, study_scores

STUDIES_AHEAD = 3
"""With scores in the worklist, all are analysed."""


class _Score(NamedTuple):
    malignancy: float | None = None
    is_misfit: bool = False
    """The image is too small or too coarse for this sweep, though another may score it."""


_Scores = tuple[Header, dict[Sweep, _Score]]
"""An image with the side that the reader gave it, and what each finished sweep made of it."""


class Ahead(QObject):
    """One image at a time, and none is begun while the open study waits for anything."""

    scored = Signal()

    def __init__(self, exam: Exam) -> None:
        super().__init__(exam)
        self._exam = exam
        self.decoding, self.analysing = Jobs("Preloading", 1, self), Jobs("Scoring", 1, self)
        self._scores: dict[Header, _Scores] = {}
        self._to_decode: list[Header] = []
        self._to_score: list[Study] = []
        self._next_images: Sequence[Header] = ()
        self._is_fitted = True
        self._wanted: set[Header] = set()
        for jobs in (exam.decoding, exam.analysing, self.decoding, self.analysing):
            jobs.changed.connect(self._work)
        exam.corrected.connect(self._forget)
        exam.models.changed.connect(self._change_models)

    def scores(self, study: Study) -> StudyScores:
        """A view counts only once every sweep in use that fits it has scored it."""
        views = {
            image: highest(each.malignancy for each in scores.values() if not each.is_misfit)
            for image, scores in map(self._in_use, study.mammograms)
        }
        return study_scores(views)

    def has_begun(self, study: Study) -> bool:
        """A quick way to pass over the thousands that have no score yet."""
        return not self._scores.keys().isdisjoint(study.images)

    def not_examined(self, study: Study) -> set[Kind]:
        """The kinds that a model in use seeks, but could not in one of the views."""
        return {
            kind
            for _, scores in map(self._in_use, study.mammograms)
            for kind in _kinds_missed(scores)
        }

    def plan(self, following: Sequence[Study], earlier: Sequence[Study]) -> None:
        """Given the worklist's studies after the open one, and before it."""
        exam, settings = self._exam, self._exam.preferences.now
        studies = [*filter(None, [exam.study]), *following]
        if exam.preferences.uses_scores:
            studies += earlier
        else:
            studies = studies[: 1 + STUDIES_AHEAD] if settings.works_ahead else []
        self._to_score = studies
        images = following[0].images if following and settings.works_ahead else ()
        self._next_images = images
        first = [place.images[0] for place in places(images, Layout.FOUR) if place.images]
        self._to_decode = first or list(images[:1])
        exam.ready = {image: film for image, film in exam.ready.items() if image in self._to_decode}
        self._to_decode = [image for image in self._to_decode if image not in exam.ready]
        self._wanted = {*self._to_decode}
        self._work()

    def close(self) -> None:
        self.analysing.close()  # first, since it takes up work when decoding ends
        self.decoding.close()

    def _known(self, image: Header) -> _Scores:
        return self._scores.get(image, (image, {}))

    def _in_use(self, image: Header) -> _Scores:
        corrected, known = self._known(image)
        return corrected, {sweep: known.get(sweep, _Score()) for sweep in self._exam.models.sweeps}

    def _work(self) -> None:
        exam = self._exam
        if exam.decoding.busy or self.decoding.busy:
            return
        if self._to_decode:
            image = self._to_decode.pop(0)
            self.decoding.submit(
                image,
                partial(self._open, image),
                partial(self._decoded, image),
                lambda _: None,  # it is tried again, and reported, when the study is opened
            )
        elif not self._is_fitted and (viewport_px := exam.arrivals.first_view):
            self._is_fitted = True
            next_up = Arrangement(self._next_images, Layout[exam.preferences.now.layout])
            films, ratio = list(exam.ready.values()), exam.arrivals.device_ratio
            fit = partial(_fit, next_up, films, viewport_px, ratio)
            self.decoding.submit("fit", fit, hand_out, lambda _: None)
        elif not (exam.analysing.busy or self.analysing.busy):
            self._score_next()

    def _score_next(self) -> None:
        sweeps = self._exam.models.sweeps
        for study in self._to_score:
            # The open study is decoded already, so its quick sweep need not wait for a slow one.
            rounds = [(sweep,) for sweep in sweeps] if study is self._exam.study else [sweeps]
            for wanted, image in product(rounds, study.images):
                known = self._known(image)[1]
                missing = [sweep for sweep in wanted if sweep not in known]
                if missing and not excluded_by_header(image):
                    self._submit(image, missing)
                    return

    def _submit(self, image: Header, sweeps: list[Sweep]) -> None:
        film = self._exam.films.get(image.path) or self._exam.ready.get(image)
        keep = partial(self._keep, image)
        self.analysing.submit(
            image,
            partial(self._score, image, film, sweeps),
            keep,
            lambda _: keep((image, dict.fromkeys(sweeps, _Score()))),
        )

    def _open(self, image: Header, _: Progress) -> Film:
        self._exam.arrivals.give_way()
        return self._exam.open_film(image)

    def _decoded(self, image: Header, film: Film) -> None:
        if image in self._wanted:
            self._exam.ready[image], self._is_fitted = film, False
            self._to_decode = [each for each in self._to_decode if each != image]

    def _score(
        self, image: Header, film: Film | None, sweeps: list[Sweep], progress: Progress
    ) -> _Scores:
        self._exam.arrivals.give_way()
        film, read = film or self._exam.open_film(image), self._exam.models.runners.read
        found = {sweep: read(sweep, film.mammogram, film.mask, progress) for sweep in sweeps}
        return film.header, {
            sweep: _Score(each.malignancy if each.maps else None, bool(each.misfits))
            for sweep, each in found.items()
        }

    def _change_models(self) -> None:
        """What could not be scored is tried again."""
        self._to_score = []
        self._scores = {
            image: each for image, each in self._scores.items() if _Score() not in each[1].values()
        }
        self.analysing.cancel_all()
        self.scored.emit()

    def _forget(self, image: Header) -> None:
        self._scores.pop(image, None)
        self.analysing.cancel(image)
        self.scored.emit()

    def _keep(self, image: Header, scores: _Scores) -> None:
        self._scores[image] = scores[0], self._known(image)[1] | scores[1]
        self.scored.emit()


def _fit(
    arrangement: Arrangement, films: list[Film], viewport_px: Pair, ratio: float, _: Progress
) -> dict[Film, Picture]:
    """The films as they will first be shown."""
    for film in films:
        arrangement.correct(film.header)
    shown, camera = [each for each in films if each.header in arrangement.shown], Camera()
    camera.resize(*viewport_px)
    camera.frame(shown, arrangement.images)
    return prepared(shown, camera, ratio, Display())


def _kinds_missed(scores: dict[Sweep, _Score]) -> set[Kind]:
    """Side by side, one model may seek what the other could not."""
    sought = {kind for sweep in scores for kind in sweep.look.kinds}
    return sought - {k for s, each in scores.items() if not each.is_misfit for k in s.look.kinds}
