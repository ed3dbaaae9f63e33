"""Whole mammograms with their outlined lesions, as training and evaluation take them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from cad_core.curation.tables import Row, read_table
from cad_core.curation.words import BENIGN, LABEL_WORDS, MALIGNANT, SPLIT_WORDS, UNUSED, meaning
from cad_core.curation.words import SPLITS as SPLITS
from cad_core.errors import MammoscopeError
from cad_core.imaging.files import read_header
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Header, Spacing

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
        if not self.size_mm:
            return header
        height, width = self.size_mm
        return replace(
            header, spacing=Spacing(height / header.rows, width / header.columns, "table")
        )


def original_size_mm(row: Row) -> tuple[float, float] | None:
    """Height and width of the film, where the row is of a squashed copy."""
    if not row["original_height"]:
        return None
    height, width = row.number("original_height"), row.number("original_width")
    if min(height, width) <= 0:
        raise ValueError("the original size must be above zero")
    return height * FILM_MM, width * FILM_MM


def is_malignant(row: Row) -> bool:
    return meaning("pathology", row.needed("label"), _PATHOLOGIES) == MALIGNANT


def read_cases(folder: Path, split: str) -> list[Case]:
    """The cases of one split, from the folder's mammograms.csv and masses.csv."""
    descriptors = read_descriptors(folder)
    lesions, listed = defaultdict(list), set()

    def lesion(row: Row) -> tuple[str, Lesion]:
        box_px = Box(*map(row.number, BOX_COLUMNS))
        words = descriptors.get(Path(row["crop"]).stem, frozenset())
        return row["file"], Lesion(box_px, is_malignant(row), words)

    for file, each in read_table(folder / "masses.csv", ("file", "label", *BOX_COLUMNS), lesion):
        lesions[file].append(each)

    def case(row: Row) -> Case:
        if row["file"] in listed:
            raise ValueError(f"{row['file']} is listed twice")
        listed.add(row["file"])
        return Case(
            folder / row.needed("file"),
            row.needed("patient"),
            meaning("split", row.needed("split"), SPLIT_WORDS),
            tuple(lesions.pop(row["file"], ())),
            row["side"],
            row["density"],
            original_size_mm(row),
        )

    cases = read_table(folder / "mammograms.csv", ("file", "patient", "split"), case)
    if lesions:
        raise MammoscopeError(f"masses.csv names {min(lesions)}, which mammograms.csv does not")
    chosen = [each for each in cases if each.split == split]
    if not chosen:
        raise MammoscopeError(f"{folder / 'mammograms.csv'}: no row is in the {split} split")
    others = {each.patient for each in cases if each.split not in (split, UNUSED)}
    if shared := others & {each.patient for each in chosen}:
        raise MammoscopeError(f"patient {min(shared)} is in the {split} split and in another")
    return chosen


def read_descriptors(folder: Path) -> dict[str, frozenset[str]]:
    """From CBIS-DDSM's case descriptions, if they are there, by the name of the lesion's crop."""

    def described(row: Row) -> tuple[str, frozenset[str]]:
        words = "-".join((*(row[name] for name in _DESCRIBING), f"BIRADS_{row['assessment']}"))
        return row["cropped image file path"].partition("/")[0], frozenset(words.split("-"))

    tables = sorted(folder.glob("case-descriptions/*.csv"))
    return dict(pair for table in tables for pair in read_table(table, ["assessment"], described))
