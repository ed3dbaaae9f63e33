"""`mammoscope train`: from patches or whole mammograms to a model pack."""

import contextlib
import os
import signal
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from app.cli.output import OK, WrongCall, printable, say, to_json
from app.cli.training_settings import chosen_settings, given_settings, weights_folder
from cad_core.errors import Cancelled
from cad_core.learning import catalogue
from cad_core.learning.conducting import conduct
from cad_core.learning.jobs import ALL_FOLDS, JOB_FILE, Job, run_folder
from cad_core.learning.patch_sets import holds_patches
from cad_core.learning.status import State, read_status, request_stop


def run(options: Namespace) -> int:
    if options.list:
        return _list()
    if folder := options.stop or options.status or options.resume:
        if not (folder / JOB_FILE).is_file():
            raise WrongCall(f"{folder} is not a run's folder")
        if not options.resume:
            return _watch(folder, stop=bool(options.stop))
        job = _resumed(options)
    else:
        job, folder = _new(options)
    out = Path(job.out)
    is_part_done = len(job.folds) > 1 and (folder / JOB_FILE).exists()
    if _is_occupied(out) and not is_part_done:
        raise WrongCall(f"{out} is not empty: give a new folder, so that no model is lost")
    try:
        with contextlib.nullcontext() if options.export_only else _stopping_on_signals(folder):
            packs = conduct(job, folder, say, options.export_only)
    except Cancelled:
        say(f"Stopped and saved. To go on: mammoscope train --resume {folder}")
        return OK
    results = {pack.manifest.name: pack.manifest.results for pack in packs}
    print(to_json(results if len(packs) > 1 else packs[0].manifest.results))
    say(f"Wrote {out}.")
    return OK


def _new(options: Namespace) -> tuple[Job, Path]:
    if not (options.data and options.out):
        raise WrongCall("give DATA and --out PACK, or --resume RUN")
    has_patches = holds_patches(options.data)
    usual = catalogue.DEFAULT_CLASSIFIER if has_patches else catalogue.DEFAULT_DETECTOR
    out = options.out.resolve()
    folder = options.run or run_folder(out)
    if folder.resolve().is_relative_to(out):
        raise WrongCall("the run's folder must lie outside the pack's")
    if _is_occupied(folder) and not (folder / JOB_FILE).exists():
        raise WrongCall(f"{folder} is neither empty nor a run's folder")
    job = Job(
        data=str(options.data.resolve()),
        out=str(out),
        settings=chosen_settings(options, usual),
        folds=ALL_FOLDS if options.fold == "all" else tuple(map(int, options.fold or "")),
        weights=weights_folder(options),
        credit=options.credit,
        is_public=options.public_data,
    )
    return job, folder


def _resumed(options: Namespace) -> Job:
    """Its data, pack and weights may have moved."""
    if given_settings(options) or options.preset or options.settings or options.fold:
        raise WrongCall("a run is resumed with its own settings: for others, start a new one")
    paths = {name: getattr(options, name) for name in ("data", "out", "weights")}
    moved = {name: str(path.resolve()) for name, path in paths.items() if path}
    return replace(Job.read(options.resume), fingerprint="", **moved)


def _is_occupied(path: Path) -> bool:
    return path.is_file() or (path.is_dir() and any(path.iterdir()))


@contextlib.contextmanager
def _stopping_on_signals(folder: Path) -> Iterator[None]:
    """The first Ctrl+C saves and stops; a second one does not wait."""

    def stop(number: int, _: object) -> None:
        signal.signal(number, former[number])
        request_stop(folder)
        os.write(2, b"Stopping after the next step. Ctrl+C again ends it at once.\n")

    former = {int(each): signal.signal(each, stop) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in former.items():
            signal.signal(number, handler)


def _watch(folder: Path, stop: bool) -> int:
    status = read_status(folder)
    if stop and status.state is State.RUNNING:
        request_stop(folder)
        say("It will save a checkpoint and stop.")
        return OK
    line = ": ".join(filter(None, (status.state, status.message)))
    if (record := status.latest) and record.done < 1:
        line += f"; step {record.steps:,}, {record.done:.0%} done"
        line += f", {status.minutes_left:.1f} minutes left" if status.minutes_left else ""
    print(printable(line))
    return OK


def _list() -> int:
    for name, architecture in catalogue.ARCHITECTURES.items():
        source = "whole mammograms" if architecture.is_detector else "patches"
        print(f"{name}: {architecture.title}, from {source}")
        for preset, settings in catalogue.PRESETS.items():
            if settings.architecture == name:
                print(f"  {preset}")
    return OK
