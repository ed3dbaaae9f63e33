"""The model's score for a patch, worked out from its source image only when it is asked for."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from app.jobs import Jobs
from cad_core.curation.canvas import source_header
from cad_core.curation.contents import CutImage
from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.geometry import Box
from cad_core.imaging.mammogram import load
from cad_core.inference.analysis import Analysis, analyze
from cad_core.inference.pack import find_pack
from cad_core.patches.mask import find_breast

if TYPE_CHECKING:
    from cad_core.inference.runner import Runner


class Scores(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = Jobs("Analysing", 1, self)
        self._digest = ""
        self._outcome: Analysis | MammoscopeError | None = None

    def describe(self, image: CutImage, box_px: Box) -> str:
        if image.facts.digest != self._digest:
            self._digest, self._outcome = image.facts.digest, None
            self.jobs.submit("score", partial(self._analyse, image), self._take, self._take)
        if not isinstance(outcome := self._outcome, Analysis):
            return f"Model failed: {outcome}" if outcome else "Model: analysing…"
        cells = [(each.kind, each.lesion[each.cells(box_px)]) for each in outcome.maps]
        scores = ", ".join(f"{kind} {lesion.max(initial=0):.2f}" for kind, lesion in cells)
        return f"Model's score: {scores}" if scores else outcome.summary

    @cached_property
    def _runner(self) -> Runner:
        from cad_core.inference.runner import Runner

        return Runner(find_pack())

    def _analyse(self, image: CutImage, progress: Progress) -> Analysis:
        mammogram = load(source_header(image.entry.source))
        if mammogram.digest != image.facts.digest:
            raise MammoscopeError("the source file has changed")
        mask = find_breast(mammogram.grey).with_threshold(image.facts.threshold)
        return analyze(mammogram, mask, self._runner, self._runner.pack.manifest, None, progress)

    def _take(self, outcome: Analysis | MammoscopeError) -> None:
        self._outcome = outcome
        self.changed.emit()
