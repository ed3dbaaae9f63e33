"""The one trainer: steps any model through a course, keeping checkpoints that it can resume."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import keras
import numpy as np

from cad_core.errors import Cancelled, MammoscopeError
from cad_core.learning import hardware
from cad_core.learning.checkpoints import Checkpoint
from cad_core.learning.runs import (
    RECORD_FILE,
    STATE_FILE,
    Record,
    Schedule,
    differences,
    write_json,
)
from cad_core.learning.status import is_stop_requested

_WARM_UP = 0.03
_AVERAGE_EVERY = 10
_LOSSES_KEPT = 500
_SHOW_EVERY_S, _SAY_EVERY_S = 1.0, 20.0
_TRAINING_PER_CHECK = 4
"""A hurried run trains for at least this many times as long as its checks take."""

Report = Callable[[str], None]


class Course(Protocol):
    """A compiled model, what it is shown, and how it is judged."""

    model: keras.Model

    def batch(self, rng: np.random.Generator, done: float) -> tuple[Any, Any]:
        """Inputs and targets for one step, when the share `done` of the run is over."""

    def check(self) -> dict[str, float]:
        """The model's figures on the validation split; with a `loss`, if it may stop early."""


def train(make: Callable[[], Course], schedule: Schedule, folder: Path, report: Report) -> Record:
    """Leaves the weights to keep and a record in `folder`, going on from any that it holds.

    Raises `Cancelled`, with a checkpoint saved, when it is asked to stop.
    """
    if (folder / RECORD_FILE).exists():
        earlier = Record.read(folder)
        if changed := differences(earlier.schedule, schedule):
            raise MammoscopeError(f"{folder} holds a run with other settings: {changed}")
        if earlier.done == 1:
            return earlier
    for leftover in filter(Path.is_file, folder.glob(".*.partial")):
        leftover.unlink()
    precision = hardware.best_precision() if schedule.precision == "auto" else schedule.precision
    keras.utils.set_random_seed(schedule.seed)
    keras.config.set_dtype_policy(precision)
    try:
        with hardware.strategy().scope():
            course = make()
            course.model.optimizer.build(course.model.trainable_variables)
        state = Checkpoint(course.model, Record(schedule=schedule))
        if (folder / STATE_FILE).exists():
            state.restore(folder)
            report(f"Going on from step {state.record.steps}.")
            if state.record.checks:
                state.publish(folder)
        elif schedule.averaging:
            state.average = course.model.get_weights()
        devices = hardware.devices()
        state.record.hardware = f"{len(devices)} {devices[0].device_type}, {precision}"
        _run(course, state, folder, report)
    finally:
        keras.config.set_dtype_policy("float32")
    (folder / STATE_FILE).unlink()
    return state.record


def _run(course: Course, state: Checkpoint, folder: Path, report: Report) -> None:
    record, schedule = state.record, state.record.schedule
    losses: list[float] = []
    ticked = None
    shown = said = saved = rested = time.monotonic()
    checked_at = record.done
    while record.done < 1:
        loss = _step(course, record)
        now = time.monotonic()
        # The first step, which compiles the model, would spoil the pace.
        record.minutes += (now - ticked) / 60 if ticked else 0
        ticked = now
        losses.append(loss)
        if len(losses) * _LOSSES_KEPT >= record.steps / record.done or record.done == 1:
            record.losses.append((record.steps, round(float(np.mean(losses)), 4)))
            losses.clear()
        by_steps = record.steps * schedule.checks % schedule.steps < schedule.checks
        by_time = int(record.done * schedule.checks) > int(checked_at * schedule.checks)
        is_hurried = record.done > record.steps / schedule.steps
        check_due = record.done == 1 or (by_time and now >= rested if is_hurried else by_steps)
        if state.average and (check_due or record.steps % _AVERAGE_EVERY == 0):
            _average(state)
        if check_due:
            is_best = _check(course, state, report)
            state.save(folder, with_weights=is_best or record.done == 1)
            checked_at, saved = record.done, time.monotonic()
            rested = saved + _TRAINING_PER_CHECK * (saved - now)
        if record.done == 1:
            return
        is_stopping = is_stop_requested(folder)
        if is_stopping or now - saved >= 60 * schedule.save_minutes:
            state.save(folder, with_weights=False)
            saved = time.monotonic()
        if is_stopping or check_due or now - shown >= _SHOW_EVERY_S:
            write_json(folder / RECORD_FILE, record)
            shown = now
        if is_stopping:
            raise Cancelled
        if now - said >= _SAY_EVERY_S and record.minutes_left:
            report(f"step {record.steps}, loss {loss:.3f}, {record.minutes_left:.1f} minutes left")
            said = now


def _step(course: Course, record: Record) -> float:
    schedule, ramp = record.schedule, 1.0
    if not schedule.constant_rate:
        ramp = min(1, (record.done + 1e-3) / _WARM_UP)
        ramp *= 0.52 + 0.48 * math.cos(math.pi * record.done)
    course.model.optimizer.learning_rate = schedule.learning_rate * ramp
    batch = course.batch(np.random.default_rng((schedule.seed, record.steps)), record.done)
    loss = hardware.train_step(course.model, batch)
    record.steps += 1
    if not math.isfinite(loss):
        raise MammoscopeError(f"training diverged at step {record.steps}: lower the learning rate")
    return loss


def _average(state: Checkpoint) -> None:
    done = state.record.done
    share = 1 - math.exp((state.averaged_at - done) / (state.record.schedule.averaging * done))
    for kept, latest in zip(state.average, state.model.get_weights(), strict=True):
        kept += share * (latest - kept)
    state.averaged_at = done


def _check(course: Course, state: Checkpoint, report: Report) -> bool:
    """Whether these are now the weights to keep."""
    record = state.record
    with state.wearing(state.average):
        figures = course.check()
        record.checks.append({"step": record.steps, **figures})
        if is_best := record.best is record.checks[-1]:
            state.kept = state.model.get_weights()
    listed = ", ".join(f"{name} {value}" for name, value in figures.items())
    report(f"step {record.steps}, {record.done:.0%} done; validation: {listed}")
    return is_best
