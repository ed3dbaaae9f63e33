"""One reader's way through a queue of patches: pages, selection, verdicts, undo and redo."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from cad_core.curation.review import Review, Sheet, Status
from cad_core.curation.verdicts import KEPT, READING, RULING, Verdict
from cad_core.patches.hints import WORTH_SAYING, Hint

_Changes = dict[int, Verdict | None]


@dataclass(frozen=True)
class Filter:
    """An empty field lets everything through."""

    status: str = ""
    """By this reader's own verdict."""
    hint: str = ""
    split: str = ""
    class_name: str = ""
    order: str = ""
    """Likely bad patches first, unless it is "image"."""


@dataclass(frozen=True)
class _Step:
    before: _Changes
    after: _Changes


class Labelling:
    """The queue stays as it is while verdicts are given, so nothing moves under the reader."""

    def __init__(self, review: Review, reader: str, topic: str = READING) -> None:
        self.review, self.reader, self.topic = review, reader, topic
        self.page_size = 1
        self.undoable: list[_Step] = []
        self.redoable: list[_Step] = []
        self.choose(Filter())

    def choose(self, wanted: Filter) -> None:
        """Makes the queue, and goes to its first patch without a verdict."""
        contents, self.filter = self.review.contents, wanted
        passes = np.ones(len(contents), bool)
        if self.topic == RULING:
            passes &= self.review.readers_say() == Status.DISPUTED
        if wanted.status:
            passes &= self.sheet.statuses == Status[wanted.status.upper()]
        if wanted.hint:
            passes &= contents.hints[:, list(Hint).index(Hint(wanted.hint))] >= WORTH_SAYING
        if wanted.split:
            passes &= contents.splits == wanted.split
        if wanted.class_name:
            passes &= contents.class_of == wanted.class_name
        self.queue = contents.blind_order[passes[contents.blind_order]]
        if wanted.order != "image":
            self.queue = self.queue[np.argsort(-contents.hints[self.queue].max(1), kind="stable")]
        self.go_to_unreviewed()

    @property
    def sheet(self) -> Sheet:
        return self.review.sheet(self.topic, self.reader)

    @property
    def page_start(self) -> int:
        return self.cursor - self.cursor % self.page_size

    def page(self, ahead: int = 0) -> list[int]:
        start = max(0, self.page_start + ahead * self.page_size)
        return self.queue[start : start + self.page_size].tolist()

    @property
    def current(self) -> int | None:
        return int(self.queue[self.cursor]) if len(self.queue) else None

    @property
    def selection(self) -> list[int]:
        """Never beyond the page."""
        return [row for row in self.page() if row in self._marked] or [
            row for row in self.page() if row == self.current
        ]

    def go_to(self, position: int, extend: bool = False) -> None:
        """With `extend`, selects all from where the selection began."""
        self.cursor = max(0, min(position, len(self.queue) - 1))
        if not extend:
            self._anchor = self.cursor
        first, last = sorted((self._anchor, self.cursor))
        self._marked = set(self.queue[first : last + 1].tolist())

    def go_to_row(self, row: int) -> None:
        if (places := np.flatnonzero(self.queue == row)).size:
            self.go_to(int(places[0]))

    def go_to_unreviewed(self) -> None:
        waiting = np.flatnonzero(self.sheet.statuses[self.queue] == Status.UNREVIEWED)
        self.go_to(int(waiting[0]) if waiting.size else 0)

    def turn(self, pages: int) -> None:
        if 0 <= (start := self.page_start + pages * self.page_size) < len(self.queue):
            self.go_to(start)

    def toggle(self, position: int) -> None:
        self._marked ^= {int(self.queue[position])}
        self.cursor = self._anchor = position

    def select_page(self) -> None:
        self._marked = set(self.page())

    def judge(self, verdict: Verdict | None, drawn: Collection[int]) -> None:
        """Gives the selected patches that are on screen a verdict, and steps on within the page."""
        selection = self.selection
        if rows := [row for row in selection if row in drawn]:
            self._do(dict.fromkeys(rows, verdict))
            after = self.page_start + self.page().index(selection[-1]) + (verdict is not None)
            last = self.page_start + self.page_size - 1
            self.go_to(after if self.topic == RULING else min(after, last))

    def keep_rest(self, drawn: Collection[int]) -> None:
        """Keeps what was drawn and has no verdict. Moves on only if the whole page was drawn."""
        page = self.page()
        self.review.catch_up(self.reader, [row for row in page if row not in self.sheet.verdicts])
        self._do({row: KEPT for row in page if row in drawn and row not in self.sheet.verdicts})
        if all(row in drawn for row in page):
            self.turn(1)

    def undo(self) -> None:
        self._replay(self.undoable[-1].before)
        self.redoable.append(self.undoable.pop())

    def redo(self) -> None:
        self._replay(self.redoable[-1].after)
        self.undoable.append(self.redoable.pop())

    def _do(self, changes: _Changes) -> None:
        given = self.sheet.verdicts
        if changes := {row: new for row, new in changes.items() if given.get(row) != new}:
            before = {row: given.get(row) for row in changes}
            self.review.decide(self.topic, self.reader, changes)
            self.undoable.append(_Step(before, changes))
            self.redoable.clear()

    def _replay(self, changes: _Changes) -> None:
        self.review.decide(self.topic, self.reader, changes)
        self.go_to_row(next(iter(changes)))
