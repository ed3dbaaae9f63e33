"""Kills each kind of write at its every step, and lets the disk fill under it.

What is then stored must be what was there before, or all that was to be written; and the write
must succeed when it is repeated. Each trial is a fork, so run this in a process of its own.
"""

import contextlib
import io
import itertools
import os
import resource
import shutil
import signal
import sqlite3
import sys
import traceback

import cv2
import h5py
import numpy as np
from msgspec.structs import replace

from app.cli.run import run
from cad_core.curation import exchange
from cad_core.curation.building import build
from cad_core.curation.dataset import DataSet
from cad_core.curation.export.selection import Choices, Selection
from cad_core.curation.export.writers import export
from cad_core.curation.log import DecisionLog
from cad_core.curation.storage import DRAFT_SUFFIX
from cad_core.errors import MammoscopeError
from cad_core.imaging.files import scan
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Spacing
from cad_core.inference.analysis import Analysis
from cad_core.inference.scores import ScoreMap
from cad_core.reporting.dicom.objects import dicom_files
from cad_core.reporting.report import Report
from cad_core.reporting.results import reader_results
from cad_core.reporting.store import ReportStore
from cad_core.workstation import cache
from cad_core.workstation.backup import back_up, restore
from cad_core.workstation.disk import write_safely
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.outbox import Outbox, Parcel
from cad_core.workstation.packs import add_pack, added_names, pack_named
from cad_core.workstation.retention import received_studies, remove_patient
from cad_core.workstation.settings import Retention, Settings, load_settings, save_settings
from tests.support.datasets import all_pixels, own_log, review_of
from tests.support.reports import report_on, study_of
from tests.support.stores import crop_source, small_view

_EVENTS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod"}
_DONE, _REFUSED, _CRASHED = range(3)


def writes(folder):
    """For a folder from `stores.fill`: by name, a write and what reads its result as a list.

    Each item of that list must be as before or as after; they need not change together.
    """
    home, out, dataset = folder / "home", folder / "out", DataSet(folder / "data-set")
    (study,), inbox = received_studies(home), Inbox(home, Retention())
    other = study_of(small_view(folder / "other.dcm", PatientID="B", StudyInstanceUID="1.2.4"))
    signed, entry = report_on(other.images[0]), home / cache.FOLDER / "entry.npz"
    results = [each for _, each in dicom_files(reader_results(other, signed, other.images), {})]
    heat = ScoreMap("mass", *np.ones((2, 60, 60)), Box(0, 0, 1, 1), 0.5)
    more = crop_source(folder, 5, "p5", "benign")
    dataset.add([replace(more, file=str(study.images[0].path), patient="a17", spacing_mm=None)])
    build(dataset, own_log())
    save_settings(home, replace(load_settings(home), signer="Not in the backup"))

    def report():
        store = ReportStore(home)
        return [(store.report(other.id), store.statuses(), store.covered())]

    def save_results():
        for number, content in enumerate(results):
            write_safely(out / f"{number}.dcm", content)

    def saved_results():
        return [
            path.exists() and path.read_bytes() for path in (out / f"{n}.dcm" for n in range(3))
        ]

    def send():
        if len(Outbox(home).parcels()) < 2:
            Outbox(home).add(Parcel("", "Archive"), results)

    def parcels():
        outbox = Outbox(home)
        return [[[file.read_bytes() for file in outbox.files(each)] for each in outbox.parcels()]]

    def backed_up():
        if not out.exists():
            return [None]
        shutil.rmtree(copy := folder / "copy", ignore_errors=True)
        restore(copy, out)
        return [held_in(copy)]

    def held_in(home):
        return load_settings(home), ReportStore(home).report(study.id), len(received_studies(home))

    def restored():
        """Between the two renames, what was there is whole in the folder beside it."""
        return [held_in(home if home.exists() else next(folder.glob("home-before-*")))]

    def restore_once():
        for former in folder.glob("home-before-*"):  # its name tells only the second
            shutil.rmtree(former)
        restore(home, folder / "backup.zip")

    def add_images():
        dataset.add([more])
        build(dataset, own_log())

    def pixels(path):
        return [path.exists() and all_pixels(review_of(DataSet(path)).contents).tobytes()]

    def exported(path):
        if not path.exists():
            return [None]
        if path.is_dir():
            return [{str(each): each.read_bytes() for each in path.rglob("*") if each.is_file()}]
        with h5py.File(path) as file:
            return [
                (file["test/patches"][:].tobytes(), path.with_suffix(".patches.csv").read_text())
            ]

    def export_to(path):
        if not path.is_dir():
            export(Selection(review_of(dataset), Choices()), path)

    def analyze():
        arguments = [folder / "other.dcm", "--out", out, "--model", folder / "pack"]
        with contextlib.redirect_stderr(said := io.StringIO()):
            if run(["analyze", *map(str, arguments), "--device", "cpu"]):
                raise MammoscopeError(said.getvalue())

    def analyzed():
        files = [out / "results.json", *sorted(out.glob("pictures/*.png"))]
        return [files[0].exists() and [each.read_bytes() for each in files]]

    def merged():
        return [review_of(dataset, DecisionLog(out)).statuses().tolist()]

    def removed():
        traces = b"".join(each.read_bytes() for each in dataset.folder.glob("*.sqlite"))
        return [
            len(received_studies(home)),
            ReportStore(home).report(study.id),
            len(Outbox(home).parcels()),
            len(dataset.images()),
            b'"a17"' in traces,
        ]

    return {
        "draft report": (
            lambda: ReportStore(home).update(other, lambda _: Report(comment="a")),
            report,
        ),
        "signing": (lambda: ReportStore(home).update(other, lambda _: signed), report),
        "PDF and DICOM results": (save_results, saved_results),
        "settings": (lambda: save_settings(home, Settings()), lambda: [load_settings(home)]),
        "inbox": (
            lambda: inbox.store("1.2.4", "1", (folder / "other.dcm").read_bytes()),
            lambda: [((found := scan([inbox.folder])).errors, len(found.headers))],
        ),
        "outbox": (send, parcels),
        "cache": (
            lambda: cache.keep(entry, Analysis(Spacing(1, 1, ""), maps=(heat,))),
            lambda: [entry.exists() and cache.recall(entry).maps[0].lesion.sum()],
        ),
        "backup": (lambda: back_up(home, out), backed_up),
        "restore": (restore_once, restored),
        "added pack": (
            lambda: add_pack(home, folder / "pack"),
            lambda: [[pack_named(home, name).graph() for name in added_names(home)]],
        ),
        "analyze": (analyze, analyzed),
        "building": (add_images, lambda: pixels(dataset.folder)),
        "HDF5 export": (lambda: export_to(folder / "x.h5"), lambda: exported(folder / "x.h5")),
        "TIFF export": (lambda: export_to(out), lambda: exported(out)),
        "package": (
            lambda: out.exists() or exchange.write_package(review_of(dataset), out),
            lambda: pixels(out),
        ),
        "merging": (
            lambda: exchange.merge(dataset, DecisionLog(out), [folder / "all.verdicts"]),
            merged,
        ),
        "removing a patient": (lambda: remove_patient(home, [study]), removed),
    }


