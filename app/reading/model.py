"""The model that the reader uses, loaded on first use to keep the start quick."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cad_core.errors import Progress
from cad_core.imaging.mammogram import Mammogram
from cad_core.inference.analysis import Analysis, analyze
from cad_core.inference.pack import find_pack
from cad_core.patches.mask import BreastMask

if TYPE_CHECKING:
    from cad_core.inference.runner import Runner


class Model:
    def __init__(self) -> None:
        self.runner: Runner | None = None

    def read(self, mammogram: Mammogram, mask: BreastMask, progress: Progress) -> Analysis:
        """For one worker thread at a time."""
        if self.runner is None:
            from cad_core.inference.runner import Runner

            self.runner = Runner(find_pack())
        return analyze(mammogram, mask, self.runner, self.runner.pack.manifest, progress=progress)
