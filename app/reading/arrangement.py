"""Which of a study's images are on the screen."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from cad_core.imaging.hanging import Layout, Technique, counterpart, in_hanging_order, places
from cad_core.imaging.header import Header, Side


@dataclass(frozen=True)
class Slot:
    """What one viewport holds."""

    title: str
    image: Header | None
    alternatives: int = 0
    """How many other images of the study have the same side and view."""
    is_prior: bool = False
    is_second: bool = False
    """The same image again, for the second of two models."""


class Arrangement:
    def __init__(self, images: Iterable[Header] = (), preferred: Layout = Layout.FOUR) -> None:
        self.images = in_hanging_order(list(images))
        self.prior_images: list[Header] = []
        self.compares = False
        self.has_two_models = False
        self._preferred = preferred
        self.seen: set[Path] = set()
        self._chosen_layout: Layout | None = None
        self._before_single: Layout | None = None
        self._recent: list[Path] = []

    @property
    def layout(self) -> Layout:
        """Until the reader chooses, the usual one, or a smaller that holds every CC and MLO."""
        if self._chosen_layout:
            return self._chosen_layout
        views = {place.view for place in places(self.images, Layout.FOUR) if place.images}
        if len(self.images) < 2 or not views:
            return Layout.SINGLE
        return self._preferred if len(views) == 2 else Layout(views.pop())

    @property
    def is_doubled(self) -> bool:
        """Beside the prior there is no room for it, and two models share one viewport."""
        return self.has_two_models and not self.compares

    @property
    def slots(self) -> list[Slot]:
        """The current study's, then, in the same order, its prior's or the second model's."""
        current = self._current_slots
        if self.is_doubled:
            return current + [replace(slot, is_second=True) for slot in current]
        return current + [self._prior_slot(slot) for slot in current if self.compares]

    def _prior_slot(self, slot: Slot) -> Slot:
        if slot.image:
            return Slot(slot.title, counterpart(slot.image, self.prior_images), is_prior=True)
        same = (each for each in in_hanging_order(self.prior_images) if each.title == slot.title)
        return Slot(slot.title, next(same, None), is_prior=True)

    @property
    def _current_slots(self) -> list[Slot]:
        if self.layout is Layout.SINGLE:
            image = self._latest_of(self.images)
            if image is None:
                return []
            same = sum(each.title == image.title for each in self.images) if image.view else 1
            return [Slot(image.title, image, same - 1)]
        return [
            Slot(place.side + place.view, self._latest_of(place.images), len(place.images[1:]))
            for place in places(self.images, self.layout)
            if self.layout is not Layout.FOUR or self.only_side in (None, place.side)
        ]

    @property
    def only_side(self) -> Side | None:
        """Of a study of one breast, whose views take the room of all four."""
        sides = {image.side for image in self.images}
        return sides.pop() if len(sides) == 1 else None

    @property
    def shown(self) -> list[Header]:
        return [slot.image for slot in self.slots if slot.image and not slot.is_second]

    @property
    def active(self) -> Header | None:
        """The current study's image on screen that the reader last chose."""
        return self._latest_of(slot.image for slot in self._current_slots if slot.image)

    def set_layout(self, layout: Layout) -> None:
        if active := self.active:
            self._remember(active)
        if self.layout is not Layout.SINGLE:
            self._before_single = self.layout
        self._chosen_layout = layout

    def overview(self) -> None:
        self._preferred, self._chosen_layout, self.compares = Layout.FOUR, None, False

    def toggle_single(self) -> None:
        if self.layout is Layout.SINGLE:
            self._chosen_layout = self._before_single
        else:
            self.set_layout(Layout.SINGLE)

    def choose(self, image: Header) -> None:
        """Brings an image on screen: in its own place if the layout has one, else alone."""
        if image in self.prior_images:
            pair = [slot.image for slot in self._current_slots if slot.title == image.title]
            if pair and pair[0]:
                self._remember(pair[0])
            return
        if not any(image in place.images for place in places(self.images, self.layout)):
            self.set_layout(Layout.SINGLE)
        self._remember(image)

    def step(self, by: int) -> None:
        active = self.active
        index = self.images.index(active) + by if active else 0
        self.choose(self.images[index % len(self.images)])

    @property
    def techniques(self) -> list[Technique]:
        """Those in which the active image's view was taken."""
        active = self.active
        same = {Technique.of(each) for each in self.images if active and each.title == active.title}
        return [each for each in Technique if each in same]

    def next_technique(self) -> None:
        """Every view goes from 2D to synthetic to stack, as far as it has them."""
        if (active := self.active) is None:
            return
        techniques = self.techniques
        wanted = techniques[(techniques.index(Technique.of(active)) + 1) % len(techniques)]
        images = [each for each in reversed(self.images) if Technique.of(each) is wanted]
        for image in sorted(images, key=lambda each: each.title == active.title):
            self._remember(image)

    def add(self, images: Iterable[Header]) -> None:
        known = {image.path for image in self.images}
        self.images = in_hanging_order([*self.images, *(h for h in images if h.path not in known)])

    def correct(self, image: Header) -> None:
        """Takes the reader's side and view for one image."""
        self.images = in_hanging_order([image if h.path == image.path else h for h in self.images])
        self.prior_images = [image if h.path == image.path else h for h in self.prior_images]

    def _remember(self, image: Header) -> None:
        self._recent = [image.path, *(path for path in self._recent if path != image.path)]

    def _latest_of(self, images: Iterable[Header]) -> Header | None:
        by_path = {image.path: image for image in images}
        return next((by_path[path] for path in (*self._recent, *by_path) if path in by_path), None)
