"""Which of a study's images are on the screen."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cad_core.imaging.hanging import Layout, in_hanging_order, places
from cad_core.imaging.header import Header


@dataclass(frozen=True)
class Slot:
    """What one viewport holds."""

    title: str
    image: Header | None
    alternatives: int = 0
    """How many other images of the study have the same side and view."""


class Arrangement:
    def __init__(self, images: Iterable[Header] = ()) -> None:
        self.images = in_hanging_order(list(images))
        self.seen: set[Path] = set()
        self._chosen_layout: Layout | None = None
        self._before_single: Layout | None = None
        self._recent: list[Path] = []

    @property
    def layout(self) -> Layout:
        """Until the reader chooses, the smallest that holds every CC and MLO."""
        if self._chosen_layout:
            return self._chosen_layout
        views = {place.view for place in places(self.images, Layout.FOUR) if place.images}
        if len(self.images) < 2 or not views:
            return Layout.SINGLE
        return Layout.FOUR if len(views) == 2 else Layout((views.pop(),))

    @property
    def slots(self) -> list[Slot]:
        if self.layout is Layout.SINGLE:
            image = self._latest_of(self.images)
            if image is None:
                return []
            same = sum(each.title == image.title for each in self.images) if image.view else 1
            return [Slot(image.title, image, same - 1)]
        return [
            Slot(place.side + place.view, self._latest_of(place.images), len(place.images[1:]))
            for place in places(self.images, self.layout)
        ]

    @property
    def shown(self) -> list[Header]:
        return [slot.image for slot in self.slots if slot.image]

    @property
    def active(self) -> Header | None:
        """The image on screen that the reader last chose."""
        return self._latest_of(self.shown)

    def set_layout(self, layout: Layout) -> None:
        if active := self.active:
            self._remember(active)
        if self.layout is not Layout.SINGLE:
            self._before_single = self.layout
        self._chosen_layout = layout

    def toggle_single(self) -> None:
        if self.layout is Layout.SINGLE:
            self._chosen_layout = self._before_single
        else:
            self.set_layout(Layout.SINGLE)

    def choose(self, image: Header) -> None:
        """Brings an image on screen: in its own place if the layout has one, else alone."""
        if not any(image in place.images for place in places(self.images, self.layout)):
            self.set_layout(Layout.SINGLE)
        self._remember(image)

    def step(self, by: int) -> None:
        active = self.active
        index = self.images.index(active) + by if active else 0
        self.choose(self.images[index % len(self.images)])

    def correct(self, image: Header) -> None:
        """Takes the reader's side and view for one image."""
        self.images = in_hanging_order([image if h.path == image.path else h for h in self.images])

    def _remember(self, image: Header) -> None:
        self._recent = [image.path, *(path for path in self._recent if path != image.path)]

    def _latest_of(self, images: Iterable[Header]) -> Header | None:
        by_path = {image.path: image for image in images}
        return next((by_path[path] for path in (*self._recent, *by_path) if path in by_path), None)
