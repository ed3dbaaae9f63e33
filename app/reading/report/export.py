"""The open study's results as files: to a folder, or to a PACS."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtWidgets import QFileDialog

from app.forms.fields import Choice
from app.forms.question import Question
from app.sidecar import Sidecar
from app.widgets import check_box
from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.header import Header
from cad_core.inference.analysis import Analysis
from cad_core.inference.lineup import packs_of
from cad_core.reporting.files import as_dicom, as_pdf
from cad_core.reporting.results import Results, model_results, reader_results
from cad_core.workstation.disk import write_safely
from cad_core.workstation.outbox import Parcel

if TYPE_CHECKING:
    from app.reading.screen import ReadingScreen

Files = Callable[[Progress], Iterator[tuple[str, bytes]]]


def save_pdf(screen: ReadingScreen) -> None:
    results = _reader_results(screen)  # another study may be open by the time a name is chosen
    if name := QFileDialog.getSaveFileName(screen, "Save the report", "report.pdf", "*.pdf")[0]:

        def files(_: Progress) -> Iterator[tuple[str, bytes]]:
            yield Path(name).name, Sidecar().run(as_pdf, results())

        _save(screen, files, Path(name).parent)


class _Contents(Question):
    """By default, only the signed report and the marks that the reader made or accepted."""

    def __init__(self, screen: ReadingScreen, title: str, action: str) -> None:
        super().__init__(screen, title, action)
        assert screen.exam.study
        self._screen, self._study = screen, screen.exam.study
        self.name_patient(self._study)
        is_signed = screen.exam.draft.report.signature is not None
        self.report = check_box("The signed report and its marks", is_signed)
        self.report.setEnabled(is_signed)
        names = " and ".join(pack.name for pack in screen.exam.models.in_use)
        self.model = check_box(f"The marks and heatmaps of {names}, not reviewed", False)
        self.say("" if is_signed else "The report is not signed yet.", "caution")
        self.fields.addRow(self.report)
        self.fields.addRow(self.model)
        screen.exam.opened.connect(self.reject)

    def files(self) -> Files:
        """All that is needed is taken now, since the reader may move on while it is written."""
        exam, study = self._screen.exam, self._study
        with_report, with_model = self.report.isChecked(), self.model.isChecked()
        if not (with_report or with_model):
            raise MammoscopeError("Nothing is ticked.")
        report, open_film = _reader_results(self._screen), exam.open_film
        sweeps, read = exam.models.sweeps, exam.models.runners.read

        def files(progress: Progress) -> Iterator[tuple[str, bytes]]:
            writer = Sidecar()
            if with_report:
                yield from writer.run(as_dicom, report(), {})
            if with_model:
                packs = packs_of(sweeps)
                analyses: dict[str, dict[Header, Analysis]] = {pack.name: {} for pack in packs}
                for film, pack in ((f, p) for f in map(open_film, study.mammograms) for p in packs):
                    own = (sweep for sweep in sweeps if sweep.pack == pack)
                    parts = [read(sweep, film.mammogram, film.mask, progress) for sweep in own]
                    analyses[pack.name][film.header] = Analysis.joined(parts)
                for pack in packs:
                    results = model_results(study, analyses[pack.name], pack.manifest)
                    yield from writer.run(as_dicom, results, analyses[pack.name])

        return files


class Saving(_Contents):
    def __init__(self, screen: ReadingScreen) -> None:
        super().__init__(screen, "Save DICOM results", "Choose a folder…")

    def act(self) -> None:
        files = self.files()
        if folder := QFileDialog.getExistingDirectory(self, "Save DICOM results in"):
            _save(self._screen, files, Path(folder))


class Sending(_Contents):
    def __init__(self, screen: ReadingScreen) -> None:
        super().__init__(screen, "Send results", "Send")
        servers = screen.preferences.now.servers
        self.server = Choice({each.name: f"{each.name}: {each.address}" for each in servers})
        self.server.show_value(screen.link.server_name)
        self.fields.addRow("To", self.server)
        self.action.setFocus()

    def act(self) -> None:
        files, study = self.files(), self._study
        addenda = len(self._screen.exam.draft.report.addenda) if self.report.isChecked() else None
        label = Parcel("", self.server.value, study.id, (study.patient_id,), addenda)
        self._screen.link.send(label, lambda progress: (data for _, data in files(progress)))


def _reader_results(screen: ReadingScreen) -> Callable[[], Results]:
    exam = screen.exam
    assert exam.study
    report = exam.draft.report
    if not report.signature:
        report = replace(report, compared=tuple(sorted(exam.draft.compared)))
    late = {image.id for image in exam.draft.came_late(exam.study)}
    images = [image for image in exam.mammograms if image.id not in late]
    return partial(reader_results, exam.study, report, images)


def _save(screen: ReadingScreen, files: Files, folder: Path) -> None:
    def work(progress: Progress) -> str:
        for name, content in files(progress):
            write_safely(folder / name, content)
        return "Saved"

    screen.upkeep.jobs.submit(work, work, screen.link.announce, screen.library.report)
