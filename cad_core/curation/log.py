"""The append-only SQLite log of everything that people decide."""

import contextlib
import copy
import datetime
import getpass
import json
import os
import sqlite3
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from cad_core.curation.storage import erase_freed_pages, open_database, transaction

FORMAT_VERSION = 1
HOME_VARIABLE = "MAMMOSCOPE_HOME"
LOG_NAME = "decisions.sqlite"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS decisions (
    sequence INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    time TEXT NOT NULL,
    reader TEXT NOT NULL,
    image TEXT NOT NULL,
    topic TEXT NOT NULL,
    subject TEXT NOT NULL,
    value TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS decisions_by_image ON decisions (image, topic);
"""
_INSERT = "INSERT OR IGNORE INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
_AMONG = "IN (SELECT value FROM json_each(?))"


class Decision(NamedTuple):
    id: str
    time: str
    reader: str
    image: str
    topic: str
    subject: str
    value: str
    """As JSON."""


def data_folder() -> Path:
    """Where this user's decisions and settings are kept."""
    return Path(os.environ.get(HOME_VARIABLE) or platformdirs.user_data_dir("mammoscope", False))


def timestamp(time: datetime.datetime) -> str:
    """In the one spelling that sorts as text."""
    return time.astimezone(datetime.UTC).isoformat(timespec="microseconds")


class DecisionLog:
    """A decision is a JSON value for a subject, under a topic, about an image named by its digest.

    A later decision supersedes an earlier one and never overwrites it. Every call has its own
    connection, so any thread and any number of windows may share the file.
    """

    def __init__(self, path: Path, reader: str | None = None) -> None:
        self.path, self.reader = path, reader or getpass.getuser()
        self.curator = self.reader
        """Who judges patches now. Two readers may take turns under one login."""
        self._database: sqlite3.Connection | None = None
        open_database(path, FORMAT_VERSION, _SCHEMA)

    @contextlib.contextmanager
    def together(self) -> Iterator[DecisionLog]:
        """This log with no other writer. All that is recorded in it is stored, or none."""
        with self._transaction(write=True) as database:
            log = copy.copy(self)
            log._database = database
            yield log

    def record(self, image: str, topic: str, subject: str, value: Any) -> None:
        """Returns only once the decision is on disk."""
        self.record_all(self.reader, topic, [(image, subject, value)])

    def record_all(self, reader: str, topic: str, entries: Sequence[tuple[str, str, Any]]) -> None:
        """Each entry is an image, a subject and a value. All are stored or none."""
        with self._transaction(write=True) as database:
            time = datetime.datetime.now(datetime.UTC)
            (last,) = database.execute(
                f"SELECT max(time) FROM decisions WHERE image {_AMONG} AND topic = ?",
                (json.dumps([entry[0] for entry in entries]), topic),
            ).fetchone()
            if last:  # A clock that was put back must not bring an old decision to the top.
                time = max(time, datetime.datetime.fromisoformat(last) + time.resolution)
            when = timestamp(time)
            decisions = (
                Decision(uuid.uuid4().hex, when, reader, image, topic, subject, json.dumps(value))
                for image, subject, value in entries
            )
            database.executemany(_INSERT, decisions)

    def take_in(self, decisions: Iterable[Decision]) -> int:
        """Adds decisions made elsewhere, and says how many were new."""
        with self._transaction(write=True) as database:
            return database.executemany(_INSERT, decisions).rowcount

    def history(self, images: Collection[str], topic: str) -> list[Decision]:
        """Everyone's decisions, oldest first, in whatever order they came here."""
        with self._transaction() as database:
            rows = database.execute(
                f"SELECT {', '.join(Decision._fields)} FROM decisions"
                f" WHERE image {_AMONG} AND topic = ? ORDER BY time, id",
                (json.dumps(list(images)), topic),
            )
            return list(map(Decision._make, rows))

    def latest(self, image: str, topic: str, reader: str | None = None) -> dict[str, Any]:
        """The last decision on each subject by that reader, or else by the log's own."""
        return {
            each.subject: json.loads(each.value)
            for each in self.history([image], topic)
            if each.reader == (reader or self.reader)
        }

    def last_recorded(self, image: str, topic: str) -> Any:
        """Unlike `latest`, it reads no history. None if there is none."""
        with self._transaction() as database:
            last = database.execute(
                "SELECT value FROM decisions WHERE image = ? AND topic = ?"
                " ORDER BY sequence DESC LIMIT 1",
                (image, topic),
            ).fetchone()
        return json.loads(last[0]) if last else None

    def erase(self, keys: Collection[str]) -> None:
        """The one exception to being append-only: all that has one as its image or its subject."""
        with self._transaction(write=True) as database:
            listed = json.dumps(list(keys))
            database.execute(
                f"DELETE FROM decisions WHERE image {_AMONG} OR subject {_AMONG}", (listed, listed)
            )
        erase_freed_pages(self.path)

    def _transaction(self, write: bool = False) -> AbstractContextManager[sqlite3.Connection]:
        if self._database:
            return contextlib.nullcontext(self._database)
        return transaction(self.path, write)
