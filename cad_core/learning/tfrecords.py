"""The second paper's data: TFRecords of square 8-bit tiles, each with one of five labels."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cad_core.errors import MammoscopeError


def read_records(path: Path) -> Iterator[tuple[np.ndarray, int]]:
    """TensorFlow is imported only here, so that importing this module costs nothing."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    try:
        import tensorflow as tf
    except ModuleNotFoundError as error:
        raise MammoscopeError('TFRecords need the train extra: pip install ".[train]"') from error
    try:
        for record in tf.data.TFRecordDataset(str(path)).as_numpy_iterator():
            features = tf.train.Example.FromString(record).features.feature
            pixels = np.frombuffer(features["image"].bytes_list.value[0], np.uint8)
            side_px = math.isqrt(pixels.size)
            yield pixels.reshape(side_px, side_px), features["label"].int64_list.value[0]
    except tf.errors.OpError as error:
        raise MammoscopeError(f"{path} is truncated or damaged") from error
    except (IndexError, ValueError) as error:
        raise MammoscopeError(f"{path}: a record needs a square 'image' and a 'label'") from error
