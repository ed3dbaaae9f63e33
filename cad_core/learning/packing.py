"""A trained Keras model as a model pack."""

import datetime
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from cad_core.errors import MammoscopeError
from cad_core.inference.manifest import Manifest
from cad_core.inference.pack import GRAPH_FILE, Pack
from cad_core.inference.runner import Runner
from cad_core.learning.quantise import export_float_graph, export_graph

_HELD_BACK = 2
_LARGEST_MEAN_ERROR = 0.02
_LARGEST_FLOAT_ERROR = 0.001


def export_pack(
    model: keras.Model,
    batches: Sequence[np.ndarray],
    folder: Path,
    int8: bool = True,
    **fields: Any,
) -> Runner:
    """Writes the graph and checks it against Keras. `fields` are the rest of the manifest.

    `batches` are typical inputs. The manifest is not written, since it still needs calibrating.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if int8:
        export_graph(model, batches[_HELD_BACK:], folder / GRAPH_FILE)
    else:
        export_float_graph(model, folder / GRAPH_FILE)
    manifest = Manifest(
        name=folder.resolve().name,
        version=f"{datetime.date.today():%Y.%m.%d}",
        sha256=hashlib.sha256((folder / GRAPH_FILE).read_bytes()).hexdigest(),
        **fields,
    )
    runner, windows = Runner(Pack(folder, manifest), "cpu"), np.concatenate(batches[:_HELD_BACK])
    error = float(np.abs(runner(windows).ravel() - model.predict_on_batch(windows).ravel()).mean())
    if not error <= (_LARGEST_MEAN_ERROR if int8 else _LARGEST_FLOAT_ERROR):
        raise MammoscopeError(f"the exported model differs from Keras's by {error:.3f} on average")
    manifest.training["export_error"] = round(error, 5)
    return runner
