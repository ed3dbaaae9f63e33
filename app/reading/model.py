"""The model that the reader uses, loaded on first use to keep the start quick."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from cad_core.errors import Progress
from cad_core.imaging.mammogram import Mammogram
from cad_core.inference.analysis import Analysis, analyze
from cad_core.inference.pack import find_pack
from cad_core.patches.mask import BreastMask
from cad_core.workstation import cache

if TYPE_CHECKING:
    from cad_core.inference.runner import Runner


class Model:
    def __init__(self, home: Path) -> None:
        self.runner: Runner | None = None
        self._home = home
        self._loading, self._running = threading.Lock(), threading.Lock()

    def load(self) -> Runner:
        with self._loading:
            if self.runner is None:
                from cad_core.inference.runner import Runner

                self.runner = Runner(find_pack())
            return self.runner

    def read(self, mammogram: Mammogram, mask: BreastMask, progress: Progress) -> Analysis:
        """From the cache if it is there, without waiting for an image that is in the model."""
        runner = self.load()
        entry = cache.entry_path(self._home, mammogram, mask, runner.pack.manifest)
        if analysis := cache.recall(entry):
            return analysis
        with self._running:
            if not (analysis := cache.recall(entry)):  # it may have been that very image
                analysis = analyze(mammogram, mask, runner, runner.pack.manifest, progress=progress)
                cache.keep(entry, analysis)
        return analysis
