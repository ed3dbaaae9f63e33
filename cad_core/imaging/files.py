"""Finding the images among files and folders, from their headers alone."""

import contextlib
import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from PIL import UnidentifiedImageError

from cad_core.errors import Progress, UnreadableFile, no_progress
from cad_core.imaging import pictures
from cad_core.imaging.dicom import header as dicom
from cad_core.imaging.dicom.attributes import items, values
from cad_core.imaging.dicom.file import looks_like_dicom, read_attributes
from cad_core.imaging.header import Header
from cad_core.imaging.limits import MAX_FILE_BYTES

OUTPUT_MARKER = ".mammoscope-output"
"""Marks a folder of masks and heatmaps, so that they are never taken for mammograms."""

CHANGED = "the file has changed since it was listed: open it again"
_PICTURE_START = re.compile(rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|P[256]\s+[#\d]")
_IMAGE_SUFFIXES = pictures.SUFFIXES | {".dcm", ".dicom", ".ima"}
_SAMPLE_BYTES = 2**14


class NotAnImage(UnreadableFile):
    """A report or a note: passed over in a folder, an error only when asked for by name."""


class Document(NotAnImage):
    """A DICOM object such as a report or a presentation state, which may hold marks."""


class Stamp(NamedTuple):
    """A file as it was found. If it has been written to or replaced, its stamp is another."""

    path: str
    size: int = 0
    modified_ns: int = 0
    changed_ns: int = 0


class Listed(NamedTuple):
    stamp: Stamp
    header: Header


@dataclass
class Scan:
    listed: dict[str, Listed] = field(default_factory=dict)
    """By each file's real path."""
    errors: list[UnreadableFile] = field(default_factory=list)
    documents: list[Path] = field(default_factory=list)

    @property
    def headers(self) -> list[Header]:
        return [each.header for each in self.listed.values()]


def scan(
    paths: Iterable[Path],
    progress: Progress = no_progress,
    known: Mapping[str, Listed] | None = None,
) -> Scan:
    """The headers of all images in files, nested folders and DICOMDIRs, each file once.

    A file that is as it was in `known`, an earlier scan's, is not read again.
    """
    found, named = Scan(), set()
    files: dict[str, Stamp] = {}
    for path in paths:
        named.add(str(path))
        try:
            for real, stamp in _expand(path, found.errors):
                files.setdefault(real, stamp)
                progress(0, len(files))
        except UnreadableFile as error:
            found.errors.append(error)
    for done, (real, stamp) in enumerate(files.items()):
        if known and (before := known.get(real)) and before.stamp == stamp:
            found.listed[real] = before
            continue
        progress(done, len(files))
        try:
            found.listed[real] = Listed(stamp, read_header(Path(stamp.path)))
        except UnreadableFile as error:
            if isinstance(error, Document):
                found.documents.append(error.path)
            if stamp.path in named or not isinstance(error, NotAnImage):
                found.errors.append(error)
    return found


def read_header(path: Path) -> Header:
    with plain_errors(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise NotAnImage(path, "it is not a file")
        with path.open("rb", buffering=0) as file:
            start = file.read(132)
            is_dicom = looks_like_dicom(start)
            if not is_dicom and not _PICTURE_START.match(start):
                raise _unrecognised(path, start)
            if status.st_size > MAX_FILE_BYTES:
                raise ValueError(f"the file is too large: over {MAX_FILE_BYTES >> 30} GiB")
            fingerprint = _fingerprint(file, status.st_size)
        header = dicom.read_header(path) if is_dicom else pictures.read_header(path)
        if header is None:
            raise Document(path, "it is a DICOM object that holds no image")
    return replace(header, fingerprint=fingerprint, modified_ns=status.st_mtime_ns)


def check_unchanged(header: Header) -> None:
    """So that one patient's pixels are never shown under the name that another's file had."""
    if header.modified_ns not in (None, header.path.stat().st_mtime_ns):
        now = read_header(header.path)
        if (now.id, now.fingerprint) != (header.id, header.fingerprint):
            raise ValueError(CHANGED)


@contextlib.contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    """Turns whatever a parser or codec raises on a bad file into an `UnreadableFile`."""
    try:
        yield
    except UnreadableFile:
        raise
    except UnidentifiedImageError as error:
        raise UnreadableFile(path, "the picture is truncated or damaged") from error
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            cause = error.strerror.lower()
        elif type(error) is ValueError:
            cause = str(error)
        else:
            detail = str(error).strip().rpartition("\n")[2].strip() or type(error).__name__
            cause = f"it cannot be decoded ({detail[:160]})"
        raise UnreadableFile(path, cause) from error


def _fingerprint(file: BinaryIO, size: int) -> str:
    """From near the middle, counted from the end, since an archive rewrites a file's start."""
    file.seek(-(2 ** (int(0.6 * size).bit_length() - 1)), os.SEEK_END)
    return hashlib.sha256(file.read(_SAMPLE_BYTES)).hexdigest()[:32]


def _unrecognised(path: Path, start: bytes) -> UnreadableFile:
    # PACS exports name their images IM0001 or by UID.
    numbered = re.fullmatch(r"[^.]*\d|[\d.]+", path.name) and not start.strip(b"\0")
    kind = UnreadableFile if numbered or path.suffix.lower() in _IMAGE_SUFFIXES else NotAnImage
    if not start:
        return kind(path, "the file is empty")
    return kind(path, "it is not a DICOM, TIFF, PNG, JPEG or PGM image, or it is truncated")


def _expand(path: Path, errors: list[UnreadableFile]) -> Iterator[tuple[str, Stamp]]:
    with plain_errors(path):
        is_folder = path.is_dir()
    if is_folder:
        yield from walk(path, errors)
    else:
        for file in _listed_in(path) if path.name.upper() == "DICOMDIR" else [path]:
            yield os.path.realpath(file), _stamp(file)


def walk(top: Path, errors: list[UnreadableFile]) -> Iterator[tuple[str, Stamp]]:
    """Every file in a folder, by its real path, but hidden ones and our own masks and heatmaps.

    It keeps to strings, and resolves only links: either would take longer than all the rest.
    """
    seen, waiting = set(), [(str(top), os.path.realpath(top))]
    while waiting:
        folder, real_folder = waiting.pop()
        try:
            entries = {} if real_folder in seen else {e.name: e for e in os.scandir(folder)}
        except OSError as error:
            errors.append(UnreadableFile(Path(folder), str(error.strerror).lower()))
            continue
        seen.add(real_folder)
        inner, inside = [], real_folder.rstrip(os.sep) + os.sep
        for name in () if OUTPUT_MARKER in entries else sorted(entries):
            if not name.startswith("."):
                entry = entries[name]
                real = os.path.realpath(entry) if entry.is_symlink() else inside + name
                if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                    inner.append((entry.path, real))
                else:
                    yield real, _stamp(entry)
        waiting += reversed(inner)


def _stamp(file: Path | os.DirEntry[str]) -> Stamp:
    try:
        status = file.stat()
    except OSError:  # reading it will say why
        return Stamp(os.fspath(file))
    return Stamp(os.fspath(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _listed_in(dicomdir: Path) -> list[Path]:
    with plain_errors(dicomdir):
        records = items(read_attributes(dicomdir), "DirectoryRecordSequence")
    listed = [
        Path(*map(str, values(record, "ReferencedFileID")))
        for record in records
        if record.get("DirectoryRecordType") == "IMAGE"
    ]
    if not listed:
        raise UnreadableFile(dicomdir, "it lists no images")
    if any(file.anchor or ".." in file.parts for file in listed):
        raise UnreadableFile(dicomdir, "it points outside its own folder")
    # Linux shows the names on a CD in lower case.
    spell = str.lower if dicomdir.name.islower() else str
    return [dicomdir.parent / spell(str(file)) for file in listed]
