"""What a reader says of a study. A report never changes: each edit makes a new one."""

import datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Side
from cad_core.reporting import birads
from cad_core.reporting.position import Bearing, estimate

FORMAT_VERSION = 1
SIDES: dict[Side, str] = {"R": "Right", "L": "Left"}

Outcome = Literal["", "benign", "malignant"]


class Mark(Struct, frozen=True):
    """A box on one frame of one image."""

    image_id: str
    digest: str
    view: str
    frame: int
    box_px: Box
    size_mm: float | None = None
    bearing: Bearing | None = None
    model: str = ""
    """The model that proposed it, if one did."""
    proposed_px: Box | None = None

    def is_of(self, digest: str, model: str, proposed_px: Box | None) -> bool:
        """Whether it came from that mark of that model's."""
        return (self.digest, self.model, self.proposed_px) == (digest, model, proposed_px)


class Lesion(Struct, frozen=True):
    """One of the reader's findings, with its mark in each view that shows it."""

    id: str
    side: Side
    marks: tuple[Mark, ...]
    kind: birads.LesionKind = "mass"
    descriptors: dict[str, str] = {}
    clock: str = ""
    depth: str = ""
    nipple_mm: int | None = None
    outcome: Outcome = ""
    """From biopsy or follow-up. It is no part of the report, so it may come after signing."""

    @property
    def size_mm(self) -> float | None:
        return max((mark.size_mm for mark in self.marks if mark.size_mm), default=None)

    @property
    def stated(self) -> tuple[str, str, int | None]:
        return self.clock, self.depth, self.nipple_mm

    @property
    def estimated(self) -> tuple[str, str, int | None]:
        """Clock position, depth and distance, for whichever the reader does not state."""
        return estimate(self.side, {mark.view: mark.bearing for mark in self.marks if mark.bearing})


class Breast(Struct, frozen=True):
    composition: str = ""
    assessment: str = ""


class Signed(Struct, frozen=True):
    signer: str
    time: datetime.datetime
    text: str = ""
    """An addendum's words or, for the report itself, the warnings that the signer accepted."""

    @classmethod
    def now(cls, signer: str, text: str) -> Signed:
        if not signer.strip():
            raise MammoscopeError("A signature needs a name.")
        time = datetime.datetime.now().astimezone().replace(microsecond=0)
        return cls(signer.strip(), time, text.strip())


class Report(Struct, frozen=True):
    format: int = FORMAT_VERSION
    indication: str = ""
    compared: tuple[datetime.date, ...] = ()
    lesions: tuple[Lesion, ...] = ()
    rejected: tuple[Mark, ...] = ()
    breasts: dict[Side, Breast] = {}
    comment: str = ""
    recommendation: str = ""
    signature: Signed | None = None
    addenda: tuple[Signed, ...] = ()

    @property
    def overall(self) -> str:
        return birads.overall(breast.assessment for breast in self.breasts.values())

    @property
    def statement(self) -> Report:
        """What a signature covers."""
        lesions = tuple(replace(lesion, outcome="") for lesion in self.lesions)
        return replace(self, lesions=lesions, addenda=())

    def breast(self, side: Side) -> Breast:
        return self.breasts.get(side, Breast())

    def lesion(self, lesion_id: str | None) -> Lesion | None:
        return next((lesion for lesion in self.lesions if lesion.id == lesion_id), None)

    def with_breast(self, side: Side, **choices: str) -> Report:
        return replace(self, breasts={**self.breasts, side: replace(self.breast(side), **choices)})

    def with_lesion(self, lesion_id: str, **fields: Any) -> Report:
        lesions = (
            replace(each, **fields) if each.id == lesion_id else each for each in self.lesions
        )
        return replace(self, lesions=tuple(lesions))

    def without(self, lesion: Lesion) -> Report:
        return replace(self, lesions=tuple(each for each in self.lesions if each.id != lesion.id))

    def linked(self, first: Lesion, second: Lesion) -> Report:
        """Two findings as one. What was said of the first stands, and the second fills its gaps."""
        if not can_link(first, second):
            raise MammoscopeError("Only findings in different views of one breast can be linked.")
        described = first if first.descriptors or second.kind == "mass" else second
        more = second.descriptors if second.kind == described.kind else {}
        return self.without(second).with_lesion(
            first.id,
            marks=first.marks + second.marks,
            kind=described.kind,
            descriptors=more | described.descriptors,
            **{
                name: getattr(first, name) or getattr(second, name)
                for name in ("clock", "depth", "nipple_mm", "outcome")
            },
        )


def can_link(first: Lesion, second: Lesion) -> bool:
    images = {mark.image_id for mark in first.marks}
    return first.side == second.side and not any(m.image_id in images for m in second.marks)
