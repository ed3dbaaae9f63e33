"""Feeds each reader spoiled copies of a good file, under caps on time and memory."""

import contextlib
import gzip
import io
import json
import random
import resource
import shutil
import signal
import sqlite3
import struct
import traceback
import zipfile
from collections import Counter

import openpyxl
from pydicom import dcmread

from cad_core.curation import cases, crops, exchange, seal
from cad_core.curation.audit import audit
from cad_core.curation.dataset import CATALOGUE, DataSet
from cad_core.curation.log import DecisionLog
from cad_core.curation.sources.listed import from_tables
from cad_core.curation.sources.mias import from_mias
from cad_core.curation.sources.source import Files, Options
from cad_core.curation.verdicts import KEPT, READING
from cad_core.errors import MammoscopeError
from cad_core.imaging.files import read_header
from cad_core.imaging.studies import group_studies
from cad_core.inference.pack import Pack
from cad_core.workstation import policy
from cad_core.workstation.backup import restore
from cad_core.workstation.outbox import Outbox
from cad_core.workstation.settings import load_settings, save_settings
from tests.support.datasets import review_of, write_picture
from tests.support.images import item
from tests.support.stores import patch_pixels, small_view

CPU_SECONDS, MORE_MEMORY_BYTES = 2, 2**29
_VALUES = (
    *(None, True, 0, -1, 1, 3, 4096, 2**63, 10**400, 0.04, 1e308, -1e308, float("nan"), [], {}),
    *([[]], {"a": 1}, "", " ", "a", "\0", "\ud800", "../..", "/", "a.b", "9" * 5000, "1e99"),
    *("0,0,0,0", "1,2", "null", "[" * 5000, "9999-12-31T23:59:59.999999+00:00", "2020-01-01"),
)
_WORDS = (
    *(b'"', b",", b";", b"\n", b"\r", b"\0", b"\xff", b"\xff\xfe", b"-", b".", b"\\", b"/", b"e99"),
    *(b"9" * 5000, b"[" * 5000, b'{"a":' * 5000, b" " * 20_000, b"\n" * 20_000, b"\xff" * 4),
)
_TABLE = (
    b"file,patient,split,side,kind,pathology,x,y,width,height,original_width,original_height\n"
    b"a.png,1,train,L,mass,benign,1,2,30,40.5,2000,3000\n"
    b'"b.png",2,test,R,calcification,malignant,10,20,30,40,2000,3000\n'
)
_POLICY = b"""[preset]
data_folder = "/data/{user}"
retention = {cache_gb = 1.5, cache_days = 3}
[locked]
station.port = 104
[[locked.servers]]
name = "Archive"
"""


def spoiled(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 5))):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice((0, 1, 1, 4, 30))
        match rng.randrange(8):
            case 0:
                del content[start:]
            case 1:
                del content[start:end]
            case 2:
                content[start:start] = content[rng.randrange(start + 1) : end]
            case 3 | 4:
                content[start:end] = rng.choice(_WORDS)
            case _:
                content[start:end] = rng.randbytes(end - start)
    return bytes(content)


def spoiled_json(content, rng):
    """Mostly still JSON, with one value of another kind or size."""

    def changed(value):
        if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
            return rng.choice(_VALUES)
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = changed(value[key])
        if isinstance(value, dict) and rng.random() < 0.1:
            value[rng.choice(("station", "station.port.a", f"{key}.a"))] = value.pop(key)
        return value

    if rng.random() < 0.25:
        return spoiled(content, rng)
    return json.dumps(changed(json.loads(content))).encode()


