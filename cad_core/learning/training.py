"""The one trainer: steps any model through a course, keeping checkpoints that it can resume."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import keras
import msgspec
import numpy as np

from cad_core.curation.storage import staged
from cad_core.learning.runs import RECORD_FILE, STATE_FILE, WEIGHTS_FILE, Record, Schedule

_WARM_UP = 0.03
_AVERAGE_EVERY = 10

Report = Callable[[str], None]


class Course(Protocol):
    """A compiled model, what it is shown, and how it is judged."""

    model: keras.Model

    def batch(self, rng: np.random.Generator, done: float) -> tuple[Any, Any]:
        """Inputs and targets for one step, when the share `done` of the run is over."""

    def check(self) -> dict[str, float]:
        """The model's figures on the validation split."""


def train(make: Callable[[], Course], schedule: Schedule, folder: Path, report: Report) -> Record:
    """Leaves the averaged weights and a record in `folder`, going on from any that it holds."""
    started = time.monotonic()
    resumed = (folder / RECORD_FILE).exists()
    record = Record.read(folder) if resumed else Record(schedule=schedule)
    if record.done == 1:
        return record
    schedule, earlier_minutes = record.schedule, record.minutes
    folder.mkdir(parents=True, exist_ok=True)
    keras.utils.set_random_seed(schedule.seed)
    keras.config.set_dtype_policy(schedule.precision)
    course = make()
    model = course.model
    model.optimizer.build(model.trainable_variables)
    average = _restore(model, folder) if resumed else model.get_weights()
    averaged_at, losses = record.done, []
    while record.done < 1:
        ramp = min(1, (record.done + 1e-3) / _WARM_UP)
        ramp *= 0.52 + 0.48 * math.cos(math.pi * record.done)
        model.optimizer.learning_rate = schedule.learning_rate * ramp
        batch = course.batch(np.random.default_rng((schedule.seed, record.steps)), record.done)
        model.reset_metrics()
        losses.append(float(model.train_on_batch(*batch)))
        record.steps += 1
        record.minutes = earlier_minutes + (time.monotonic() - started) / 60
        check_due = record.done * schedule.checks >= len(record.checks) + 1 or record.done == 1
        if check_due or record.steps % _AVERAGE_EVERY == 0:
            share = 1 - math.exp((averaged_at - record.done) / (schedule.averaging * record.done))
            for kept, latest in zip(average, model.get_weights(), strict=True):
                kept += share * (latest - kept)
            averaged_at = record.done
        if record.steps % 50 == 0:
            report(f"step {record.steps}, {record.done:.0%} done, loss {np.mean(losses[-50:]):.3f}")
        if check_due:
            state = [each.numpy() for each in _state(model)]
            model.set_weights(average)
            record.checks.append({"step": record.steps, **course.check()})
            report(f"validation: {record.checks[-1]}")
            _save(model, state, record, folder)
            for variable, value in zip(_state(model), state, strict=True):
                variable.assign(value)
    return record


def _state(model: keras.Model) -> list[keras.Variable]:
    return [*model.weights, *model.optimizer.variables]


def _save(model: keras.Model, state: list[np.ndarray], record: Record, folder: Path) -> None:
    with staged(folder / STATE_FILE) as draft, draft.open("wb") as file:
        np.savez(file, *state)
    with staged(folder / WEIGHTS_FILE) as draft:
        weights = draft.with_name(f"partial.{WEIGHTS_FILE}")
        keras.Model(model.input, model.output).save_weights(weights)
        weights.replace(draft)
    with staged(folder / RECORD_FILE) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(record)))


def _restore(model: keras.Model, folder: Path) -> list[np.ndarray]:
    """Puts the model and its optimiser back as they were; returns the averaged weights."""
    keras.Model(model.input, model.output).load_weights(folder / WEIGHTS_FILE)
    average = model.get_weights()
    with np.load(folder / STATE_FILE) as state:
        for variable, value in zip(_state(model), state.values(), strict=True):
            variable.assign(value)
    return list(average)
