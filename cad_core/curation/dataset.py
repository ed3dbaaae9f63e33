"""A data set: a folder with a SQLite catalogue of patients, images and patches, and their shards.

Verdicts are not here but in the `DecisionLog`, since they outlive any one data set.
"""

import contextlib
import copy
import hmac
import os
import secrets
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from cad_core.curation import register, words
from cad_core.curation.cutting import Facts, Patch
from cad_core.curation.recipe import FOLDS, Recipe
from cad_core.curation.sources.source import Source, added_again, mark_other_views
from cad_core.curation.splits import Place, contradicts, place_patients
from cad_core.curation.storage import (
    erase_freed_pages,
    open_database,
    refuse_newer,
    refuse_occupied,
    staged,
    transaction,
)
from cad_core.errors import MammoscopeError
from cad_core.imaging.files import OUTPUT_MARKER
from cad_core.imaging.limits import MAX_SIDE_PX
from cad_core.patches import fingerprints
from cad_core.patches.hints import Measures

FORMAT_VERSION = 1
CATALOGUE = "dataset.sqlite"
BOX_FIELDS = ["x", "y", "width", "height"]
PATCH = np.dtype(
    [(name, "i4") for name in ("image", "slot", *BOX_FIELDS)]
    + [("label", "U10"), ("kind", "U13")]
    + [(name, "f4") for name in ("padding", *Measures._fields)]
    + [("fingerprint", f"V{fingerprints.BYTES}")]
)
_COLUMNS = PATCH.names or ()
_SCHEMA = f"""
CREATE TABLE settings (json TEXT NOT NULL);
CREATE TABLE patients (patient TEXT PRIMARY KEY, stratum TEXT, split TEXT, fold INTEGER);
CREATE TABLE images (
    id INTEGER PRIMARY KEY, file TEXT NOT NULL UNIQUE, source TEXT NOT NULL, stamp TEXT NOT NULL,
    batch INTEGER NOT NULL, facts TEXT, shard TEXT
);
CREATE TABLE patches ({", ".join(_COLUMNS)}, PRIMARY KEY (image, slot)) WITHOUT ROWID;
"""
_DEFINITIONS = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL"
_TABLES = sorted((each.strip(),) for each in _SCHEMA.split(";")[:-1])


class Settings(msgspec.Struct, frozen=True):
    id: str
    recipe: Recipe
    key: str = ""
    """Makes the pseudonyms. A package has none: all its names are pseudonyms already."""


@dataclass(frozen=True)
class Image:
    id: int
    source: Source
    stamp: str
    batch: int
    """Counts the times that images were added."""
    facts: Facts | None
    """None until it has been cut."""
    shard: str
    place: Place


def stamp(file: str) -> str:
    """Changes when the file does; empty if it is gone."""
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


