"""Whole mammograms with their outlined lesions, as training and evaluation take them."""

from __future__ import annotations

import csv
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from cad_core.errors import MammoscopeError
from cad_core.imaging.files import read_header
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Header, Spacing

SPLITS = ("train", "validation", "test")
FILM_MM = 0.05
"""DDSM's films were scanned at 0.042 to 0.050 mm a pixel; which scanner is not recorded."""

T = TypeVar("T")
Row = dict[str, str]
_MALIGNANT = {"malignant": True, "benign": False, "benign_without_callback": False}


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


def read_cases(folder: Path, split: str) -> list[Case]:
    """The cases of one split, from the folder's mammograms.csv and masses.csv."""
    descriptors = _descriptors(folder)
    lesions, listed = defaultdict(list), set()

    def lesion(row: Row) -> tuple[str, Lesion]:
        box_px = Box(*(_number(row, key) for key in ("x", "y", "width", "height")))
        malignant = _MALIGNANT[_word(row, "pathology", tuple(_MALIGNANT))]
        words = descriptors.get(Path(row.get("crop", "")).stem, frozenset())
        return row["file"], Lesion(box_px, malignant, words)

    for file, each in _read_table(folder / "masses.csv", lesion):
        lesions[file].append(each)

    def case(row: Row) -> Case:
        size_mm = None
        if row.get("original_height"):
            height, width = _number(row, "original_height"), _number(row, "original_width")
            size_mm = height * FILM_MM, width * FILM_MM
        if row["file"] in listed:
            raise ValueError(f"{row['file']} is listed twice")
        listed.add(row["file"])
        return Case(
            folder / row["file"],
            row["patient"],
            _word(row, "split", (*SPLITS, "unused")),
            tuple(lesions.pop(row["file"], ())),
            row.get("side", ""),
            row.get("density", ""),
            size_mm,
        )

    cases = _read_table(folder / "mammograms.csv", case)
    if lesions:
        raise MammoscopeError(f"masses.csv names {min(lesions)}, which mammograms.csv does not")
    chosen = [each for each in cases if each.split == split]
    if not chosen:
        raise MammoscopeError(f"{folder / 'mammograms.csv'}: no row is in the {split} split")
    others = {each.patient for each in cases if each.split not in (split, "unused")}
    if shared := others & {each.patient for each in chosen}:
        raise MammoscopeError(f"patient {min(shared)} is in the {split} split and in another")
    return chosen


def _descriptors(folder: Path) -> dict[str, frozenset[str]]:
    """From CBIS-DDSM's case descriptions, if they are there, by the name of the lesion's crop."""

    def described(row: Row) -> tuple[str, frozenset[str]]:
        words = f"{row['mass shape']}-{row['mass margins']}-BIRADS_{row['assessment']}"
        return row["cropped image file path"].partition("/")[0], frozenset(words.split("-"))

    tables = sorted(folder.glob("case-descriptions/mass_*.csv"))
    return dict(pair for table in tables for pair in _read_table(table, described))


def _read_table(path: Path, convert: Callable[[Row], T]) -> list[T]:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            table = csv.DictReader(file, restval="")
            rows = (
                {key.strip().lower(): value.strip() for key, value in row.items() if key}
                for row in table
            )
            return [convert(row) for row in rows if any(row.values())]
    except OSError as error:
        raise MammoscopeError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise MammoscopeError(f"{path}: save it as CSV in UTF-8") from error
    except KeyError as error:
        raise MammoscopeError(
            f"{path}: its first line must name a column {error}, with commas between the names"
        ) from error
    except (ValueError, csv.Error) as error:
        raise MammoscopeError(f"{path}, line {table.line_num}: {error}") from error


def _number(row: Row, column: str) -> float:
    if not math.isfinite(value := float(row[column])):
        raise ValueError(f"{column} is {row[column]!r}, not a number")
    return value


def _word(row: Row, column: str, allowed: tuple[str, ...]) -> str:
    if (word := row[column].lower()) not in allowed:
        raise ValueError(f"{column} is {row[column]!r}, not one of {', '.join(allowed)}")
    return word
