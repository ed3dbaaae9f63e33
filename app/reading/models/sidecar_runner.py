"""A pack in a process of its own: ONNX Runtime holds Python's lock while it loads one."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from app.sidecar import Died, Sidecar
from cad_core.inference.pack import Pack

if TYPE_CHECKING:
    from cad_core.inference.runner import DeviceChoice, Runner

_AFTER_A_CRASH = "The model stopped unexpectedly, so the CPU is used."
_loaded: dict[tuple[Path, str], Runner] = {}
"""In the sidecar."""


class SidecarRunner:
    """A `Scorer`, with a `Runner`'s `pack`, `device` and `notice`."""

    def __init__(self, pack: Pack) -> None:
        self.pack, self._sidecar = pack, Sidecar()
        self._choice: DeviceChoice = "auto"
        self.device, self.notice = self._run(_state)

    def __call__(self, windows: np.ndarray) -> np.ndarray:
        scores, (self.device, self.notice) = self._run(_score, windows)
        return scores

    def _run[T](self, function: Callable[..., T], *arguments: object) -> T:
        """A GPU's driver can crash outright, and would do so again."""
        try:
            return self._sidecar.run(function, self.pack, self._choice, *arguments)
        except Died:
            if self._choice == "cpu":
                raise
            self._choice = "cpu"
            return self._run(function, *arguments)


def pack_key(pack: Pack) -> tuple[Path, str]:
    return pack.folder, pack.manifest.sha256


def _runner(pack: Pack, choice: DeviceChoice) -> Runner:
    from cad_core.inference.runner import Runner

    if (key := pack_key(pack)) not in _loaded:
        _loaded[key] = Runner(pack, choice)
    return _loaded[key]


def _state(pack: Pack, choice: DeviceChoice) -> tuple[str, str]:
    runner = _runner(pack, choice)
    return runner.device, _AFTER_A_CRASH if choice == "cpu" else runner.notice


def _score(
    pack: Pack, choice: DeviceChoice, windows: np.ndarray
) -> tuple[np.ndarray, tuple[str, str]]:
    return _runner(pack, choice)(windows), _state(pack, choice)