def readers(folder):
    """For a folder from `stores.fill`: by name, a file, how to spoil it, and how to read it."""
    home, tables, dataset = folder / "home", folder / "tables", DataSet(folder / "data-set")
    write_picture(tables / "mdb001.pgm", patch_pixels(0))
    (tables / "Info.txt").write_text("mdb001 G CIRC B 53 42 19\nmdb001 G CALC M *NOTE 3\n")
    for name in ("mammograms", "masses", "crops", "full-size", "labels"):
        (tables / f"{name}.csv").write_bytes(_TABLE)
    book = openpyxl.Workbook()
    for line in _TABLE.decode().splitlines():
        book.active.append(line.split(","))
    book.save(tables / "labels.xlsx")
    policy.FILE = folder / "policy.toml"
    policy.FILE.write_bytes(_POLICY)
    view_code = item(CodeValue="399162004", ViewModifierCodeSequence=[item(CodeValue="R-102D7")])
    small_view(
        folder / "view.dcm",
        SpecificCharacterSet="ISO_IR 100",
        ViewCodeSequence=[view_code],
        StudyDate="20200102",
        KVP=28,
        EstimatedRadiographicMagnificationFactor=1.1,
        PatientOrientation=["A", "R"],
    )
    backed_up = _files_in(folder / "backup.zip")

    def use(folder):
        review = review_of(DataSet(folder))
        audit(review)
        return [
            pixels.codes.sum() for _, pixels in review.contents.pixels(range(len(review.contents)))
        ]

    def read_package(_):
        assert use(folder / "package") == packed

    def read_resealed(_):
        seal.write_seal(folder / "package")
        try:
            use(folder / "package")
        finally:
            (folder / "package" / seal.FILE).write_bytes(sealed)

    def merge(path):
        (folder / "merged.sqlite").unlink(missing_ok=True)
        exchange.merge(dataset, log := DecisionLog(folder / "merged.sqlite"), [path])
        (review := review_of(dataset, log)).decide(READING, "A", {0: KEPT, 1: KEPT})
        review.may_show_names()

    def read_backup(path):
        shutil.rmtree(restored := folder / "restored", ignore_errors=True)
        restore(restored, path)
        files = filter(lambda each: each.is_file(), restored.rglob("*"))
        assert {str(each.relative_to(restored)): each.read_bytes() for each in files} == backed_up

    def read_view(path):
        (study,) = group_studies([read_header(path)])
        assert study.id

    def read_listed(path):
        from_tables([path], Options())

    def read_cases(_):
        cases.read_cases(tables, "train")

    packed, sealed = use(folder / "package"), (folder / "package" / seal.FILE).read_bytes()
    catalogue = folder / "package" / CATALOGUE
    return {
        "table": (tables / "labels.csv", spoiled, read_listed),
        "workbook": (tables / "labels.xlsx", _spoiled_member, read_listed),
        "mammograms.csv": (tables / "mammograms.csv", spoiled, read_cases),
        "masses.csv": (tables / "masses.csv", spoiled, read_cases),
        "crops.csv": (tables / "crops.csv", spoiled, lambda _: crops.read_crops(tables)),
        "full-size.csv": (tables / "full-size.csv", spoiled, lambda _: crops.read_views(tables)),
        "Info.txt": (tables / "Info.txt", spoiled, lambda path: from_mias(path, Files(tables))),
        "manifest": (folder / "pack/manifest.json", spoiled_json, lambda p: Pack.read(p.parent)),
        "verdict file": (folder / "all.verdicts", _spoiled_verdicts, merge),
        "package's catalogue": (catalogue, spoiled, read_package),
        "package's shard": (folder / "package/shards/1.h5", spoiled, read_package),
        "package's checksums": (folder / "package" / seal.FILE, spoiled_json, read_package),
        "resealed package": (catalogue, _spoiled_cell, read_resealed),
        "backup": (folder / "backup.zip", _spoiled_end, read_backup),
        "settings": (
            home / "workstation.json",
            spoiled_json,
            lambda _: save_settings(home, load_settings(home)),
        ),
        "lock file": (policy.FILE, spoiled, lambda _: load_settings(home)),
        "parcel": (
            next(home.glob("outbox/*/parcel.json")),
            spoiled_json,
            lambda _: [each.time for each in Outbox(home).parcels()],
        ),
        "DICOM header": (folder / "view.dcm", _spoiled_start, read_view),
        "DICOM value": (folder / "view.dcm", _spoiled_element, read_view),
    }


