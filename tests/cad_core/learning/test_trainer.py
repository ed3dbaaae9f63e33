"""Stopping, killing and resuming the one trainer, on a model of a few weights."""

import os
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
from msgspec.structs import replace

from cad_core.errors import Cancelled, MammoscopeError
from cad_core.learning.runs import WEIGHTS_FILE, Record, Schedule
from cad_core.learning.status import State, claimed, read_status, request_stop, watched
from cad_core.learning.training import train

SCHEDULE = Schedule(steps=12, learning_rate=0.1, checks=3, precision="float32")
TWO_DEVICES = """
import os, sys, pathlib, keras, numpy as np, tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
from cad_core.learning import runs, status, training

class Course:
    def __init__(self):
        x = keras.Input((1,))
        self.model = keras.Model(x, keras.layers.Dense(1, None, False, "zeros")(x))
        self.model.compile(keras.optimizers.SGD(), lambda y, p: (y - p) ** 2 + 0 * rows(y))
    def batch(self, rng, done):
        return np.ones((4, 1), "f4"), np.array([[1], [1], [3], [3]], "f4")
    def check(self):
        return {"weight": float(self.model.predict_on_batch(np.ones((1, 1)))[0, 0])}

def rows(y):
    print("rows", y.shape[0], flush=True)
    return 1.0

run = pathlib.Path(sys.argv[1])
schedule = runs.Schedule(
    steps=2, learning_rate=0.1, constant_rate=True, averaging=0, checks=2, precision="float32"
)
with status.claimed(run), status.watched(run):
    training.train(Course, schedule, run, print)
    os._exit(0)
"""


class Line:
    def __init__(self, losses=(), at_step=lambda step: None):
        x = keras.Input((4,))
        self.model = keras.Model(x, keras.layers.Dense(1)(keras.layers.Dropout(0.3)(x)))
        self.model.compile("adam", "mse", run_eagerly=True)
        self.losses, self.at_step, self.checked = iter(losses), at_step, []

    def batch(self, rng, done):
        self.at_step(int(self.model.optimizer.iterations))
        x = rng.normal(size=(8, 4)).astype("f4")
        return x, x.sum(1)

    def check(self):
        self.checked.append(self.model.get_weights()[0])
        return {"loss": next(self.losses, 1.0)}


def kept(folder):
    model = Line().model
    keras.Model(model.input, model.output).load_weights(folder / WEIGHTS_FILE)
    return model.get_weights()[0]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert [each["step"] for each in train(Line, SCHEDULE, folder, print).checks] == [4, 8, 12]
    return kept(folder)


def test_a_stopped_run_goes_on_to_the_same_weights(tmp_path, unbroken):
    def at_step(step):
        if step == 5:
            assert read_status(tmp_path).state is State.RUNNING
            request_stop(tmp_path)

    with pytest.raises(Cancelled), claimed(tmp_path), watched(tmp_path):
        train(lambda: Line(at_step=at_step), SCHEDULE, tmp_path / "part", print)
    status = read_status(tmp_path)
    assert (status.state, status.records["part"].steps) == (State.STOPPED, 6)
    assert status.minutes_left == pytest.approx(status.latest.minutes)
    with pytest.raises(MammoscopeError, match="seed was 0, not 1"):
        train(Line, replace(SCHEDULE, seed=1), tmp_path / "part", print)
    with claimed(tmp_path), watched(tmp_path):
        train(Line, SCHEDULE, tmp_path / "part", print)
    assert np.array_equal(kept(tmp_path / "part"), unbroken)


@pytest.mark.parametrize("name", ["state.npz", WEIGHTS_FILE, "run.json"])
@pytest.mark.parametrize("count", [2, 3])
def test_so_does_one_that_dies_between_any_two_writes(tmp_path, monkeypatch, unbroken, name, count):
    rename, left = Path.replace, iter(range(count, 0, -1))

    def dying(draft, target):
        if target.name == name and next(left) == 1:
            raise KeyboardInterrupt
        return rename(draft, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", dying)
        train(Line, SCHEDULE, tmp_path, print)
    assert len(train(Line, SCHEDULE, tmp_path, print).checks) == 3
    assert np.array_equal(kept(tmp_path), unbroken)


def test_float16_scales_the_loss(tmp_path):
    courses, schedule = [], replace(SCHEDULE, precision="mixed_float16")
    record = train(lambda: courses.append(Line()) or courses[0], schedule, tmp_path, print)
    assert isinstance(courses[0].model.optimizer, keras.optimizers.LossScaleOptimizer)
    assert (record.steps, record.hardware) == (12, "1 CPU, mixed_float16")


def test_checkpoints_are_also_saved_by_time(tmp_path):
    schedule, said = replace(SCHEDULE, save_minutes=0), []
    with pytest.raises(ZeroDivisionError):
        train(lambda: Line(at_step=lambda step: 1 / (3 - step)), schedule, tmp_path, print)
    train(Line, schedule, tmp_path, said.append)
    assert said[0] == "Going on from step 3."


def test_early_stopping_keeps_the_best_weights(tmp_path):
    course = Line([3, 1, 2, 1.5, 0])
    schedule = replace(SCHEDULE, checks=12, patience=2, averaging=0, constant_rate=True)
    record = train(lambda: course, schedule, tmp_path, print)
    assert (record.steps, record.best["step"], Record.read(tmp_path).done) == (4, 2, 1)
    assert np.array_equal(kept(tmp_path), course.checked[1])


def test_two_devices_share_each_batch_and_a_dead_run_reads_as_killed(tmp_path):
    ran = subprocess.run(
        [sys.executable, "-c", TWO_DEVICES, tmp_path],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    status = read_status(tmp_path)
    assert (status.state, status.latest.hardware) == (State.KILLED, "2 CPU, float32")
    assert "rows 2" in ran.stdout and "rows 4" not in ran.stdout
    # Gradient descent on the mean of all four rows, worked by hand.
    assert [each["weight"] for each in status.latest.checks] == pytest.approx([0.4, 0.72])
    assert status.latest.losses[0] == (1, 5)
