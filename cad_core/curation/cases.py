"""Whole mammograms with their outlined lesions, as training and evaluation take them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from cad_core.curation.tables import Row, read_table
from cad_core.curation.words import (
    BENIGN,
    LABEL_WORDS,
    MALIGNANT,
    SIDE_WORDS,
    SPLIT_WORDS,
    UNUSED,
    meaning,
    patient_key,
)
from cad_core.curation.words import SPLITS as SPLITS
from cad_core.errors import MammoscopeError
from cad_core.imaging.files import read_header
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Header
from cad_core.imaging.limits import MAX_SIDE_PX

FILM_MM = 0.05
"""DDSM's films were scanned at 0.042 to 0.050 mm a pixel; which scanner is not recorded."""

BOX_COLUMNS = ("x", "y", "width", "height")
_DESCRIBING = ("mass shape", "mass margins", "calc type", "calc distribution")
_PATHOLOGIES = {word: label for word, label in LABEL_WORDS.items() if label in (BENIGN, MALIGNANT)}


@dataclass(frozen=True)
class Lesion:
    box_px: Box
    malignant: bool
    descriptors: frozenset[str] = frozenset()
    """The radiologist's words for its shape and margin, and its grade as `BIRADS_4`."""


@dataclass(frozen=True)
class Case:
    path: Path
    patient: str
    split: str
    lesions: tuple[Lesion, ...]
    side: str = ""
    density: str = ""
    size_mm: tuple[float, float] | None = None
    """Height and width of the whole image, where the file is a squashed copy."""

    def header(self) -> Header:
        header = read_header(self.path)
        return header.sized(*self.size_mm) if self.size_mm else header


def original_size_mm(row: Row) -> tuple[float, float] | None:
    """Height and width of the film, where the row is of a squashed copy."""
    if not row["original_height"]:
        return None
    height, width = row.number("original_height"), row.number("original_width")
    if min(height, width) < 1 or max(height, width) > MAX_SIDE_PX:
        raise ValueError(f"the original size must be 1 to {MAX_SIDE_PX:,} pixels a side")
    return height * FILM_MM, width * FILM_MM


def is_malignant(row: Row) -> bool:
    return meaning("pathology", row.needed("label"), _PATHOLOGIES) == MALIGNANT


def lesion_box(row: Row) -> Box:
    return checked_box(*map(row.number, BOX_COLUMNS))


def checked_box(x: float, y: float, width: float, height: float) -> Box:
    if min(width, height) <= 1 or max(width, height) > MAX_SIDE_PX:
        raise ValueError(f"the box is {width:g} x {height:g}: give its size in pixels")
    return Box(x, y, width, height)


def file_in(row: Row) -> Path:
    """With either kind of slash."""
    return Path(PureWindowsPath(row.needed("file")).as_posix())


def density_in(row: Row) -> str:
    return _whole(row["density"])


def _whole(grade: str) -> str:
    """A spreadsheet may write 3 as 3.0."""
    return re.sub(r"[.,]0+$", "", grade)


def refuse_shared_patients(table: Path, splits: Iterable[tuple[str, str]]) -> None:
    """Each is a patient and a split that she is in."""
    known: dict[str, str] = {}
    for patient, split in splits:
        if split != UNUSED and (first := known.setdefault(patient_key(patient), split)) != split:
            raise MammoscopeError(f"{table}: patient {patient} is in both {first} and {split}")


def read_cases(folder: Path, split: str) -> list[Case]:
    """The cases of one split, from the folder's mammograms.csv and masses.csv."""
    descriptors, table = read_descriptors(folder), folder / "mammograms.csv"
    lesions, listed = defaultdict(list), set()

    def lesion(row: Row) -> tuple[Path, Lesion]:
        words = descriptors.get(PureWindowsPath(row["crop"]).stem, frozenset())
        return file_in(row), Lesion(lesion_box(row), is_malignant(row), words)

    for file, each in read_table(folder / "masses.csv", ("file", "label", *BOX_COLUMNS), lesion):
        lesions[file].append(each)

    def case(row: Row) -> Case:
        if (file := file_in(row)) in listed:
            raise ValueError(f"{row['file']} is listed twice")
        listed.add(file)
        return Case(
            folder / file,
            row.needed("patient"),
            meaning("split", row.needed("split"), SPLIT_WORDS),
            tuple(dict.fromkeys(lesions.pop(file, ()))),
            meaning("side", row["side"], SIDE_WORDS),
            density_in(row),
            original_size_mm(row),
        )

    cases = read_table(table, ("file", "patient", "split"), case)
    if lesions:
        raise MammoscopeError(f"masses.csv names {min(lesions)}, which mammograms.csv does not")
    refuse_shared_patients(table, ((each.patient, each.split) for each in cases))
    if not (chosen := [each for each in cases if each.split == split]):
        raise MammoscopeError(f"{table}: no row is in the {split} split")
    return chosen


def read_descriptors(folder: Path) -> dict[str, frozenset[str]]:
    """From CBIS-DDSM's case descriptions, if they are there, by the name of the lesion's crop."""

    def described(row: Row) -> tuple[str, frozenset[str]]:
        grade = _whole(row["assessment"])
        words = "-".join((*(row[name] for name in _DESCRIBING), f"BIRADS_{grade}"))
        return row["cropped image file path"].partition("/")[0], frozenset(words.split("-"))

    tables = sorted(folder.glob("case-descriptions/*.csv"))
    return dict(pair for table in tables for pair in read_table(table, ["assessment"], described))