def fuzz(folder, count):
    """Yields each reader's name, how many cases it read and refused, and its other outcomes.

    The caps stay on the process. A case is repeated by its reader's name and its number.
    """
    listed = readers(folder)
    with open("/proc/self/statm") as status:  # noqa: PTH123
        cap = int(status.read().split()[0]) * resource.getpagesize() + MORE_MEMORY_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    signal.signal(signal.SIGPROF, _too_slow)
    for name, (path, spoil, read) in listed.items():
        good, outcomes, faults = path.read_bytes(), Counter(read=0, refused=0), {}
        read(path)
        for number in range(count):
            path.write_bytes(spoil(good, random.Random(f"{name} {number}")))
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
            try:
                read(path)
                outcomes["read"] += 1
            except MammoscopeError:
                outcomes["refused"] += 1
            except BaseException as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                said = f"case {number}: {error!r:.200} at {place.filename}:{place.lineno}"
                faults.setdefault((type(error), place.lineno), said)
            signal.setitimer(signal.ITIMER_PROF, 0)
        path.write_bytes(good)
        yield name, outcomes, list(faults.values())


class _TooSlow(BaseException):
    """No reader may take it for one of its own errors."""


def _too_slow(*_):
    raise _TooSlow


def _files_in(archive):
    with zipfile.ZipFile(archive) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def _spoiled_start(content, rng):
    return spoiled(content[:900], rng) + content[900:]


def _spoiled_end(content, rng):
    """Where a ZIP file lists its members."""
    start = rng.choice((0, -700))
    return content[:start] + spoiled(content[start:], rng)


def _spoiled_member(content, rng):
    files, packed = _files_in(io.BytesIO(content)), io.BytesIO()
    chosen = rng.choice([*files, *["xl/worksheets/sheet1.xml"] * 8])
    with zipfile.ZipFile(packed, "w") as zipped:
        for name, each in files.items():
            zipped.writestr(name, spoiled(each, rng) if name == chosen else each)
    return packed.getvalue() if rng.random() < 0.8 else spoiled(content, rng)


def _spoiled_verdicts(content, rng):
    if rng.random() < 0.1:
        return spoiled(content, rng)
    return gzip.compress(spoiled_json(gzip.decompress(content), rng))


def _spoiled_cell(content, rng):
    with contextlib.closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.deserialize(content)
        table = rng.choice(("settings", "patients", "images", "images", "patches"))
        rows = database.execute(f"SELECT * FROM {table}")
        column, old = rng.choice([*zip(rows.description, rows.fetchall()[0], strict=True)])
        new = rng.choice((None, -1, 0, 2**40, 1e300, "", "a", b"a"))
        if str(old).startswith("{"):
            new = spoiled_json(old.encode(), rng).decode(errors="replace")
        with contextlib.suppress(sqlite3.IntegrityError):
            database.execute(
                f"UPDATE {table} SET {column[0]} = ?1 WHERE {column[0]} = ?2", (new, old)
            )
        return database.serialize()


def _spoiled_element(content, rng):
    """A well-formed file in which one attribute has another value or VR."""
    tag, kind = rng.choice([(each.tag, each.VR) for each in dcmread(io.BytesIO(content))][:-1])
    if kind == "SQ":
        return _spoiled_start(content, rng)
    name = struct.pack("<HH", tag.group, tag.element)
    start = content.index(name + kind.encode())
    end = start + 8 + int.from_bytes(content[start + 6 : start + 8], "little")
    value = spoiled(content[start + 8 : end], rng)[:6000]
    kind = rng.choice((kind, kind, "US", "FD", "DS", "IS", "PN", "AT", "ZZ"))
    element = name + kind.encode() + struct.pack("<H", len(value)) + value
    return content[:start] + element + content[end:]