def interrupt(folder, pristine, most, is_small_disk=False):
    """Yields each write's name, its kills, its refusals for want of room, and what went wrong.

    It is killed at up to `most` of its steps, and runs out of room at as many sizes: by a limit on
    any file's size or, if `folder` is on a small file system of its own, by filling that.
    """
    cv2.setNumThreads(0)  # a fork has none of its parent's threads
    listed = writes(folder)
    shutil.copytree(folder, pristine)
    for name, (write, read) in listed.items():

        def reset():
            shutil.rmtree(folder)
            shutil.copytree(pristine, folder)

        reset()
        before, faults = read(), []
        reset()
        write()  # here, so that whatever it imports is imported once
        after = read()
        assert before != after, name
        reset()
        steps = _count_steps(write)
        kills = np.unique(np.linspace(steps - 1, 0, most, endpoint=most >= steps).astype(int))
        rooms = np.unique(np.geomspace(100, 120_000, min(most, 12)).astype(int))
        trials = [(_killed_at, step) for step in kills]
        trials += [(_disk_with if is_small_disk else _files_up_to, room) for room in rooms]
        outcomes = []
        for hazard, size in trials:
            reset()
            outcomes.append(_forked(write, hazard(size, folder)))
            (folder / "ballast").unlink(missing_ok=True)
            try:
                assert outcomes[-1] != _CRASHED, "it crashed"
                if outcomes[-1] >= 0:
                    assert not [*folder.rglob(f"*{DRAFT_SUFFIX}")], "it left a draft"
                states = zip(read(), before, after, strict=True)
                assert all(now in whole for now, *whole in states), "half of it is stored"
                # The cache alone may keep quiet about a full disk.
                assert outcomes[-1] != _DONE or name == "cache" or read() == after, "it is lost"
                write()
                assert read() == after, "it cannot be repeated"
            except Exception as error:
                faults.append(f"{hazard.__name__} {size}: {error!r:.300}")
        yield name, outcomes.count(-signal.SIGKILL), outcomes.count(_REFUSED), faults


def _forked(write, hazard):
    if not (child := os.fork()):
        outcome = _CRASHED
        try:
            with hazard:
                write()
            outcome = _DONE
        except MammoscopeError:
            outcome = _REFUSED
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(outcome)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _watch(step):
    """Calls `step` before each change to a file or folder, flush, and SQL statement."""
    connect, fsync = sqlite3.connect, os.fsync

    def traced(*arguments, **keywords):
        (database := connect(*arguments, **keywords)).set_trace_callback(
            lambda sql: (
                sql.startswith(("INSERT", "UPDATE", "DELETE", "COMMIT", "VACUUM")) and step()
            )
        )
        return database

    def audited(event, details):
        if event in _EVENTS and (event != "open" or details[2] & (os.O_WRONLY | os.O_RDWR)):
            step()

    sqlite3.connect, os.fsync = traced, lambda handle: (step(), fsync(handle))
    sys.addaudithook(audited)


def _count_steps(write):
    source, sink = os.pipe()

    @contextlib.contextmanager
    def counting():
        _watch(lambda: os.write(sink, b"."))
        yield

    _forked(write, counting())
    os.close(sink)
    with os.fdopen(source, "rb") as steps:
        return len(steps.read())


@contextlib.contextmanager
def _killed_at(last, _):
    steps = itertools.count()
    _watch(lambda: next(steps) == last and os.kill(os.getpid(), signal.SIGKILL))
    yield


@contextlib.contextmanager
def _files_up_to(size, _):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    yield


@contextlib.contextmanager
def _disk_with(room, folder):
    with (folder / "ballast").open("wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(folder).free - room)
    yield
