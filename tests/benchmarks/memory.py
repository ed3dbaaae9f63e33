"""The window's resident memory."""

import os
import re
import subprocess
from pathlib import Path

from pydicom import uid

from cad_core.inference.pack import bundled_packs
from tests.benchmarks.inputs import DIGITAL, FILM, archive, exam, stack
from tests.benchmarks.timing import Row, forget_peak, in_new_process, judged, resident_mb
from tests.benchmarks.window import Window

MOST_MB = 1500
_FRAMES, _SMALL = 100, (900, 720)


def sidecars_mb(peak=False):
    """Of the models' processes. The sum of peaks errs high, since they need not coincide."""
    ids = subprocess.run(["pgrep", "-P", str(os.getpid())], capture_output=True).stdout.split()
    return sum(resident_mb(peak, each) - others_share_mb(each) for each in map(int, ids))


def others_share_mb(process):
    """Of the libraries that it has in common with other processes."""
    sizes = Path(f"/proc/{process}/smaps_rollup").read_text()
    whole, own = (int(re.search(rf"{name}:\s*(\d+)", sizes)[1]) for name in ("Rss", "Pss"))
    return (whole - own) * 1024 / 1e6


def added_by_opening(bench, path):
    with Window(bench) as window:
        forget_peak()
        before = resident_mb()
        window.open(path)
        return resident_mb(peak=True) - before


def first_frame(bench):
    one, all_frames = (
        in_new_process(added_by_opening, bench, stack(bench, DIGITAL, n)) for n in (1, _FRAMES)
    )
    frame_mb = 2 * DIGITAL[0] * DIGITAL[1] / 1e6
    return Row(
        f"Memory to show the first of {_FRAMES} frames, each of {frame_mb:.0f} MB",
        f"{all_frames:.0f} MB",
        f"One frame alone: {one:.0f} MB",
        target=judged("A few frames", all_frames - one <= 3 * frame_mb),
    )


def in_a_row(bench, folder):
    """The highest of the last quarter, beside that of the second."""
    sizes = []
    with Window(bench, works_ahead=True) as window:
        window.open(folder)
        for study in window.screen.worklist.studies:
            window.screen.worklist.open(study)
            window.screen.run("model")
            window.rest()
            sizes.append(resident_mb() + sidecars_mb())
    count = len(sizes)
    early, late = max(sizes[count // 4 : count // 2]), max(sizes[-count // 4 :])
    return Row(
        f"Memory after {count} studies in a row",
        f"{late:.0f} MB",
        f"After {count // 2}: {early:.0f} MB",
        target=judged("Flat", late <= 1.03 * early),
    )


def with_every_model(bench, folders):
    names = tuple(pack.name for pack in bundled_packs())
    with Window(bench, models=names, works_ahead=True) as window:
        forget_peak()
        window.open(*folders)
        for command in ("compare", "model"):
            window.screen.run(command)
        window.rest()
        peak = resident_mb(peak=True) + sidecars_mb(peak=True)
    return Row(
        f"Peak memory at film size: a study, its prior and the next, with {' and '.join(names)}",
        f"{peak:,.0f} MB",
        target=judged(f"{MOST_MB:,} MB", peak <= MOST_MB),
    )


def rows(bench):
    yield first_frame(bench)
    yield in_new_process(in_a_row, bench, archive(bench, bench.count(200), _SMALL))
    whose = ("A", 2024), ("A", 2022), ("B", 2024)
    folders = [exam(bench, FILM, uid.JPEGLosslessSV1, *each) for each in whose]
    yield in_new_process(with_every_model, bench, folders)
