"""How a patch classifier is trained."""

import functools

import keras
import numpy as np
from keras import layers, ops

from cad_core.learning import tasks
from cad_core.learning.classifiers import architectures, pretraining
from cad_core.learning.classifiers.plan import Plan
from cad_core.learning.classifiers.windows import augmenter, batches, windows
from cad_core.learning.evaluation.classes import summarise
from cad_core.learning.layers import Tensor

_SETTLING = 4, 24
"""The count and size of the batches that set the batch norms."""
_MOST_CHECKED = 4000
_LEAST_CHANCE = 1e-7


class ClassifierCourse:
    def __init__(self, plan: Plan, weights: str | None = None) -> None:
        """`weights` is a folder of ImageNet weights."""
        self._plan, settings = plan, plan.settings
        fetched = pretraining.fetch(settings, weights)
        self.model = architectures.build(settings, plan.look.tiling.window_px, len(plan.classes))
        pretraining.load(self.model, fetched, settings.trainable_from)
        for variable in self.model.trainable_weights if settings.l2 else ():
            if variable.name.endswith("kernel"):
                variable.regularizer = keras.regularizers.L2(settings.l2)
        self.model.compile(keras.optimizers.Adam(), _cross_entropy, jit_compile=False)
        self._checked = np.sort(
            np.random.default_rng(0).permutation(plan.validation)[:_MOST_CHECKED]
        )

    def batch(self, rng: np.random.Generator, done: float) -> tuple[np.ndarray, np.ndarray]:
        plan, settings = self._plan, self._plan.settings
        first, count = int(self.model.optimizer.iterations) * settings.batch, len(plan.epoch)
        items = [
            plan.epoch[_order(settings.seed, place // count, count)[place % count]]
            for place in range(first, first + settings.batch)
        ]
        change = augmenter(settings.augmentation, rng, plan.targets > 0)
        answers = np.eye(len(plan.classes), dtype="f4")[plan.targets[[item.row for item in items]]]
        return windows(plan.patches, items, plan.look, change), answers

    def check(self) -> dict[str, float]:
        """The loss weighs the classes as training does."""
        self._settle_norms()
        plan, rows = self._plan, self._checked
        scored = [self.model.predict_on_batch(w) for w in batches(plan.patches, rows, plan.look)]
        chances = tasks.merged(
            np.concatenate(scored)[:, : len(plan.classes)], plan.classes, plan.task
        )
        truths = tasks.truths(plan.table[rows], plan.task)
        losses = -np.log(np.fmax(chances[range(len(rows)), truths], _LEAST_CHANCE))
        weights = 1 / np.bincount(truths)[truths] if plan.settings.balance else None
        figures = summarise(truths, np.nan_to_num(chances), tasks.CLASSES[plan.task])
        shown = {name: figures[name] for name in ("accuracy", "balanced_accuracy", "auc")}
        return {"loss": round(float(np.average(losses, weights=weights)), 4), **shown}

    def _settle_norms(self) -> None:
        """Measures the batch norms' statistics afresh, on training patches and without dropout.

        Running averages lag behind a short run, and dropout shifts what they see: either can make
        a model that has learned well answer every patch alike.
        """
        plan, rng, (count, size) = self._plan, np.random.default_rng(0), _SETTLING
        every = [inner for each in self.model.layers for inner in getattr(each, "layers", [each])]
        rates = {each: each.rate for each in every if isinstance(each, layers.Dropout)}
        change = augmenter(plan.settings.augmentation, rng, plan.targets > 0)
        for dropout in rates:
            dropout.rate = 0
        for number in range(count):
            for layer in every:
                if isinstance(layer, layers.BatchNormalization):
                    layer.momentum = number / (number + 1)
            items = [plan.epoch[place] for place in rng.integers(len(plan.epoch), size=size)]
            self.model(windows(plan.patches, items, plan.look, change), training=True)
        for dropout, rate in rates.items():
            dropout.rate = rate


@functools.lru_cache(2)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng((seed, epoch, count)).permutation(count)


def _cross_entropy(answers: Tensor, chances: Tensor) -> Tensor:
    """The mean over the whole and its branches, so that each branch has an opinion of its own."""
    classes = answers.shape[-1]
    voices = ops.reshape(chances, (-1, chances.shape[-1] // classes, classes))
    return -ops.mean(ops.sum(answers[:, None] * ops.log(voices + _LEAST_CHANCE), -1), -1)
