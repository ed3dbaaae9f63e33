"""The longest that a timer of one millisecond is kept waiting while the window works."""

from functools import partial
from itertools import pairwise
from unittest import mock

from pydicom import uid
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFileDialog

from app.reading.report.export import Saving
from cad_core.inference.pack import bundled_packs
from cad_core.reporting.store import Status
from tests.benchmarks.inputs import FILM, archive, exam
from tests.benchmarks.timing import Row, judged, spelt
from tests.benchmarks.window import Window
from tests.benchmarks.worklist import SHAPE
from tests.support.reports import report_on

MOST_S = 0.05


def longest_stall(bench, window, start):
    ticks = [bench.clock()]
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(bench.clock()))
    timer.start()
    start()
    window.rest()
    timer.stop()
    return max(after - before for before, after in pairwise([*ticks, bench.clock()]))


def export(window, folder):
    with mock.patch.object(QFileDialog, "getSaveFileName", return_value=(f"{folder}/a.pdf", "")):
        window.screen.run("save-pdf")
    dialog = Saving(window.screen)
    dialog.model.setChecked(True)
    with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(folder)):
        dialog.act()


def choose(choice, value):
    choice.show_value(value)
    choice.chosen.emit(value)


def rows(bench):
    def row(work, window, start):
        seconds = longest_stall(bench, window, start)
        return Row(
            f"Longest stall {work}", spelt(seconds), target=judged("50 ms", seconds <= MOST_S)
        )

    study = [exam(bench, FILM, uid.JPEGLosslessSV1, "A", year) for year in (2024, 2022)]
    with Window(bench, models=tuple(pack.name for pack in bundled_packs())) as window:
        screen = window.screen
        yield row("as a study and its prior load", window, partial(screen.library.open, study))
        yield row("as the models load and run", window, partial(screen.run, "model"))
        window.exam.draft.edit(lambda _: report_on(window.exam.active.header))
        yield row("as a report is exported", window, partial(export, window, bench.new_folder()))
    folder = archive(bench, studies := bench.count(5000), SHAPE)
    with Window(bench) as window:
        screen, many = window.screen, f"{4 * studies:,} files"
        yield row(f"as {many} are listed", window, partial(screen.library.open, [folder]))
        yield row("in opening the next of those", window, partial(screen.run, "next-study"))
        status = screen.worklist.status
        yield row("in filtering those", window, partial(choose, status, Status.UNREAD))
        yield row("in searching those", window, partial(screen.worklist.search.setText, "an"))
