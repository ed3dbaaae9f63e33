"""The trainer: fine-tunes the hybrid on windows, mining its own false marks as it goes."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import msgspec
import numpy as np
from keras import ops

from cad_core.curation.cases import Case
from cad_core.inference.analysis import Analysis
from cad_core.inference.findings import find_lesions
from cad_core.inference.manifest import Calibration, ScoreClass, Tiling
from cad_core.inference.scores import score_maps
from cad_core.inference.tiling import score_breast
from cad_core.learning import imagenet
from cad_core.learning.hybrid import CELL_PX, TOKEN_PX, HybridShape, hybrid
from cad_core.learning.metrics import Outcome, summarise
from cad_core.learning.objective import FineTuner, window_loss
from cad_core.learning.targets import OUTPUTS
from cad_core.learning.windows import TrainingImage, WindowSampler

CLASSES = (
    ScoreClass("normal"),
    ScoreClass("benign mass", "mass"),
    ScoreClass("malignant mass", "mass", malignant=True),
)
WEIGHTS_FILE, RECORD_FILE = "hybrid.weights.h5", "run.json"
_FROZEN = ("conv1", "layer1.")
_WARM_UP, _MINING_FROM, _WIDE_FROM = 0.03, 0.1, 0.75
_AVERAGE_EVERY = 10

Report = Callable[[str], None]


@dataclass(frozen=True)
class Recipe:
    steps: int = 6000
    minutes: float | None = None
    """If set, the schedule is hurried as need be to end in this time."""
    shape: HybridShape = field(default_factory=HybridShape)
    pretrained: bool = True
    precision: str = "mixed_bfloat16"
    mm_per_px: float = 0.25
    windows: tuple[int, int] = (32, 192)
    """The count and size of a step's windows."""
    wide_windows: tuple[int, int] = (16, 320)
    """Those of the last steps, which are more like the whole images that the model will see."""
    learning_rate: float = 1.5e-4
    averaging: float = 0.12
    """The weights kept are a running average over about this share of the run."""
    checks: int = 5
    seed: int = 0

    @property
    def tiling(self) -> Tiling:
        return Tiling(self.mm_per_px, 1536, 1280, CELL_PX, TOKEN_PX)


@dataclass
class Record:
    """What a run did, kept beside its weights."""

    recipe: Recipe
    images: int
    lesions: int
    steps: int
    minutes: float
    checks: list[dict[str, Any]]


def class_probabilities(model: keras.Model) -> keras.Model:
    """The model with its logits turned into the chances of CLASSES."""

    def chances(logits: Any) -> Any:
        lesion, malignant = ops.sigmoid(logits[..., :1]), ops.sigmoid(logits[..., 1:2])
        return ops.concatenate([1 - lesion, lesion * (1 - malignant), lesion * malignant], -1)

    scorer = keras.Model(model.input, keras.layers.Lambda(chances, dtype="float32")(model.output))
    scorer.compile(jit_compile=False)
    return scorer


def train(
    cases: Sequence[Case], validation: Sequence[Case], recipe: Recipe, folder: Path, report: Report
) -> None:
    """Leaves the averaged weights and a record in `folder`, anew at each validation check."""
    started = time.monotonic()
    folder.mkdir(parents=True, exist_ok=True)
    model = _build(recipe)
    scorer = class_probabilities(model)
    images = [TrainingImage.prepare(case, recipe.mm_per_px) for case in cases]
    held_out = [TrainingImage.prepare(case, recipe.mm_per_px) for case in validation]
    sampler, to_mine = WindowSampler(images, CELL_PX, recipe.seed), itertools.cycle(images)
    record = Record(recipe, len(cases), sum(len(case.lesions) for case in cases), 0, 0, [])
    average, averaged_at, done, losses = model.get_weights(), 0.0, 0.0, []
    while done < 1:
        ramp = min(1, (done + 1e-3) / _WARM_UP) * (0.52 + 0.48 * math.cos(math.pi * done))
        model.optimizer.learning_rate = recipe.learning_rate * ramp
        batch = sampler.batch(*(recipe.wide_windows if done >= _WIDE_FROM else recipe.windows))
        model.reset_metrics()
        losses.append(float(model.train_on_batch(*batch)))
        record.steps += 1
        record.minutes = (time.monotonic() - started) / 60
        done = max(record.steps / recipe.steps, record.minutes / (recipe.minutes or math.inf))
        if done >= _MINING_FROM and record.steps % 2 == 0:
            image = next(to_mine)
            image.remember_false_marks(_read(scorer, image, recipe.tiling).findings)
        check_due = min(done, 1) * recipe.checks >= len(record.checks) + 1
        if check_due or record.steps % _AVERAGE_EVERY == 0:
            share = 1 - math.exp((averaged_at - done) / (recipe.averaging * min(done, 1)))
            for kept, latest in zip(average, model.get_weights(), strict=True):
                kept += share * (latest - kept)
            averaged_at = done
        if record.steps % 100 == 0:
            report(f"step {record.steps}, {done:.0%} done, loss {np.mean(losses[-100:]):.3f}")
        if check_due:
            latest_weights = model.get_weights()
            model.set_weights(average)
            outcomes = [
                Outcome.of(each.case, _read(scorer, each, recipe.tiling)) for each in held_out
            ]
            record.checks.append({"step": record.steps, **summarise(outcomes)})
            report(f"validation: {record.checks[-1]}")
            _save(scorer, record, folder)
            model.set_weights(latest_weights)


def restore(folder: Path) -> tuple[keras.Model, Record]:
    """A run's model in float32, giving class probabilities."""
    record = msgspec.json.decode((folder / RECORD_FILE).read_bytes(), type=Record)
    keras.config.set_dtype_policy("float32")
    scorer = class_probabilities(hybrid(record.recipe.shape, OUTPUTS))
    scorer.load_weights(folder / WEIGHTS_FILE)
    return scorer, record


def _build(recipe: Recipe) -> keras.Model:
    keras.utils.set_random_seed(recipe.seed)
    keras.config.set_dtype_policy(recipe.precision)
    model = hybrid(recipe.shape, OUTPUTS)
    if recipe.pretrained:
        imagenet.load_resnet(model, imagenet.download(imagenet.RESNET50))
        if recipe.shape.encoder_blocks:
            imagenet.load_encoder(model, imagenet.download(imagenet.VIT_B16))
        for layer in model.layers:
            layer.trainable = not layer.name.startswith(_FROZEN)
    model.compile(FineTuner(global_clipnorm=5.0), window_loss, jit_compile=False)
    return model


def _read(scorer: keras.Model, each: TrainingImage, tiling: Tiling) -> Analysis:
    scores, extent_px = score_breast(each.image, scorer.predict_on_batch, tiling)
    maps = score_maps(scores, extent_px, CLASSES, Calibration())
    return Analysis(each.spacing, None, maps, find_lesions(maps, each.stored_px, each.spacing, 0.5))


def _save(scorer: keras.Model, record: Record, folder: Path) -> None:
    partial = folder / f"partial.{WEIGHTS_FILE}"
    scorer.save_weights(partial)
    partial.replace(folder / WEIGHTS_FILE)
    (folder / RECORD_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(record)))
