"""The one way in which every benchmark times its work and reports it."""

import importlib
import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

RUNS, ENOUGH_S = 5, 2
"""Work is run this often, or until it has taken this long. Its best time counts."""


class Row(NamedTuple):
    work: str
    ours: str
    baseline: str = ""
    ratio: str = ""
    target: str = ""

    def __str__(self):
        return f"| {' | '.join(self)} |"


@dataclass(frozen=True)
class Bench:
    scratch: Path
    inputs: Path
    is_quick: bool
    counts_cpu: bool

    def count(self, usual):
        return max(2, usual // 10) if self.is_quick else usual

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def clock(self):
        if self.counts_cpu:
            return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        return time.perf_counter()

    def seconds(self, work, prepare=lambda: None):
        """`prepare` goes before each run, and is not timed."""
        times = []
        while len(times) < (1 if self.is_quick else RUNS) and sum(times) < ENOUGH_S:
            prepare()
            start = self.clock()
            work()
            times.append(self.clock() - start)
        return min(times)

    def process_seconds(self, *arguments):
        """Of Python from start to exit, with its modules compiled, as an installation has them."""
        env = {"PYTHONPYCACHEPREFIX": str(self.inputs / "compiled")} | os.environ
        env.pop("PYTHONDONTWRITEBYTECODE", None)

        def run():
            subprocess.run([sys.executable, *arguments], env=env, capture_output=True, check=True)

        run()
        return self.seconds(run)


def compared(work, seconds, baselines, target=None):
    """Against the quickest of `baselines`, their seconds by name. `target` is the least ratio."""
    ratio = min(baselines.values()) / seconds
    theirs = "; ".join(f"{name}: {spelt(each)}" for name, each in baselines.items())
    verdict = judged(f"{target:g}", ratio >= target) if target else ""
    return Row(work, spelt(seconds), theirs, f"{ratio:.1f}", verdict)


def judged(target, is_met):
    return target if is_met else f"{target}: **missed**"


def spelt(seconds):
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds * 1000:.{int(seconds < 0.01)}f} ms"


def resident_mb(peak=False, process="self"):
    """Now or at its highest since `forget_peak`."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.search(rf"Vm{'HWM' if peak else 'RSS'}:\s*(\d+)", status)[1]) * 1024 / 1e6


def forget_peak():
    Path("/proc/self/clear_refs").write_text("5")


def in_new_process(work, *arguments):
    """In this one, memory that was freed before would be used again unseen."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def print_rows(name, bench):
    os.environ["MAMMOSCOPE_HOME"] = str(bench.new_folder())
    if "DISPLAY" not in os.environ:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    for row in importlib.import_module(f"tests.benchmarks.{name}").rows(bench):
        print(row, flush=True)
