"""Lesion crops and whole views at native resolution, from which calcifications are learned."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from cad_core.curation.cases import (
    BOX_COLUMNS,
    FILM_MM,
    Case,
    Lesion,
    density_in,
    file_in,
    is_malignant,
    lesion_box,
    read_descriptors,
    refuse_shared_patients,
)
from cad_core.curation.tables import Row, read_table
from cad_core.curation.words import SPLIT_WORDS, meaning
from cad_core.imaging.files import read_header
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Header
from cad_core.inference.manifest import Kind

CROPS_FILE = "crops.csv"
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("mass", "masses"), "mass"),
    **dict.fromkeys(("calcification", "calcifications", "calc"), "calcification"),
}


@dataclass(frozen=True)
class Film:
    path: Path
    patient: str
    split: str

    def header(self) -> Header:
        return read_header(self.path).scaled(FILM_MM)

    def case(self) -> Case:
        return Case(self.path, self.patient, self.split, (), size_mm=self.header().size_mm)


@dataclass(frozen=True)
class Crop(Film):
    kind: Kind
    malignant: bool
    density: str
    descriptors: frozenset[str]

    def case(self) -> Case:
        """With its lesion filling it, if that is a calcification."""
        header = self.header()
        lesion = Lesion(Box(0, 0, header.columns, header.rows), self.malignant)
        lesions = (lesion,) if self.kind == "calcification" else ()
        return Case(self.path, self.patient, self.split, lesions, "", self.density, header.size_mm)


@dataclass(frozen=True)
class View(Film):
    clusters_px: tuple[Box, ...]
    """Its outlined calcifications."""

    def case(self) -> Case:
        return replace(
            super().case(), lesions=tuple(Lesion(box, False) for box in self.clusters_px)
        )


def read_crops(folder: Path) -> list[Crop]:
    descriptors = read_descriptors(folder)

    def crop(row: Row) -> Crop:
        words = descriptors.get(file_in(row).stem, frozenset())
        return Crop(*_film(folder, row), _kind(row), is_malignant(row), density_in(row), words)

    crops = read_table(folder / CROPS_FILE, ("file", "patient", "split", "kind", "label"), crop)
    refuse_shared_patients(folder / CROPS_FILE, ((each.patient, each.split) for each in crops))
    return list(dict.fromkeys(crops))


def read_views(folder: Path) -> list[View]:
    def lesion(row: Row) -> tuple[tuple[Path, str, str], Kind, Box]:
        return _film(folder, row), _kind(row), lesion_box(row)

    table = folder / "full-size.csv"
    columns = ("file", "patient", "split", "kind", *BOX_COLUMNS)
    clusters = defaultdict[tuple[Path, str, str], list[Box]](list)
    for film, kind, box_px in read_table(table, columns, lesion):
        clusters[film] += [box_px] if kind == "calcification" else []
    refuse_shared_patients(table, (film[1:] for film in clusters))
    return [View(*film, tuple(boxes)) for film, boxes in clusters.items()]


def _film(folder: Path, row: Row) -> tuple[Path, str, str]:
    split = meaning("split", row.needed("split"), SPLIT_WORDS)
    return folder / file_in(row), row.needed("patient"), split


def _kind(row: Row) -> Kind:
    return _KINDS[meaning("kind", row.needed("kind"), {word: word for word in _KINDS})]
