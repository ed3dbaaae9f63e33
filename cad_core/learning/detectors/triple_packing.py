"""The trained branches joined, exported and calibrated as one pack."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
from keras import ops
from msgspec.structs import replace

from cad_core.inference.pack import Pack
from cad_core.learning.detectors import calcifications, triple
from cad_core.learning.detectors.calcification_audit import audit
from cad_core.learning.detectors.calcification_windows import CalcificationSampler
from cad_core.learning.detectors.mass_windows import TrainingImage, WindowSampler
from cad_core.learning.detectors.objective import two_kind_loss
from cad_core.learning.detectors.triple import CELL_PX
from cad_core.learning.detectors.triple_course import (
    BRANCHES,
    CALCIFICATION_LOOK,
    CLASSES,
    LESION_SHARE,
    MASS_LOOK,
    WIDE_WINDOWS,
    WINDOWS,
    Branch,
    Material,
    both_kinds,
)
from cad_core.learning.evaluation.calibration import calibrate, calibrate_on_crops
from cad_core.learning.packing import export_pack
from cad_core.learning.runs import WEIGHTS_FILE, Record

MASS_TURNS = 2
_JOINING_BATCHES, _RANGE_BATCHES = 24, 18


def pack_triple(material: Material, run: Path, folder: Path, credit: str) -> Pack:
    models = [_restored(branch, run) for branch in BRANCHES]
    crops, views = calcifications.lessons(material.crops, material.views, "validation")
    images = [TrainingImage.prepare(c, MASS_LOOK.tiling.mm_per_px) for c in material.validation]
    fine = CalcificationSampler(
        crops, views, CALCIFICATION_LOOK.tiling.mm_per_px, CELL_PX, LESION_SHARE
    )
    samplers, rng = (WindowSampler(images, CELL_PX, LESION_SHARE), fine), np.random.default_rng(0)
    say = _fit_say(models, [both_kinds(samplers, rng, *WINDOWS) for _ in range(_JOINING_BATCHES)])
    mass_look = replace(MASS_LOOK, tiling=replace(MASS_LOOK.tiling, turns=MASS_TURNS))
    runner = export_pack(
        triple.triple(models, say),
        [both_kinds(samplers, rng, 3, WIDE_WINDOWS[1])[0] for _ in range(_RANGE_BATCHES)],
        folder,
        description="A scratch CNN, InceptionResNetV2 and Xception, joined; "
        "marks calcifications and masses.",
        classes=CLASSES,
        branches=tuple(branch.name for branch in BRANCHES),
        looks=(mass_look, CALCIFICATION_LOOK),
        training={
            "data": credit,
            "images": len(material.cases),
            "crops": len(calcifications.lessons(material.crops, material.views)[0]),
            "runs": {b.name: replace(Record.read(run / b.name), losses=[]) for b in BRANCHES},
            "say": {
                branch.name: row.round(1).tolist()
                for branch, row in zip(BRANCHES, say, strict=True)
            },
            "shortcuts": audit(fine, WINDOWS[1]),
        },
    )
    manifest = calibrate(material.validation, runner, runner.pack.manifest)
    held_out = [view for view in material.views if view.clusters_px]
    return Pack(folder, calibrate_on_crops(crops, held_out, runner, manifest))


def _restored(branch: Branch, run: Path) -> keras.Model:
    """In float32, giving only the logits that are scored."""
    keras.config.set_dtype_policy("float32")
    model = branch.build(None)
    model.load_weights(run / branch.name / WEIGHTS_FILE)
    scored = [model.output[..., index : index + 1] for index in triple.SCORED]
    return keras.Model(model.input, ops.concatenate(scored, -1))


def _fit_say(
    models: Sequence[keras.Model], batches: Sequence[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """For each logit, the shares in tenths with the least loss on these windows.

    One branch alone is among the choices, so here the whole is no worse than its best branch.
    """
    logits = np.stack([np.concatenate([m.predict_on_batch(x) for x, _ in batches]) for m in models])
    targets = np.concatenate([targets for _, targets in batches])
    tenths = itertools.product(range(11), repeat=len(models))
    choices = [np.divide(each, 10) for each in tenths if sum(each) == 10]
    say = np.full((len(models), len(triple.SCORED)), 1 / len(models))
    joint = np.zeros((*targets.shape[:-1], triple.LOGITS), np.float32)

    def loss(output: int, shares: np.ndarray) -> float:
        say[:, output] = shares
        joint[..., triple.SCORED] = np.einsum("b...k,bk->...k", logits, say)
        return float(ops.mean(two_kind_loss(targets, joint)))

    for output in range(len(triple.SCORED)):
        say[:, output] = choices[np.argmin([loss(output, shares) for shares in choices])]
    return say
