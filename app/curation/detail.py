"""Beside the gallery: the chosen patch enlarged, its place on the mammogram, and its verdict."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from app.curation.lens import Lens
from app.curation.pictures import OverviewView, PictureView
from app.jobs import Jobs
from app.widgets import column, label, row
from cad_core.curation.labelling import Labelling
from cad_core.curation.verdicts import RULING, Verdict

DETAIL_SHARE = 0.3
"""Of the width that it shares with the gallery."""


class Detail(QWidget):
    def __init__(self, lens: Lens, jobs: Jobs) -> None:
        super().__init__()
        self._lens = lens
        self.patch, self.overview = PictureView(lens), OverviewView(jobs, lens.failed.emit)
        self.facts = label()
        self.facts.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.facts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        below = row(self.overview, self.facts, spacing=10)
        whole = column(self.patch, below, margin=8)
        for layout, shares in ((below, (1, 1)), (whole, (3, 2))):
            for index, share in enumerate(shares):
                layout.setStretch(index, share)
        whole.addStretch()
        self.setLayout(whole)

    def resizeEvent(self, event: QResizeEvent) -> None:
        for each in (self.patch, self.overview, self.facts):
            each.setMaximumHeight(self.width())

    def show_patch(
        self, labelling: Labelling | None, is_named: bool, revealed: Sequence[str]
    ) -> None:
        """`revealed` are lines that a blind reader is not given."""

        def said(verdict: Verdict) -> str:
            return str(verdict if is_named else Verdict(verdict.reason))

        if not labelling or (at := labelling.current) is None:
            self.patch.put(None)
            self.overview.clear()
            self.facts.clear()
            return
        review, contents = labelling.review, labelling.review.contents
        image, box_px = contents.image(at), contents.box_px(at)
        self.patch.put(self._lens.picture(at))
        self.overview.show_image(contents, image, box_px)
        source, size_px = image.entry.source, contents.dataset.recipe.size_px
        across = f"{size_px * image.facts.spacing_mm:.0f} mm across"
        lines = [
            f"{source.side}{source.view or ' View unknown'}".strip(),
            f"{size_px} px" + ("" if image.facts.is_assumed else f", {across}"),
            "",
        ]
        verdict = labelling.sheet.verdicts.get(at)
        if labelling.topic == RULING:
            lines += [f"{name}: {said(each)}" for name, each in review.verdicts_on(at).items()]
            lines += ["", f"Settled. {said(verdict)}" if verdict else "Not settled"]
        else:
            lines.append(said(verdict) if verdict else "Not reviewed")
        lines += [f"Hint: {hint.lower()}" for hint in contents.hints_of(at)]
        if review.is_held(image):
            lines.append("Its image is held back")
        self.facts.setText("\n".join([*lines, "", *revealed]).rstrip())
