"""The open study: its films, and what the reader does to them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from app.jobs import Jobs
from app.reading.arrangement import Arrangement
from app.reading.camera import Camera
from app.reading.display import Display
from app.reading.film import Film
from app.reading.model import Model
from cad_core.curation import corrections, verdicts
from cad_core.curation.log import DecisionLog
from cad_core.curation.verdicts import Reason
from cad_core.errors import MammoscopeError, UnreadableFile
from cad_core.imaging.geometry import Box
from cad_core.imaging.hanging import hang
from cad_core.imaging.header import Header, Side
from cad_core.imaging.studies import Study
from cad_core.inference.analysis import Analysis
from cad_core.patches.grid import tile_grid

FILMS_KEPT = 10
"""Of a larger study, the rest are decoded when they come on screen."""


class Exam(QObject):
    changed = Signal()
    moved = Signal()
    """Only the camera, the window or a ruler changed: the viewports alone need painting."""
    failed = Signal(object)

    def __init__(self, log: DecisionLog, parent: QObject) -> None:
        super().__init__(parent)
        self._log = log
        self.study: Study | None = None
        self.arrangement, self.display, self.camera = Arrangement(), Display(), Camera()
        self.films: dict[Path, Film] = {}
        self.unopened: dict[Path, str] = {}
        """Why an image has no film, unless it is on its way."""
        self.model = Model()
        self.decoding, self.analysing = Jobs("Opening", 2, self), Jobs("Analysing", 1, self)
        self._model_is_stopped = False

    @property
    def active(self) -> Film | None:
        image = self.arrangement.active
        return self.films.get(image.path) if image else None

    def open(self, study: Study | None) -> None:
        self.decoding.cancel_all()
        self.analysing.cancel_all()
        self.study, self.films, self.unopened = study, {}, {}
        self.arrangement = Arrangement(study.images if study else ())
        self.display = self.display.for_next_study()
        self.camera.reset()
        self._settle()

    def cancel(self) -> None:
        for image in self.arrangement.images:
            if image.path in self.decoding and image.path not in self.films:
                self.unopened[image.path] = "Cancelled. Click to open."
        self._model_is_stopped = True
        self.decoding.cancel_all()
        self.analysing.cancel_all()
        self.changed.emit()

    def show(self, **choices: Any) -> None:
        """Changes fields of the `Display`."""
        self.display = replace(self.display, **choices)
        if choices.get("model"):
            self._model_is_stopped = False
            for film in self.films.values():
                film.analysis_error = ""
        if choices.keys() == {"windowing"}:
            self.moved.emit()
        else:
            self._settle()

    def arrange(self, change: Callable[[Arrangement], None]) -> None:
        before = self.arrangement.layout
        change(self.arrangement)
        if self.arrangement.layout is not before:
            self.camera.reset()
        self._settle()

    def choose(self, image: Header) -> None:
        self.unopened.pop(image.path, None)
        self.arrange(lambda arrangement: arrangement.choose(image))

    def step_frame(self, by: int) -> None:
        if (film := self.active) and 0 <= film.mammogram.frame + by < film.header.frames:
            self._decode(film.mammogram.header, film.mammogram.frame + by)

    def flag(self, film: Film, box_px: Box, reason: Reason | None) -> None:
        if self._save(verdicts.flag, film, box_px, reason):
            film.flags = verdicts.flags(self._log, film.mammogram.digest)
            self.changed.emit()

    def set_threshold(self, film: Film, threshold: int | None) -> None:
        if self._save(corrections.set_threshold, film, threshold):
            film.mask = film.mask.with_threshold(threshold)
            film.threshold_is_chosen = threshold is not None
            film.tiles, film.analysis = {}, None
            self.analysing.cancel(film)
            self._settle()

    def set_view(self, film: Film, choice: tuple[Side, str] | None) -> None:
        if self._save(corrections.set_view, film, choice):
            mammogram, automatic = film.mammogram, film.mask.with_threshold(None)
            film.header = corrections.corrected_header(
                self._log, mammogram.digest, mammogram.header
            )
            film.hung = hang(film.header, automatic.grey, automatic.region)
            self.arrangement.correct(film.header)
            self.choose(film.header)

    def _save(self, write: Callable[..., None], film: Film, *decision: object) -> bool:
        """Nothing is shown as decided until it is on disk."""
        try:
            write(self._log, film.mammogram.digest, *decision)
        except MammoscopeError as error:
            self.failed.emit(MammoscopeError(f"Not saved: {error}"))
            return False
        return True

    def _settle(self) -> None:
        """Starts whatever work the screen now needs, the images in view first."""
        shown = self.arrangement.shown
        wanted = {image.path: image for image in (*shown, *self.arrangement.images)}
        kept = list(wanted)[:FILMS_KEPT]
        self.films = {path: self.films[path] for path in kept if path in self.films}
        own_headers = {image.path: image for image in self.study.images} if self.study else {}
        for path in kept:
            if film := self.films.get(path):
                self._complete(film)
            elif path not in self.decoding and path not in self.unopened:
                self._decode(own_headers[path])
        self.arrangement.seen.update(image.path for image in shown)
        films = [self.films[image.path] for image in shown if image.path in self.films]
        self.camera.frame(films, self.arrangement.images)
        self.changed.emit()

    def _complete(self, film: Film) -> None:
        size_px, mask, tiles = self.display.grid_px, film.mask, film.tiles
        if self.display.grid and size_px not in tiles and (mask, size_px) not in self.decoding:

            def tiled(grid: list[Any]) -> None:
                tiles[size_px] = grid
                self.changed.emit()

            self.decoding.submit(
                (mask, size_px),
                lambda _: tile_grid(film.mammogram.grey, mask, size_px),
                tiled,
                self.failed.emit,
            )
        has_outcome = film.analysis or film.analysis_error or film in self.analysing
        if self.display.model and not has_outcome and not self._model_is_stopped:
            self._analyse(film)

    def _decode(self, image: Header, frame: int | None = None) -> None:
        def done(film: Film) -> None:
            self.films[image.path] = film
            self.arrangement.correct(film.header)
            self._settle()

        def failed(error: MammoscopeError) -> None:
            cause = error.cause if isinstance(error, UnreadableFile) else error
            self.unopened[image.path] = f"{image.path.name} cannot be shown: {cause}"
            self.failed.emit(error)
            self.changed.emit()

        self.decoding.submit(image.path, lambda _: Film.open(image, self._log, frame), done, failed)

    def _analyse(self, film: Film) -> None:
        def done(analysis: Analysis) -> None:
            film.analysis = analysis
            self.changed.emit()

        def failed(error: MammoscopeError) -> None:
            film.analysis_error = str(error)
            self.changed.emit()

        mask = film.mask
        self.analysing.submit(
            film, lambda progress: self.model.read(film.mammogram, mask, progress), done, failed
        )
