"""Everyone's verdicts on a data set, and what they come to."""

import functools
import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from enum import IntEnum

import numpy as np

from cad_core.curation import verdicts
from cad_core.curation.contents import Contents, CutImage
from cad_core.curation.log import DecisionLog
from cad_core.curation.verdicts import READING, RULING, Reason, Verdict
from cad_core.imaging.geometry import Box

RULE = (
    "An adjudicator's verdict is final. Otherwise a patch is kept or excluded when all who judged"
    " it agree, and disputed when they do not. Disputed patches are left out of exports."
)
_RELEASE = "release"
_INHERITED_SHARE = 0.5


class Status(IntEnum):
    UNREVIEWED, KEPT, EXCLUDED, DISPUTED = range(4)

    def __str__(self) -> str:
        return self.name.lower()


class Sheet:
    """One reader's verdict on each patch, or the adjudicators'."""

    def __init__(self, count: int) -> None:
        self.verdicts: dict[int, Verdict] = {}
        self.statuses = np.zeros(count, np.int8)

    def put(self, row: int, verdict: Verdict | None) -> None:
        if verdict:
            self.verdicts[row] = verdict
            self.statuses[row] = Status.EXCLUDED if verdict.reason else Status.KEPT
        else:
            self.verdicts.pop(row, None)
            self.statuses[row] = Status.UNREVIEWED


@functools.lru_cache(256)
def _verdict(value: str) -> Verdict | None:
    return verdicts.from_value(json.loads(value))


def _mask_name(image: CutImage) -> str:
    return f"threshold {image.facts.threshold}"


class Review:
    def __init__(self, contents: Contents, log: DecisionLog) -> None:
        self.contents, self.log = contents, log
        self.sheets: dict[str, Sheet] = defaultdict(lambda: Sheet(len(contents)))
        self.rulings = Sheet(len(contents))
        digests = {image.facts.digest for image in contents.images}
        self._elsewhere: dict[tuple[str, str, str], Verdict | None] = {}
        """Verdicts on boxes that are no patch here, by reader, image and box."""
        for each in log.history(digests, READING):
            if (row := contents.rows.get((each.image, each.subject))) is not None:
                self.sheets[each.reader].put(row, _verdict(each.value))
            else:
                self._elsewhere[each.reader, each.image, each.subject] = _verdict(each.value)
        self._inherit()
        for each in log.history(digests, RULING):
            if (row := contents.rows.get((each.image, each.subject))) is not None:
                self.rulings.put(row, _verdict(each.value))
        self._releases: dict[str, tuple[str, bool]] = {
            each.image: (each.subject, json.loads(each.value))
            for each in log.history(digests, _RELEASE)
        }

    @property
    def readers(self) -> list[str]:
        return sorted(name for name, sheet in list(self.sheets.items()) if sheet.verdicts)

    def decide(self, topic: str, reader: str, changes: Mapping[int, Verdict | None]) -> None:
        """Nothing changes here unless all of it is on disk."""
        entries = [(*self.contents.keys[row], verdicts.to_value(v)) for row, v in changes.items()]
        self.log.record_all(reader, topic, entries)
        for row, verdict in changes.items():
            self.sheet(topic, reader).put(row, verdict)

    def catch_up(self, reader: str, rows: Collection[int]) -> None:
        """Takes in what this reader has said of these patches in another window."""
        keys = {self.contents.keys[row]: row for row in rows}
        for each in self.log.history({digest for digest, _ in keys}, READING):
            row = keys.get((each.image, each.subject))
            if each.reader == reader and row is not None:
                self.sheets[reader].put(row, _verdict(each.value))

    def sheet(self, topic: str, reader: str) -> Sheet:
        return self.rulings if topic == RULING else self.sheets[reader]

    def readers_say(self) -> np.ndarray:
        """The `Status` of each patch before adjudication."""
        statuses = np.zeros(len(self.contents), np.int8)
        for reader in self.readers:
            statuses |= self.sheets[reader].statuses  # Kept and excluded make disputed.
        return statuses

    def statuses(self) -> np.ndarray:
        """The `Status` of each patch, by `RULE`."""
        return np.where(self.rulings.statuses, self.rulings.statuses, self.readers_say())

    def verdicts_on(self, row: int) -> dict[str, Verdict]:
        sheets = sorted(self.sheets.items())
        return {name: sheet.verdicts[row] for name, sheet in sheets if row in sheet.verdicts}

    def counted_verdicts(self, row: int) -> list[Verdict]:
        ruling = self.rulings.verdicts.get(row)
        return [ruling] if ruling else list(self.verdicts_on(row).values())

    def release(self, image: CutImage, may_leave: bool) -> None:
        """Records that someone has looked at an image, and whether it may be exported."""
        release = _mask_name(image), may_leave
        self.log.record_all(self.log.curator, _RELEASE, [(image.facts.digest, *release)])
        self._releases[image.facts.digest] = release

    def released(self, image: CutImage) -> bool | None:
        """None until someone has looked. Another mask shows other pixels, so needs another look."""
        mask, may_leave = self._releases.get(image.facts.digest, ("", None))
        return None if may_leave and mask != _mask_name(image) else may_leave

    def is_held(self, image: CutImage) -> bool:
        released = self.released(image)
        return bool(image.facts.held) if released is None else not released

    def held(self) -> np.ndarray:
        """Whether each patch's image is held back."""
        return self.contents.by_patch([self.is_held(each) for each in self.contents.images], bool)

    def film_labels(self) -> dict[str, set[Box]]:
        """By image, the boxes excluded as a label or film edge. Any of them may show a name."""
        flags = [(key[1:], verdict) for key, verdict in self._elsewhere.items()]
        statuses = self.statuses()
        for row in np.flatnonzero(statuses >= Status.EXCLUDED).tolist():
            own = (*self.verdicts_on(row).values(), self.rulings.verdicts.get(row))
            flags += [(self.contents.keys[row], verdict) for verdict in own]
        boxes = defaultdict(set)
        for (digest, subject), verdict in flags:
            if verdict and verdict.reason is Reason.EDGE:
                boxes[digest].add(verdicts.from_subject(subject))
        return dict(boxes)

    def may_show_names(self) -> np.ndarray:
        """Whether each patch shares pixels with one of `film_labels`, and has not been kept."""
        labels, shows = self.film_labels(), np.zeros(len(self.contents), bool)
        for row in np.flatnonzero(self.statuses() != Status.KEPT).tolist():
            if boxes := labels.get(self.contents.keys[row][0]):
                own = self.contents.box_px(row)
                shows[row] = any(own.overlap(box).area for box in boxes)
        return shows

    def _inherit(self) -> None:
        """A flag on a box of another grid excludes the patches that share half of either."""
        flags = defaultdict(list)
        for (reader, digest, subject), verdict in self._elsewhere.items():
            if verdict and verdict.reason:
                flags[digest].append((reader, verdicts.from_subject(subject), verdict))
        for row, (digest, subject) in enumerate(self.contents.keys if flags else ()):
            for reader, flagged, verdict in flags.get(digest, ()):
                box = verdicts.from_subject(subject)
                shared = box.overlap(flagged).area / max(1, min(box.area, flagged.area))
                if shared >= _INHERITED_SHARE and row not in self.sheets[reader].verdicts:
                    self.sheets[reader].put(row, verdict)
