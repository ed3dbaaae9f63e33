"""The pixels of one image's patches: an HDF5 file that is written once and names nobody."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import h5py
import numpy as np

from cad_core.curation.storage import refuse_newer, staged
from cad_core.errors import MammoscopeError
from cad_core.imaging.greyscale import apply_table

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Pixels:
    """Patches at the source's bit depth, with dense tissue high and the background 0."""

    codes: np.ndarray
    table: np.ndarray
    """The grey level of each code in the image's default grey scale."""

    @property
    def window(self) -> tuple[int, int]:
        """The codes between which that grey scale goes from black to white."""
        low = int(np.argmax(self.table > self.table[0]))
        return max(0, low - 1), max(low, int(self.table.argmax()), 1)

    def grey(self, darkening: float = 0.0, widening: float = 1.0) -> np.ndarray:
        codes = self.codes
        if (darkening, widening) != (0, 1):
            low, high = self.window
            middle = (low + high) / 2
            moved = (codes - np.float32(middle + darkening * (high - low))) / widening + middle
            codes = np.where(codes, moved.clip(0), 0).astype(np.int32)
            return self.table.take(codes, mode="clip")
        beyond = 256**codes.itemsize - len(self.table)
        return apply_table(codes, np.pad(self.table, (0, beyond), "edge") if beyond else self.table)


def write_shard(path: Path, pixels: Pixels, overview: np.ndarray) -> None:
    content = io.BytesIO()
    with h5py.File(content, "w") as shard:
        shard.attrs["format_version"] = FORMAT_VERSION
        shard["patches"], shard["table"] = pixels.codes, pixels.table
        shard["overview"] = cv2.imencode(".jpg", overview, (cv2.IMWRITE_JPEG_QUALITY, 88))[1]
    with staged(path) as draft:
        draft.write_bytes(content.getvalue())


def read_patches(path: Path, slots: Sequence[int]) -> Pixels:
    """`slots` must rise."""
    return Pixels(*_read(path, patches=list(slots), table=()))


def read_overview(path: Path) -> np.ndarray:
    """The whole image, small, and blanked as its patches are."""
    overview = cv2.imdecode(_read(path, overview=())[0], cv2.IMREAD_GRAYSCALE)
    if overview is None:
        raise MammoscopeError(f"{path} is damaged")
    return overview


def _read(path: Path, **parts: object) -> list[np.ndarray]:
    try:
        with h5py.File(path, "r", locking=False) as shard:
            refuse_newer(path, shard.attrs["format_version"], FORMAT_VERSION)
            return [shard[name][part] for name, part in parts.items()]
    except (OSError, KeyError, IndexError) as error:
        raise MammoscopeError(f"{path} is missing or damaged: build the data set again") from error
