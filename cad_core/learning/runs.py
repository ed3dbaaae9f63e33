"""A training run as its folder holds it. Reading one needs no TensorFlow."""

import time
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from cad_core.curation.storage import staged
from cad_core.errors import MammoscopeError

RECORD_FILE, WEIGHTS_FILE, STATE_FILE = "run.json", "model.weights.h5", "state.npz"
_TRIES = 20


class Schedule(Struct, frozen=True, kw_only=True):
    steps: int
    minutes: float | None = None
    """If set, the schedule is hurried as need be to end in this time."""
    learning_rate: float
    constant_rate: bool = False
    """Otherwise the rate warms up, then falls along a cosine."""
    averaging: float = 0.12
    """The weights kept are a running average over about this share of the run; 0 for none."""
    checks: int = 5
    """How often the model is measured on the validation split, and saved."""
    patience: int | None = None
    """If set, the weights of the check with the lowest `loss` are kept, and the run ends after
    this many checks in a row without a lower one."""
    epochs: int | None = None
    """How many passes over the data the steps come to, where a course has passes."""
    save_minutes: float = 5.0
    """The longest time between checkpoints."""
    precision: str = "auto"
    seed: int = 0


class Record(Struct, kw_only=True):
    """What a run has done so far."""

    schedule: Schedule
    steps: int = 0
    minutes: float = 0
    checks: list[dict[str, Any]] = []
    losses: list[tuple[int, float]] = []
    """Steps, each with the mean training loss since the one before."""
    hardware: str = ""

    @property
    def best(self) -> dict[str, Any]:
        """The check whose weights are kept."""
        if self.schedule.patience is None:
            return self.checks[-1]
        return min(self.checks, key=lambda check: check["loss"])

    @property
    def stopped_early(self) -> bool:
        patience = self.schedule.patience
        return bool(patience and self.checks and self.best in self.checks[:-patience])

    @property
    def done(self) -> float:
        by_time = self.minutes / self.schedule.minutes if self.schedule.minutes else 0
        return min(1.0, max(self.steps / self.schedule.steps, by_time, self.stopped_early))

    @property
    def minutes_left(self) -> float | None:
        """At the pace so far, unless the run stops early."""
        return self.minutes * (1 - self.done) / self.done if self.minutes else None

    @classmethod
    def read(cls, folder: Path) -> Record:
        return read_json(folder / RECORD_FILE, cls)


def record_files(run: Path) -> list[Path]:
    """Of a run's one model, or of each of several in its sub-folders; the oldest first."""
    files = [*run.glob(RECORD_FILE), *run.glob(f"*/{RECORD_FILE}")]
    return sorted(files, key=lambda file: file.stat().st_mtime_ns)


def read_json[T](path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=kind)
    except OSError as error:
        raise MammoscopeError(f"{path}: {error.strerror}") from error
    except (UnicodeError, msgspec.DecodeError) as error:
        raise MammoscopeError(f"{path} is damaged or of another kind ({error})") from error


def write_json(path: Path, value: object) -> None:
    """Whole or not at all. Windows refuses while a watcher has the file open, which soon passes."""
    for tries_left in reversed(range(_TRIES)):
        try:
            with staged(path) as draft:
                draft.write_bytes(msgspec.json.format(msgspec.json.encode(value), indent=1))
            return
        except MammoscopeError as error:
            if not (tries_left and isinstance(error.__cause__, PermissionError)):
                raise
            time.sleep(0.05)


def differences(first: Struct, second: Struct) -> str:
    """The fields that differ, in words."""
    return ", ".join(
        f"{name.replace('_', ' ')} was {old}, not {new}"
        for name in first.__struct_fields__
        if (old := getattr(first, name)) != (new := getattr(second, name))
    )
