"""The append-only SQLite log of everything that people decide."""

from __future__ import annotations

import contextlib
import datetime
import getpass
import json
import os
import sqlite3
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

from cad_core.errors import MammoscopeError

FORMAT_VERSION = 1
HOME_VARIABLE = "MAMMOSCOPE_HOME"
_SCHEMA = f"""
BEGIN IMMEDIATE;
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
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


def data_folder() -> Path:
    """Where this user's decisions and settings are kept."""
    return Path(os.environ.get(HOME_VARIABLE) or platformdirs.user_data_dir("mammoscope", False))


class DecisionLog:
    """A decision is a JSON value for a subject, under a topic, about an image named by its digest.

    A later decision supersedes an earlier one and never overwrites it. Every call has its own
    connection, so any thread and any number of windows may share the file.
    """

    def __init__(self, path: Path, reader: str | None = None) -> None:
        self.path, self.reader = path, reader or getpass.getuser()
        with self._connection(create=True) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise MammoscopeError(f"{path} was written by a newer Mammoscope")
            if not version:
                database.executescript(_SCHEMA)

    def record(self, image: str, topic: str, subject: str, value: Any) -> None:
        """Returns only once the decision is on disk."""
        time = datetime.datetime.now(datetime.UTC).isoformat(timespec="microseconds")
        with self._connection() as database:
            database.execute(
                "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (uuid.uuid4().hex, time, self.reader, image, topic, subject, json.dumps(value)),
            )

    def latest(self, image: str, topic: str) -> dict[str, Any]:
        """This reader's last decision on each subject."""
        with self._connection() as database:
            rows = database.execute(
                "SELECT subject, value FROM decisions"
                " WHERE image = ? AND topic = ? AND reader = ? ORDER BY sequence",
                (image, topic, self.reader),
            )
            return {subject: json.loads(value) for subject, value in rows}

    @contextlib.contextmanager
    def _connection(self, create: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            if create:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_RDONLY, 0o600))
            with contextlib.closing(sqlite3.connect(self.path)) as database, database:
                yield database
        except (sqlite3.Error, OSError) as error:
            raise MammoscopeError(f"{self.path} cannot be used: {error}") from error
