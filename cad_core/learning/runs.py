"""A training run as its folder holds it. Reading one needs no TensorFlow."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

RECORD_FILE, WEIGHTS_FILE, STATE_FILE = "run.json", "model.weights.h5", "state.npz"


class Schedule(Struct, frozen=True, kw_only=True):
    steps: int
    minutes: float | None = None
    """If set, the schedule is hurried as need be to end in this time."""
    learning_rate: float
    averaging: float = 0.12
    """The weights kept are a running average over about this share of the run."""
    checks: int = 5
    """How often the model is measured on the validation split, and saved."""
    precision: str = "mixed_bfloat16"
    seed: int = 0


class Record(Struct, kw_only=True):
    """What a run has done so far."""

    schedule: Schedule
    steps: int = 0
    minutes: float = 0
    checks: list[dict[str, Any]] = []

    @property
    def done(self) -> float:
        by_time = self.minutes / self.schedule.minutes if self.schedule.minutes else 0
        return min(1.0, max(self.steps / self.schedule.steps, by_time))

    @classmethod
    def read(cls, folder: Path) -> Record:
        return msgspec.json.decode((folder / RECORD_FILE).read_bytes(), type=cls)
