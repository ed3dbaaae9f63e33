"""A finished training run as a model pack."""

from __future__ import annotations

import datetime
import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from cad_core.curation.cases import Case
from cad_core.errors import MammoscopeError
from cad_core.inference.manifest import Manifest
from cad_core.inference.pack import GRAPH_FILE, Pack
from cad_core.inference.runner import Runner
from cad_core.learning.evaluation import calibrate
from cad_core.learning.hybrid import CELL_PX
from cad_core.learning.quantise import export_graph
from cad_core.learning.training import CLASSES, restore
from cad_core.learning.windows import TrainingImage, WindowSampler

TURNS = 4
_RANGE_IMAGES = 64
_LARGEST_MEAN_ERROR = 0.02


def make_pack(
    run: Path, cases: Sequence[Case], validation: Sequence[Case], folder: Path, source: str
) -> Pack:
    """Exports the run's weights, checks them against Keras, and calibrates the result."""
    model, record = restore(run)
    recipe, shape = record.recipe, record.recipe.shape
    some = cases[:: max(1, len(cases) // _RANGE_IMAGES)]
    images = [TrainingImage.prepare(case, recipe.mm_per_px) for case in some]
    sampler = WindowSampler(images, CELL_PX, recipe.seed)
    folder.mkdir(parents=True, exist_ok=True)
    export_graph(model, (sampler.batch(4, 256)[0] for _ in range(32)), folder / GRAPH_FILE)
    manifest = Manifest(
        name=folder.resolve().name,
        version=f"{datetime.date.today():%Y.%m.%d}",
        description=f"ResNet50's first {len(shape.stage_blocks)} stages into "
        f"{shape.encoder_blocks} ViT-B/16 encoder blocks; marks masses.",
        classes=CLASSES,
        tiling=replace(recipe.tiling, turns=TURNS, coarse_mm_per_px=2 * recipe.mm_per_px),
        sha256=hashlib.sha256((folder / GRAPH_FILE).read_bytes()).hexdigest(),
        training={"data": source, **asdict(record)},
    )
    runner, windows = Runner(Pack(folder, manifest), "cpu"), sampler.batch(8, 320)[0]
    error = float(np.abs(runner(windows) - model.predict_on_batch(windows)).mean())
    if error > _LARGEST_MEAN_ERROR:
        raise MammoscopeError(f"the exported model differs from Keras's by {error:.3f} on average")
    manifest = replace(manifest, training={**manifest.training, "export_error": round(error, 5)})
    pack = Pack(folder, calibrate(validation, runner, manifest))
    pack.write_manifest()
    return pack
