"""A pack in a process of its own: ONNX Runtime holds Python's lock while it loads one."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from app.sidecar import Sidecar
from cad_core.inference.pack import Pack

if TYPE_CHECKING:
    from cad_core.inference.runner import Runner

_loaded: dict[tuple[Path, str], Runner] = {}
"""In the sidecar."""


class SidecarRunner:
    """A `Scorer`, with a `Runner`'s `pack`, `device` and `notice`."""

    def __init__(self, pack: Pack) -> None:
        self.pack, self._sidecar = pack, Sidecar()
        self.device, self.notice = self._sidecar.run(_state, pack)

    def __call__(self, windows: np.ndarray) -> np.ndarray:
        scores, (self.device, self.notice) = self._sidecar.run(_score, self.pack, windows)
        return scores


def pack_key(pack: Pack) -> tuple[Path, str]:
    return pack.folder, pack.manifest.sha256


def _runner(pack: Pack) -> Runner:
    from cad_core.inference.runner import Runner

    if (key := pack_key(pack)) not in _loaded:
        _loaded[key] = Runner(pack)
    return _loaded[key]


def _state(pack: Pack) -> tuple[str, str]:
    runner = _runner(pack)
    return runner.device, runner.notice


def _score(pack: Pack, windows: np.ndarray) -> tuple[np.ndarray, tuple[str, str]]:
    return _runner(pack)(windows), _state(pack)
