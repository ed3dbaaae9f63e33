"""Measuring packs on one data set, each in a process of its own. The last comparison is kept."""

import datetime
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from app.training import FOLDER
from app.training.processes import last_words, launch
from cad_core.curation.storage import staged
from cad_core.errors import Progress
from cad_core.learning.evaluation.results import PAGE_FILE, Result
from cad_core.learning.runs import read_json, write_json
from cad_core.workstation.disk import private_folder

_INDEX_FILE = "comparison.json"
_STEPS = re.compile(r"Reading: ([\d,]+) of ([\d,]+)")
_LOOK_EVERY_S = 0.2


class Request(Struct, frozen=True):
    data: str
    split: str
    images: int | None
    """The most whole mammograms to read."""


class _Index(Struct):
    request: Request
    when: datetime.datetime
    failures: dict[str, str]
    """For every model, in order; empty for one that was measured."""


@dataclass(frozen=True)
class Measured:
    request: Request
    when: datetime.datetime
    results: dict[str, Result]
    pages: dict[str, Path]
    failures: dict[str, str]


def measure(
    home: Path, packs: Mapping[str, Path], request: Request, progress: Progress
) -> Measured | None:
    folder, failures = _folder(home), {}
    private_folder(folder.parent)
    with staged(folder) as draft:
        for number, (name, pack) in enumerate(packs.items()):

            def step(done: int, total: int, number: int = number) -> None:
                progress(number * total + done, len(packs) * total)

            out = private_folder(draft / str(number))
            failures[name] = _evaluate(home, pack, request, out, step)
        write_json(draft / _INDEX_FILE, _Index(request, datetime.datetime.now(), failures))
        shutil.rmtree(folder, ignore_errors=True)
    return last_measured(home)


def last_measured(home: Path) -> Measured | None:
    folder = _folder(home)
    if not folder.exists():
        return None
    index = read_json(folder / _INDEX_FILE, _Index)
    outs = {
        name: folder / str(n) for n, name in enumerate(index.failures) if not index.failures[name]
    }
    return Measured(
        index.request,
        index.when,
        {name: Result.read(out) for name, out in outs.items()},
        {name: out / PAGE_FILE for name, out in outs.items()},
        {name: cause for name, cause in index.failures.items() if cause},
    )


def _folder(home: Path) -> Path:
    return home / FOLDER / "comparison"


def _evaluate(home: Path, pack: Path, request: Request, out: Path, progress: Progress) -> str:
    """Returns why it failed, if it did."""
    log = out / "messages.txt"
    options = ["--model", pack.absolute(), "--split", request.split, "--out", out]
    options += [] if request.images is None else ["--images", request.images]
    with launch(home, log, "evaluate", request.data, *options) as process:
        try:
            while not _has_ended(process):
                said = _STEPS.findall(log.read_text("utf-8", "replace")) or [("0", "1")]
                progress(*(int(count.replace(",", "")) for count in said[-1]))
        finally:
            process.kill()
    if process.returncode < 0:
        return "its process was ended, perhaps for lack of memory"
    return (last_words(log) or "it ended without a result") if process.returncode else ""


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(_LOOK_EVERY_S)
    except subprocess.TimeoutExpired:
        return False
    return True
