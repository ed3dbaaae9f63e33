"""The readers' progress and agreement, and the exchange with one on another workstation."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QBoxLayout, QFileDialog, QWidget

from app.curation.report_view import ReportView
from app.curation.workspace import Workspace
from app.jobs import Jobs
from app.widgets import STRETCH, button, column, label, panel, row
from cad_core.curation import exchange
from cad_core.curation.agreement import agreements
from cad_core.curation.review import RULE, Review, Status

_KINDS = f"Verdict files (*{exchange.VERDICTS_SUFFIX})"
_STEPS = (
    "The package holds the patches under pseudonyms, with no classes and no verdicts. Those"
    " excluded as a label or film edge stay here, as they may show a name. The other reader opens"
    " it in Mammoscope, labels it, saves a verdict file and sends that back. Merging the same file"
    " again, or a later one, does no harm."
)


class ReadersView(ReportView):
    def __init__(self, workspace: Workspace, jobs: Jobs, change_reader: Callable[[], None]) -> None:
        super().__init__(workspace, jobs)
        self.progress, self.agreement = label(), label()
        self.package = button("Make a package…", self._package)
        self.merge = button("Merge verdict files…", self._merge)
        self.send = button("Save my verdicts…", self._send)
        sections: dict[str, list[QWidget | QBoxLayout]] = {
            "Readers": [self.progress, row(button("Change reader…", change_reader), STRETCH)],
            "Agreement": [self.agreement, label(RULE, "quiet")],
            "On another workstation": [
                label(_STEPS, "quiet"),
                row(self.package, self.merge, self.send, STRETCH),
            ],
        }
        parts = (column(label(title, "heading"), *own) for title, own in sections.items())
        self.setLayout(row(panel(column(*parts, STRETCH, spacing=28), 100), STRETCH, margin=24))

    def request(self, review: Review) -> Callable[[], tuple[str, str]]:
        for each in (self.package, self.merge):
            each.setVisible(not review.contents.dataset.is_package)
        return partial(_describe, review)

    def show_report(self, report: tuple[str, str]) -> None:
        self.progress.setText(report[0])
        self.agreement.setText(report[1])

    def _package(self) -> None:
        name = QFileDialog.getSaveFileName(self, "A new folder for the package", "Package")[0]
        if name and (review := self.workspace.review):
            work = partial(exchange.write_package, review, Path(name))
            self.workspace.run("Packing", work, self.workspace.tell)

    def _merge(self) -> None:
        def done(said: str) -> None:
            self.workspace.reload()
            self.workspace.tell(said)

        dataset, log = self.workspace.opened_dataset, self.workspace.log
        if paths := list(map(Path, QFileDialog.getOpenFileNames(self, "Merge", "", _KINDS)[0])):
            self.workspace.run("Merging", lambda _: exchange.merge(dataset, log, paths), done)

    def _send(self) -> None:
        dataset, log = self.workspace.opened_dataset, self.workspace.log
        reader = log.curator
        usual = f"{dataset.folder.name}{exchange.VERDICTS_SUFFIX}"
        if name := QFileDialog.getSaveFileName(self, "Save my verdicts", usual, _KINDS)[0]:
            path = Path(name.removesuffix(exchange.VERDICTS_SUFFIX) + exchange.VERDICTS_SUFFIX)
            self.workspace.run(
                "Saving verdicts",
                lambda _: exchange.write_verdicts(dataset, log, path, reader),
                lambda count: self.workspace.tell(f"Saved {count:,} verdicts."),
            )


def _describe(review: Review) -> tuple[str, str]:
    progress = [
        f"{name} has reviewed {len(review.sheets[name].verdicts):,} of {len(review.contents):,}."
        for name in review.readers
    ]
    lines = [f"{each}." for each in agreements(review)]
    if lines:
        disagreed = np.count_nonzero(review.readers_say() == Status.DISPUTED)
        unsettled = np.count_nonzero(review.statuses() == Status.DISPUTED)
        lines.append(f"Disagreements: {disagreed:,}, of which {unsettled:,} await adjudication.")
    return (
        "\n".join(progress) or "Nobody has given a verdict yet.",
        "\n".join(lines) or "No patch has been judged by two readers yet.",
    )
