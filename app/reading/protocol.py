"""The reading protocol: one key steps through a study's hangings."""

from collections.abc import Iterator
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from app.reading.arrangement import Arrangement
from app.reading.exam import Exam
from app.reading.lightbox import Lightbox
from cad_core.imaging.hanging import Layout, counterpart, places
from cad_core.imaging.header import Header
from cad_core.workstation.settings import Step

_LAYOUTS = {"Overview": Layout.FOUR, "CC": Layout.CC, "MLO": Layout.MLO}


@dataclass(frozen=True)
class Hanging:
    step: Step
    layout: Layout
    images: tuple[Header, ...]

    @property
    def is_tiled(self) -> bool:
        return self.step == "1:1 tiles"

    @property
    def compares(self) -> bool:
        return self.step.endswith("prior")

    def is_up(self, arrangement: Arrangement) -> bool:
        is_laid_out = (arrangement.layout, arrangement.compares) == (self.layout, self.compares)
        return is_laid_out and any(image in self.images for image in arrangement.shown)

    def hang(self, arrangement: Arrangement) -> None:
        arrangement.set_layout(self.layout)
        arrangement.compares = self.compares
        for image in reversed(self.images):
            arrangement.choose(image)


class Protocol(QObject):
    finished = Signal()

    def __init__(self, exam: Exam, lightbox: Lightbox) -> None:
        super().__init__(exam)
        self._exam, self._lightbox = exam, lightbox
        self._index: int | None = None
        self._tile = self._tile_count = 0
        self._awaited: Header | None = None
        self._hung: Hanging | None = None
        self._position = ""
        exam.opened.connect(self._restart)
        exam.changed.connect(self._resume)

    @property
    def position(self) -> str:
        """Nothing, once the reader has hung something else."""
        return self._position if self._hung and self._hung.is_up(self._exam.arrangement) else ""

    def step(self, by: int) -> None:
        hangings = self._hangings()
        if self._awaited and self._awaited.path in self._exam.decoding:
            return  # a press while the image is on its way would skip all its tiles
        if not hangings:
            self.finished.emit()
            return
        if self._index is None:  # the first hanging is passed over if it is what is on screen
            now, first = self._exam.arrangement, hangings[0]
            is_up = first.layout is now.layout and not (first.is_tiled or first.compares)
            self._index = 0 if is_up else -1
        if 0 <= self._tile + by < self._tile_count:
            self._tile += by
        elif self._index + by >= len(hangings):
            self.finished.emit()
            return
        elif self._index + by >= 0:
            self._index, self._tile, self._tile_count = self._index + by, 0 if by > 0 else -1, 0
        else:
            return
        self._index = min(self._index, len(hangings) - 1)
        self._hung = hanging = hangings[self._index]
        self._position = f"{hanging.step}, {self._index + 1} of {len(hangings)}"
        self._awaited = hanging.images[0] if hanging.is_tiled else None
        self._exam.camera.reset()
        self._exam.arrange(hanging.hang)

    def _restart(self) -> None:
        self._index, self._awaited, self._tile, self._tile_count = None, None, 0, 0
        self._hung = None

    def _resume(self) -> None:
        """Goes to the tile once its image is decoded."""
        exam, film = self._exam, self._exam.active
        if not (film and self._awaited and film.header.path == self._awaited.path):
            return
        self._awaited, camera = None, exam.camera
        viewport = self._lightbox.active_viewport
        camera.px_per_mm = camera.actual_scale(film, viewport.devicePixelRatioF())
        in_view = viewport.to_viewport(film).inverted()[0].mapRect(viewport.rect().toRectF())
        tiles = film.coverage.tiles(film.hung, in_view.width(), in_view.height())
        self._tile, self._tile_count = self._tile % len(tiles), len(tiles)
        camera.look_at(film, tiles[self._tile].center, camera.scale)
        self._position += f": {film.header.title}, tile {self._tile + 1} of {len(tiles)}"
        exam.moved.emit()

    def _hangings(self) -> list[Hanging]:
        return [each for step in self._exam.preferences.now.protocol for each in self._of(step)]

    def _of(self, step: Step) -> Iterator[Hanging]:
        """None, if the study has nothing for that step."""
        images, priors = self._exam.mammograms, self._exam.arrangement.prior_images
        layout = _LAYOUTS.get(step.split()[0])
        hung = [each.images[0] for each in places(images, layout or Layout.FOUR) if each.images]
        if layout:
            has_prior = any(counterpart(image, priors) for image in hung)
            is_overview_of_one_pair = layout is Layout.FOUR and len({h.view for h in hung}) < 2
            if hung and not is_overview_of_one_pair and (has_prior or not step.endswith("prior")):
                yield Hanging(step, layout, tuple(hung))
            return
        if step == "Other images":
            singles = [image for image in images if image not in hung]
        else:
            singles = [image for image in hung or images if image.frames == 1]
        for image in singles:
            yield Hanging(step, Layout.SINGLE, (image,))
