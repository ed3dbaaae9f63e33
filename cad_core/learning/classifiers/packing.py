"""A trained classifier as a pack that reads whole mammograms."""

import itertools
from pathlib import Path

import keras
import msgspec
import numpy as np
from msgspec.structs import replace

from cad_core.curation.words import BENIGN, MALIGNANT, NORMAL
from cad_core.inference.manifest import Calibration, Kind, Manifest
from cad_core.inference.pack import Pack
from cad_core.inference.runner import Runner
from cad_core.inference.scores import logit, platt
from cad_core.learning import tasks
from cad_core.learning.catalogue import ARCHITECTURES, BRANCHES, TASKS
from cad_core.learning.classifiers.architectures import build
from cad_core.learning.classifiers.plan import Plan
from cad_core.learning.classifiers.windows import batches
from cad_core.learning.evaluation import calibration
from cad_core.learning.evaluation.classes import summarise
from cad_core.learning.evaluation.patches import score_patches
from cad_core.learning.evaluation.results import PATCHES, recorded_as
from cad_core.learning.evaluation.sources import source_cases
from cad_core.learning.evaluation.whole_images import read_all
from cad_core.learning.packing import export_pack
from cad_core.learning.runs import WEIGHTS_FILE, Record

_BREAST_MM2 = 15_000
_WHOLE_IMAGES = (10, 20)
"""The fewest that an operating point is set on, and the most."""
_LOWEST_POINT = 0.1


def pack_classifier(plan: Plan, run: Path, credit: str, folder: Path) -> Pack:
    """In float, so that the pack is the model that was validated. The manifest is not written."""
    keras.config.set_dtype_policy("float32")
    settings, tiling, record = plan.settings, plan.look.tiling, Record.read(run)
    model = build(settings, tiling.window_px, len(plan.classes))
    model.load_weights(run / WEIGHTS_FILE)
    runner = export_pack(
        model,
        list(itertools.islice(batches(plan.patches, plan.validation, plan.look), 2)),
        folder,
        int8=False,
        description=f"{ARCHITECTURES[settings.architecture].title} on windows of"
        f" {tiling.window_px * tiling.mm_per_px:.0f} mm: {TASKS[plan.task]}.",
        classes=plan.classes,
        branches=BRANCHES if settings.architecture == "triple-cnn" else (),
        looks=(plan.look,),
        training={
            "data": credit,
            "task": plan.task,
            "fold": plan.fold,
            "patches": len(plan.training),
            "parameters": model.count_params(),
            "settings": msgspec.to_builtins(settings),
            "run": msgspec.to_builtins(replace(record, losses=[])),
        },
    )
    return Pack(folder, _calibrated(plan, runner))


def _calibrated(plan: Plan, runner: Runner) -> Manifest:
    chances = score_patches(plan.patches, plan.validation, runner)[:, 0]
    fitted = {kind: _on_patches(plan, chances, kind) for kind in plan.look.kinds}
    figures = summarise(
        tasks.truths(plan.table[plan.validation], plan.task),
        tasks.merged(chances, plan.classes, plan.task),
        tasks.CLASSES[plan.task],
    )
    manifest = replace(
        runner.pack.manifest,
        calibration=fitted,
        results={recorded_as("validation", PATCHES): figures},
    )
    for kind in plan.look.kinds:
        cases = source_cases(plan.patches, plan.validation, kind, _WHOLE_IMAGES[1])
        if len(cases) >= _WHOLE_IMAGES[0]:
            point = calibration.operating_point(read_all(cases, runner, manifest, kind=kind))
            fitted[kind] = replace(fitted[kind], operating_point=max(point, _LOWEST_POINT))
    return replace(manifest, calibration=fitted)


def _on_patches(plan: Plan, chances: np.ndarray, kind: Kind) -> Calibration:
    table, training = plan.table[plan.validation], plan.table[plan.training]
    own = [each for each in plan.classes if each.kind == kind]
    lesion = chances[:, [each in own for each in plan.classes]].sum(1)
    is_normal = table["label"] == NORMAL
    is_lesion = ~is_normal & (table["kind"] == kind)
    scaling = calibration.fit_platt(list(zip(is_lesion, lesion, strict=True)))

    if len({each.malignant for each in own}) == 2:
        share = chances[:, [each in own and each.malignant for each in plan.classes]].sum(1)
        pairs = (table["label"] == MALIGNANT)[is_lesion], (share / (lesion + 1e-9))[is_lesion]
        malignancy = calibration.fit_platt(list(zip(*pairs, strict=True)))
    else:  # It cannot tell, so every lesion gets the odds of those that it was trained on.
        labels = training["label"][training["kind"] == kind]
        cancers, others = ((labels == label).sum() + 1 for label in (MALIGNANT, BENIGN))
        malignancy = 0.0, round(float(logit(cancers / (cancers + others))), 4)

    window_mm = plan.look.tiling.window_px * plan.look.tiling.mm_per_px
    allowed = min(0.5, calibration.OPERATING_FALSE_MARKS * window_mm**2 / _BREAST_MM2)
    point = np.quantile(platt(lesion[is_normal], *scaling), 1 - allowed)
    return Calibration(scaling, malignancy, round(max(float(point), _LOWEST_POINT), 4))
