"""The devices that train, the precision that suits them, and sharing a batch among them."""

import functools
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

_CPU_FLAGS = Path("/proc/cpuinfo")


def best_precision() -> str:
    """Half precision where the hardware has it. Emulated, it is slower than float32."""
    if gpus := tf.config.list_physical_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        oldest = min(each.get("compute_capability", (0, 0)) for each in details)
        if oldest >= (8, 0):
            return "mixed_bfloat16"
        return "mixed_float16" if oldest >= (7, 0) else "float32"
    flags = set(_CPU_FLAGS.read_text().split()) if _CPU_FLAGS.exists() else set()
    return "mixed_bfloat16" if flags & {"avx512_bf16", "amx_bf16"} else "float32"


def devices() -> list[Any]:
    return list(tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU"))


@functools.cache
def strategy() -> Any:
    """Models are built in its scope."""
    if len(devices()) > 1:
        return tf.distribute.MirroredStrategy([each.name for each in devices()])
    return tf.distribute.get_strategy()


def train_step(model: keras.Model, batch: tuple[Any, Any]) -> float:
    """Returns the loss. `train_on_batch` alone would give every device the whole batch."""
    count = strategy().num_replicas_in_sync
    model.reset_metrics()
    if count == 1:
        return float(model.train_on_batch(*batch, return_dict=True)["loss"])

    def share(context: Any) -> Any:
        def of(values: np.ndarray) -> Any:
            each = -(-len(values) // count)
            first = context.replica_id_in_sync_group * each
            return tf.constant(values.take(range(first, first + each), 0, mode="wrap"))

        return keras.tree.map_structure(of, batch)

    model.make_train_function()
    shares = strategy().experimental_distribute_values_from_function(share)
    return float(model.train_function(iter([shares]))["loss"])
