"""What is known of an image before its pixels are read."""

import datetime
import hashlib
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Literal

Side = Literal["L", "R"]


class Label(StrEnum):
    """What sets an image apart from a plain full-field view."""

    FOR_PROCESSING = "For processing"
    SYNTHETIC = "Synthetic 2D"
    TOMOSYNTHESIS = "Tomosynthesis"
    PROJECTION = "Tomosynthesis projection"
    CONTRAST = "Contrast"
    SUBTRACTION = "Contrast subtraction"
    IMPLANT = "Implant"
    IMPLANT_DISPLACED = "Implant displaced"
    MAGNIFICATION = "Magnification"
    SPOT = "Spot compression"
    STEREOTACTIC = "Stereotactic"
    SPECIMEN = "Specimen"
    PARTIAL = "Partial view"
    ROLLED = "Rolled"
    CLEAVAGE = "Cleavage"
    AXILLARY_TAIL = "Axillary tail"
    TANGENTIAL = "Tangential"
    CROP = "Lesion crop or mask"
    LOSSY = "Lossy"
    NOT_BREAST = "Not a mammogram"
    HEATMAP = "Model heatmap"


def opaque_id(*parts: object) -> str:
    """A name for something that spells out no identity, and is safe as a file name."""
    return hashlib.sha256(ascii([str(part) for part in parts]).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Patient:
    id: str = ""
    issuer: str = ""
    name: str = ""
    birth_date: datetime.date | None = None

    @property
    def title(self) -> str:
        return self.name or self.id or "Unnamed patient"


@dataclass(frozen=True)
class Spacing:
    """The size of a pixel in the breast, and where that figure came from."""

    vertical_mm: float
    horizontal_mm: float
    source: str

    @property
    def mm(self) -> tuple[float, float]:
        return self.vertical_mm, self.horizontal_mm


@dataclass(frozen=True)
class Header:
    path: Path
    rows: int
    columns: int
    frames: int = 1
    is_dicom: bool = False
    patient: Patient = Patient()
    study_uid: str = ""
    """For files that have no UID, any text that the images of one exam share."""
    study_date: datetime.date | None = None
    instance_uid: str = ""
    acquired: str = ""
    """Sorts the images of a study by time."""
    side: Side | None = None
    view: str | None = None
    labels: frozenset[Label] = frozenset()
    patient_orientation: tuple[str, str] | None = None
    spacing: Spacing | None = None
    fingerprint: str = ""
    """Of a sample of the file's pixel data: it tells a copy from another image of the same name."""
    transfer_syntax: str = ""
    modified_ns: int | None = field(default=None, compare=False)
    id: str = ""
    """Names the image within its study, and stays when a reader corrects its side and view."""

    def __post_init__(self) -> None:
        if not self.id:  # some anonymisers give every view the same UID
            name = self.instance_uid or self.path.name
            object.__setattr__(self, "id", opaque_id(name, self.side, self.view))

    def __hash__(self) -> int:
        return hash(self.path)  # all the fields would take ten times as long

    @property
    def size_mm(self) -> tuple[float, float] | None:
        """Height and width."""
        if not self.spacing:
            return None
        return self.rows * self.spacing.vertical_mm, self.columns * self.spacing.horizontal_mm

    def sized(self, height_mm: float, width_mm: float) -> Header:
        """With the scale of a table that gives the whole image's size."""
        spacing = Spacing(height_mm / self.rows, width_mm / self.columns, "table")
        return replace(self, spacing=spacing)

    def scaled(self, spacing_mm: float) -> Header:
        """With a table's size of a pixel, unless the file states its own."""
        return replace(self, spacing=self.spacing or Spacing(spacing_mm, spacing_mm, "table"))

    @property
    def title(self) -> str:
        """As a reader says it: RCC, LMLO."""
        if Label.HEATMAP in self.labels:
            return "Result"
        if self.side and self.view:
            return self.side + self.view
        if self.side:
            return f"{self.side}, view unknown"
        return f"{self.view}, side unknown" if self.view else "Unknown view"
