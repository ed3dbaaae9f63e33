"""Which patches an export holds, and the copies that level its training classes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cad_core.curation import words
from cad_core.curation.audit import Audit, audit
from cad_core.curation.export.levelling import Item, levelling_copies, turned
from cad_core.curation.review import Review, Status
from cad_core.curation.shards import Pixels


@dataclass(frozen=True)
class Choices:
    balance: bool = False
    reviewed_only: bool = False
    two_classes: bool = False
    """The first paper's task A: normal or abnormal."""


class Selection:
    def __init__(self, review: Review, choices: Choices) -> None:
        self.review, self.choices = review, choices
        self.contents = contents = review.contents
        self.statuses, self.held = review.statuses(), review.held()
        self.classes, self.class_of = contents.classes, contents.class_of
        if choices.two_classes:
            is_lesion = np.isin(contents.patches["label"], words.LESIONS)
            self.class_of = np.where(is_lesion, words.ABNORMAL, self.class_of)
            self.classes = [words.NORMAL, words.ABNORMAL, *{words.UNLABELLED} & set(self.classes)]
        wanted = [Status.KEPT] if choices.reviewed_only else [Status.KEPT, Status.UNREVIEWED]
        self._may_show_names = review.may_show_names()
        may_leave = ~self.held & ~self._may_show_names
        self.included = np.isin(self.statuses, wanted) & may_leave
        self.set_aside = (self.statuses == Status.EXCLUDED) & may_leave
        self.set_aside &= contents.splits != "train"
        self._pseudonyms = contents.by_patch([contents.patient(each) for each in contents.images])
        self.parts = {split: self._items(self.included, split) for split in words.SPLITS}
        """By split; the excluded patches of a split are under "test/excluded" and the like."""
        self.parts |= {f"{s}/excluded": self._items(self.set_aside, s) for s in words.SPLITS[1:]}
        if choices.balance:
            rows = [item.row for item in self.parts["train"]]
            labelled = [row for row in rows if self.class_of[row] != words.UNLABELLED]
            self.parts["train"] += levelling_copies(labelled, self.class_of)

    @property
    def summary(self) -> list[str]:
        def count(status: Status, among: np.ndarray) -> str:
            return f"{(self.statuses[among] == status).sum():,}"

        free = ~self.held
        fate = "left out" if self.choices.reviewed_only else "included"
        lines = [
            f"{self.included.sum():,} of {len(self.contents):,} patches are in the export.",
            f"{count(Status.UNREVIEWED, free & ~self._may_show_names)} unreviewed: {fate}.",
            f"{count(Status.DISPUTED, free)} disputed: left out.",
            f"{count(Status.EXCLUDED, free)} excluded: left out, with {self.set_aside.sum():,} from"
            " validation and test stored apart.",
            f"{self.held.sum():,} in images that are held back: left out.",
        ]
        if (beside := count(Status.UNREVIEWED, free & self._may_show_names)) != "0":
            lines.append(f"{beside} more unreviewed overlap a label or film edge: left out.")
        if self.choices.balance:
            copies = sum(item.degrees > 0 for item in self.parts["train"])
            lines.append(f"{copies:,} flipped and rotated copies level the training classes.")
        if uncut := self.contents.uncut:
            lines.append(f"{words.counted(uncut, 'image')} not cut yet, or unreadable: left out.")
        return lines

    @cached_property
    def audit(self) -> Audit:
        return audit(self.review)

    def pixels(self, items: Sequence[Item]) -> Iterator[tuple[int, Pixels]]:
        """Each item's place in the list, and its pixels; every shard is read once."""
        places = defaultdict(list)
        for place, item in enumerate(items):
            places[item.row].append(place)
        for row, pixels in self.contents.pixels(list(places)):
            for place in places[row]:
                yield place, Pixels(turned(pixels.codes, items[place]), pixels.table)

    def _items(self, chosen: np.ndarray, split: str) -> list[Item]:
        """By pseudonym, since the order of the source files may follow the patients' names."""
        rows = np.flatnonzero(chosen & (self.contents.splits == split))
        rows = rows[np.argsort(self._pseudonyms[rows], kind="stable")]
        return [Item(row) for row in rows.tolist()]
