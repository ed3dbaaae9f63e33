"""Lesion crops and whole views at native resolution, from which calcifications are learned."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from cad_core.curation.cases import BOX_COLUMNS, FILM_MM, is_malignant, read_descriptors
from cad_core.curation.tables import Row, read_table
from cad_core.curation.words import SPLIT_WORDS, meaning
from cad_core.imaging.files import read_header
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Header, Spacing
from cad_core.inference.manifest import Kind

_KINDS: dict[str, Kind] = {"mass": "mass", "calcification": "calcification"}


@dataclass(frozen=True)
class Film:
    path: Path
    patient: str
    split: str

    def header(self) -> Header:
        header = read_header(self.path)
        return replace(header, spacing=header.spacing or Spacing(FILM_MM, FILM_MM, "table"))


@dataclass(frozen=True)
class Crop(Film):
    kind: Kind
    malignant: bool
    density: str
    descriptors: frozenset[str]


@dataclass(frozen=True)
class View(Film):
    clusters_px: tuple[Box, ...]
    """Its outlined calcifications."""


def read_crops(folder: Path) -> list[Crop]:
    descriptors = read_descriptors(folder)

    def crop(row: Row) -> Crop:
        words = descriptors.get(Path(row["file"]).stem, frozenset())
        return Crop(*_film(folder, row), _kind(row), is_malignant(row), row["density"], words)

    return read_table(folder / "crops.csv", ("file", "patient", "split", "kind", "label"), crop)


def read_views(folder: Path) -> list[View]:
    def lesion(row: Row) -> tuple[tuple[Path, str, str], Kind, Box]:
        return _film(folder, row), _kind(row), Box(*map(row.number, BOX_COLUMNS))

    columns = ("file", "patient", "split", "kind", *BOX_COLUMNS)
    clusters = defaultdict(list)
    for film, kind, box_px in read_table(folder / "full-size.csv", columns, lesion):
        clusters[film] += [box_px] if kind == "calcification" else []
    return [View(*film, tuple(boxes)) for film, boxes in clusters.items()]


def _film(folder: Path, row: Row) -> tuple[Path, str, str]:
    split = meaning("split", row.needed("split"), SPLIT_WORDS)
    return folder / row.needed("file"), row.needed("patient"), split


def _kind(row: Row) -> Kind:
    return _KINDS[meaning("kind", row.needed("kind"), {word: word for word in _KINDS})]
