"""The open study: its films, and what the reader does to them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from app.jobs import Jobs
from app.reading.arrangement import Arrangement, Slot
from app.reading.arrivals import Arrivals
from app.reading.camera import Camera
from app.reading.display import Display
from app.reading.film import Film
from app.reading.models.analyst import Analyst
from app.reading.models.choice import Models
from app.reading.report.draft import Draft
from app.workstation.preferences import Preferences
from cad_core.curation import corrections, verdicts
from cad_core.curation.log import DecisionLog
from cad_core.curation.verdicts import Reason
from cad_core.errors import MammoscopeError, Progress, UnreadableFile
from cad_core.imaging.geometry import Box
from cad_core.imaging.hanging import Layout, counterpart, hang
from cad_core.imaging.header import Header, Side
from cad_core.imaging.studies import Study
from cad_core.inference.lineup import Sweep
from cad_core.patches.grid import Tile, tile_grid
from cad_core.reporting.dicom.stored_marks import StoredMark
from cad_core.reporting.store import ReportStore

FILMS_KEPT = 12
"""Of a larger study and its prior, the rest are decoded when they come on screen."""
_DECODERS = min(4, max(2, os.cpu_count() or 1))
_REST_MS = 120


class Exam(QObject):
    changed = Signal()
    opened = Signal()
    moved = Signal()
    """Only the camera, the window or a measurement changed: the viewports alone need painting."""
    corrected = Signal(Header)
    """The reader has set the threshold, side or view of the image with this header of its own."""
    failed = Signal(object)

    def __init__(self, log: DecisionLog, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self._log, self.preferences = log, preferences
        self.study: Study | None = None
        self.priors: list[Study] = []
        self.prior: Study | None = None
        self.arrangement, self.display, self.camera = Arrangement(), Display(), Camera()
        self.films: dict[Path, Film] = {}
        self.ready: dict[Header, Film] = {}
        """The next study's films, decoded ahead."""
        self.unopened: dict[Path, str] = {}
        """Why an image has no film, unless it is on its way."""
        self.stored_marks: set[StoredMark] = set()
        self.is_partial = False
        self.models = Models(preferences, self)
        self.analyst = Analyst(self.models, self)
        self.arrivals = Arrivals(self, self._settle)
        self.draft = Draft(ReportStore(log.path.parent), self.arrivals.give_way, self)
        self.decoding = Jobs("Opening", _DECODERS, self)
        self.explaining = Jobs("Explaining", 1, self)
        self._gliding = QTimer(self, interval=_REST_MS, singleShot=True)
        self._gliding.timeout.connect(self.moved)
        self.analysing = self.analyst.jobs
        self.analyst.answered.connect(self._analyse)
        self.models.changed.connect(self._change_models)
        self.draft.changed.connect(self.changed)
        self.draft.failed.connect(self.failed)

    @property
    def active(self) -> Film | None:
        image = self.arrangement.active
        return self.films.get(image.path) if image else None

    @property
    def mammograms(self) -> list[Header]:
        """The study's own images that are there to be read, with the reader's corrections."""
        paths = {image.path for image in self.study.mammograms} if self.study else set()
        return [image for image in self.arrangement.images if image.path in paths]

    @property
    def is_gliding(self) -> bool:
        """Whether the camera is likely to move again at once, so that a draft picture will do."""
        return self._gliding.isActive()

    def glide(self) -> None:
        """In place of `moved`, for each step of a drag or of the wheel."""
        self._gliding.start()
        self.moved.emit()

    def open_film(self, image: Header) -> Film:
        """For a worker."""
        return Film.open(image, self._log)

    def is_current(self, film: Film) -> bool:
        """As opposed to the prior's."""
        return film.header in self.arrangement.images

    def sweeps_in(self, slot: Slot) -> tuple[Sweep, ...]:
        """Those whose output a viewport shows."""
        models = self.models
        return (
            models.chosen[slot.is_second].sweeps if self.arrangement.is_doubled else models.sweeps
        )

    def open(self, study: Study | None, priors: Sequence[Study] = ()) -> None:
        self.decoding.cancel_all()
        self.analysing.cancel_all()
        self.study, self.films, self.unopened, self.prior = study, {}, {}, None
        self.arrangement = Arrangement((), Layout[self.preferences.now.layout])
        self.display = self.display.for_next_study()
        self.camera.reset()
        self.arrivals.begin()
        self._gliding.stop()
        self.draft.open(study)
        self.opened.emit()
        self.update(study, priors)

    def update(self, study: Study | None, priors: Sequence[Study]) -> None:
        """Takes in images and priors that have arrived, and leaves the screen as it is."""
        self.study, self.priors = study, list(priors)
        self.draft.study = study
        self.arrangement.add(study.images if study else ())
        chosen = [each for each in priors if self.prior and each.key == self.prior.key]
        self.compare_with(next(iter([*chosen, *priors]), None))

    def compare_with(self, prior: Study | None) -> None:
        if prior != self.prior:
            self.prior = prior
            self.arrangement.prior_images = list(prior.images) if prior else []
            self.arrangement.compares &= prior is not None
        self._settle()

    def cancel(self) -> None:
        for image in self.arrangement.images:
            if image.path in self.decoding and image.path not in self.films:
                self.unopened[image.path] = "Cancelled. Click to open."
        self.analyst.stop()
        self.decoding.cancel_all()
        self.changed.emit()

    def close(self) -> None:
        for each in (self.arrivals, self.explaining, self.decoding, self.analysing):
            each.close()
        self.draft.noting.close(finish=True)

    def show(self, **choices: Any) -> None:
        """Changes fields of the `Display`."""
        self.display = replace(self.display, **choices)
        if choices.get("model"):
            self.display = replace(self.display, report=False)  # their panels share one place
            self._try_again()
        if not self.display.model:
            self.draft.proposal = None
        if choices.keys() == {"windowing"}:
            self.moved.emit()
        else:
            self._settle()

    def arrange(self, change: Callable[[Arrangement], None]) -> None:
        before = self.arrangement.layout, self.arrangement.compares
        change(self.arrangement)
        if (self.arrangement.layout, self.arrangement.compares) != before:
            self.camera.reset()
        self._settle()

    def choose(self, image: Header) -> None:
        self.unopened.pop(image.path, None)
        self.arrange(lambda arrangement: arrangement.choose(image))

    def flag(self, film: Film, box_px: Box, reason: Reason | None) -> None:
        if self._save(verdicts.flag, film.mammogram.digest, box_px, reason):
            film.flags = verdicts.flags(self._log, film.mammogram.digest)
            self.changed.emit()

    def reread_flags(self) -> None:
        for film in (*self.films.values(), *self.arrivals.films.values(), *self.ready.values()):
            film.flags = verdicts.flags(self._log, film.mammogram.digest)
        self.changed.emit()

    def set_threshold(self, film: Film, threshold: int | None) -> None:
        if self._save(corrections.set_threshold, film.digest, threshold):
            film.mask = film.mask.with_threshold(threshold)
            film.threshold_is_chosen = threshold is not None
            film.tiles = {}
            self.draft.proposal = None
            self.analyst.forget(film)
            self.corrected.emit(film.mammogram.header)
            self._settle()

    def set_view(self, film: Film, choice: tuple[Side, str] | None) -> None:
        if self.draft.marks_on(film, any_frame=True):
            self.failed.emit(MammoscopeError("An image with findings keeps its side and view."))
        elif self._save(corrections.set_view, film.digest, choice):
            mammogram, automatic = film.mammogram, film.mask.with_threshold(None)
            film.header = corrections.corrected_header(self._log, film.digest, mammogram.header)
            film.hung = hang(film.header, automatic.grey, automatic.region)
            self.arrangement.correct(film.header)
            self.corrected.emit(mammogram.header)
            self.choose(film.header)

    def _save(self, write: Callable[..., None], digest: str, *decision: object) -> bool:
        """Nothing is shown as decided until it is on disk."""
        try:
            write(self._log, digest, *decision)
        except MammoscopeError as error:
            self.failed.emit(MammoscopeError(f"Not saved: {error}"))
            return False
        return True

    def _settle(self) -> None:
        """Starts whatever work the screen now needs, the images in view first."""
        for path, arrived in self.arrivals.take().items():
            self.films[path] = arrived
            self.arrangement.correct(arrived.header)
        arrangement, shown = self.arrangement, self.arrangement.shown
        arrangement.has_two_models = self.display.model and self.models.is_side_by_side
        pairs = (counterpart(image, arrangement.prior_images) for image in arrangement.images)
        wanted = dict.fromkeys(h.path for h in (*shown, *arrangement.images, *pairs) if h)
        kept = list(wanted)[:FILMS_KEPT]
        self.films = {path: self.films[path] for path in kept if path in self.films}
        own_headers = {h.path: h for each in (self.study, self.prior) if each for h in each.images}
        for path in filter(own_headers.__contains__, kept):
            if film := self.ready.pop(own_headers[path], None):
                self.decoding.cancel(path)
                arrangement.correct(self.films.setdefault(path, film).header)
            if film := self.films.get(path):
                self._tile(film)
            elif path not in self.decoding and path not in self.unopened:
                self._decode(own_headers[path], any(image.path == path for image in shown))
        shown = arrangement.shown
        arrangement.seen.update(image.path for image in shown)
        films = [self.films[image.path] for image in shown if image.path in self.films]
        self.camera.frame(films, [*arrangement.images, *arrangement.prior_images])
        for film in films:
            if self.is_current(film):
                self.draft.note_viewed(film)
            elif self.prior and self.prior.date:
                self.draft.note_compared(self.prior.date)
        self._analyse()

    def _tile(self, film: Film) -> None:
        size_px, tiles = self.display.grid_px, film.tiles
        key = id(tiles), size_px  # a new frame or mask starts a new dictionary
        if self.display.grid and size_px not in tiles and key not in self.decoding:
            mammogram, mask = film.mammogram, film.mask

            def tiled(grid: list[Tile]) -> None:
                tiles[size_px] = grid
                self.changed.emit()

            self.decoding.submit(
                key, lambda _: tile_grid(mammogram.grey, mask, size_px), tiled, self.failed.emit
            )

    def _decode(self, image: Header, is_shown: bool) -> None:
        def work(_: Progress) -> Film:
            if not is_shown:
                self.arrivals.give_way()
            return self.open_film(image)

        def failed(error: MammoscopeError) -> None:
            cause = error.cause if isinstance(error, UnreadableFile) else error
            self.unopened[image.path] = f"{image.title} cannot be shown: {cause}"
            self.failed.emit(error)
            self._settle()

        self.decoding.submit(image.path, work, partial(self.arrivals.add, image.path), failed)

    def _analyse(self) -> None:
        if self.display.model:
            are_coming = any(image.path in self.decoding for image in self.arrangement.images)
            self.analyst.work_on(list(filter(self.is_current, self.films.values())), are_coming)
        self.changed.emit()

    def _try_again(self) -> None:
        self.analyst.is_stopped = False
        for film in self.films.values():
            film.failures = {}

    def _change_models(self) -> None:
        self.analysing.cancel_all()
        self.draft.proposal = None
        self._try_again()
        self.show(branch="")