class DataSet:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        if not self.is_in(folder):
            raise MammoscopeError(f"{folder} is not a Mammoscope data set")
        if any(each.is_symlink() for each in (self.folder / CATALOGUE, self.folder / "shards")):
            raise MammoscopeError(f"{folder} has links in place of its own files")
        with self._transaction() as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            refuse_newer(self.folder / CATALOGUE, version, FORMAT_VERSION)
            # A view, a trigger or a computed column is a program, and could run for ever.
            if sorted(database.execute(_DEFINITIONS)) != _TABLES:
                raise ValueError("its tables are not those of a data set")
            (settings,) = database.execute("SELECT json FROM settings").fetchone()
            self.settings = msgspec.json.decode(settings, type=Settings)
        self.recipe = self.settings.recipe
        if not self.is_package:
            register.note(self.folder)

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / CATALOGUE).is_file()

    @classmethod
    def create(cls, folder: Path, recipe: Recipe) -> DataSet:
        refuse_occupied(folder)
        with staged(folder.resolve()) as draft:
            cls.lay_out(draft, Settings(secrets.token_hex(8), recipe, secrets.token_hex(32)))
        return cls(folder)

    @staticmethod
    def lay_out(folder: Path, settings: Settings) -> None:
        open_database(folder / CATALOGUE, FORMAT_VERSION, _SCHEMA)
        (folder / OUTPUT_MARKER).touch()
        (folder / "shards").mkdir()
        with transaction(folder / CATALOGUE, write=True) as database:
            database.execute("INSERT INTO settings VALUES (?)", [_json(settings)])

    @property
    def is_package(self) -> bool:
        return not self.settings.key

    def refuse_package(self) -> None:
        if self.is_package:
            raise MammoscopeError("A package is only for reading: send its verdict file back.")

    def pseudonym(self, name: str) -> str:
        if self.is_package:
            return name
        return hmac.digest(self.settings.key.encode(), name.encode(), "sha256").hex()[:14]

    def shard_path(self, shard: str) -> Path:
        return self.folder / "shards" / f"{Path(shard).name}.h5"

    def places(self) -> dict[str, Place]:
        with self._transaction() as database:
            return _places(database)

    def add(self, sources: Sequence[Source]) -> list[str]:
        """Lists images to be cut; a known one again only if it or its labels have changed."""
        with self._transaction(write=True) as database:
            places = _places(database)
            known = {image.source.file: image.source for image in _images(database)}
            sources = [
                added_again(known[each.file], each) if each.file in known else copy.copy(each)
                for each in sources
            ]
            listed = {source.file for source in sources}
            others = [source for source in known.values() if source.file not in listed]
            were_clear = [source for source in others if not source.has_other_lesions]
            mark_other_views([*others, *sources])
            database.executemany(
                "UPDATE images SET source = ?, facts = NULL WHERE file = ?",
                ((_json(each), each.file) for each in were_clear if each.has_other_lesions),
            )
            new = place_patients(sources, places, self.recipe.shares)
            database.executemany(
                "INSERT INTO patients VALUES (?, ?, ?, ?)", ((k, *v) for k, v in new.items())
            )
            (batch,) = database.execute("SELECT coalesce(max(batch), 0) + 1 FROM images").fetchone()
            database.executemany(
                "INSERT INTO images VALUES (NULL, ?, ?, ?, ?, NULL, NULL) ON CONFLICT (file) DO"
                " UPDATE SET source = excluded.source, stamp = excluded.stamp, facts = NULL"
                " WHERE source != excluded.source OR stamp != excluded.stamp",
                ((each.file, _json(each), stamp(each.file), batch) for each in sources),
            )
        places |= new
        stay = {each.patient for each in sources if contradicts(each, places[each.patient])}
        return [f"{len(stay)} patients stay in the split that they were in."] if stay else []

    def store(self, image: Image, facts: Facts, shard: str, patches: Sequence[Patch]) -> None:
        """To be called once the shard is on disk. Labels changed meanwhile leave it uncut."""
        rows = [
            (image.id, slot, *p.box_px, p.label, p.kind, p.padding, *p.measures, p.fingerprint)
            for slot, p in enumerate(patches)
        ]
        with self._transaction(write=True) as database:
            now = database.execute("SELECT source FROM images WHERE id = ?", [image.id]).fetchone()
            if now and msgspec.json.decode(now[0], type=Source) == image.source:
                _store(database, [(image.id, facts, shard)], rows)

    def store_rows(self, images: Iterable[tuple[int, Facts, str]], rows: Iterable[tuple]) -> None:
        with self._transaction(write=True) as database:
            _store(database, images, rows)

    def move(self, moved: Mapping[int, Source]) -> None:
        with self._transaction(write=True) as database:
            database.executemany(
                "UPDATE OR IGNORE images SET file = ?, source = ?, stamp = ? WHERE id = ?",
                ((new.file, _json(new), stamp(new.file), image) for image, new in moved.items()),
            )

    def remove(self, patients: Collection[str]) -> None:
        """Erases their pixels, then their rows, so that it can be repeated after a kill."""
        with self._transaction(write=True) as database:
            images = _images(database)
            gone = [(image.id,) for image in images if image.source.patient in patients]
            kept = {self.shard_path(i.shard) for i in images if i.source.patient not in patients}
            # A stopped build leaves shards that no row names, and they may be theirs.
            for shard in {*(self.folder / "shards").glob("*")} - kept:
                shard.unlink()
            database.executemany("DELETE FROM patches WHERE image = ?", gone)
            database.executemany("DELETE FROM images WHERE id = ?", gone)
            database.executemany("DELETE FROM patients WHERE patient = ?", zip(patients))
        erase_freed_pages(self.folder / CATALOGUE)

    def images(self) -> list[Image]:
        with self._transaction() as database:
            return _images(database)

    def read(self) -> tuple[list[Image], np.ndarray]:
        """All images, and the `PATCH` records of those that are cut, as of one moment."""
        with self._transaction() as database:
            rows = database.execute(
                f"SELECT {', '.join(_COLUMNS)} FROM patches"
                " WHERE image IN (SELECT id FROM images WHERE facts IS NOT NULL)"
                " ORDER BY image, slot"
            )
            images, patches = _images(database), np.fromiter(rows, PATCH)
            if not (
                np.isin(patches["label"], words.LABELS).all()
                and np.isin(patches["kind"], ("", words.MASS, words.CALCIFICATION)).all()
                and (patches["slot"] >= 0).all()
                and (np.minimum(patches["width"], patches["height"]) > 0).all()
            ):
                raise ValueError("a patch has an impossible class or place")
            return images, patches

    @contextlib.contextmanager
    def _transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with transaction(self.folder / CATALOGUE, write) as database:
                yield database
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
            raise MammoscopeError(f"{self.folder / CATALOGUE} is damaged: {error}") from error


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _store(
    database: sqlite3.Connection, images: Iterable[tuple[int, Facts, str]], rows: Iterable[tuple]
) -> None:
    for image, facts, shard in images:
        database.execute("DELETE FROM patches WHERE image = ?", [image])
        database.execute(
            "UPDATE images SET facts = ?, shard = ? WHERE id = ?",
            (_json(facts), shard, image),
        )
    marks = ", ".join("?" * len(_COLUMNS))
    database.executemany(f"INSERT INTO patches VALUES ({marks})", rows)


def _places(database: sqlite3.Connection) -> dict[str, Place]:
    rows = database.execute("SELECT * FROM patients").fetchall()
    places = {row[0]: Place(*row[1:]) for row in rows}
    if any(
        split not in words.SPLITS or fold not in range(FOLDS) for _, split, fold in places.values()
    ):
        raise ValueError("a patient is in no split")
    return places


def _images(database: sqlite3.Connection) -> list[Image]:
    places, images = _places(database), []
    for number, _, text, stamped, batch, known, shard in database.execute(
        "SELECT * FROM images ORDER BY id"
    ):
        source = msgspec.json.decode(text, type=Source)
        facts = msgspec.json.decode(known, type=Facts) if known else None
        if facts and not _is_possible(facts):
            raise ValueError(f"image {number} has an impossible size")
        shard = msgspec.convert(shard, str | None)
        images.append(
            Image(number, source, stamped, batch, facts, shard or "", places[source.patient])
        )
    return images


def _is_possible(facts: Facts) -> bool:
    return (
        all(0 < side <= MAX_SIDE_PX for side in (facts.rows, facts.columns))
        and facts.spacing_mm > 0
        and facts.bits in (8, 16)
        and len(facts.fingerprint) == fingerprints.BYTES
    )
