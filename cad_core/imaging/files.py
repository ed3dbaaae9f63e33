"""Finding the images among files and folders, from their headers alone."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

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
_SAMPLE_BYTES = 2**16


class NotAnImage(UnreadableFile):
    """A report or a note: passed over in a folder, an error only when asked for by name."""


class Document(NotAnImage):
    """A DICOM object such as a report or a presentation state, which may hold marks."""


@dataclass
class Scan:
    headers: list[Header] = field(default_factory=list)
    errors: list[UnreadableFile] = field(default_factory=list)
    documents: list[Path] = field(default_factory=list)


def scan(paths: Iterable[Path], progress: Progress = no_progress) -> Scan:
    """The headers of all images in files, nested folders and DICOMDIRs, each file once."""
    found = Scan()
    files: dict[str, tuple[Path, bool]] = {}
    for path in paths:
        try:
            for file in _expand(path, found.errors):
                files.setdefault(os.path.realpath(file), (file, file == path))
                progress(0, len(files))
        except UnreadableFile as error:
            found.errors.append(error)
    for done, (file, named) in enumerate(files.values()):
        progress(done, len(files))
        try:
            found.headers.append(read_header(file))
        except UnreadableFile as error:
            if isinstance(error, Document):
                found.documents.append(file)
            if named or not isinstance(error, NotAnImage):
                found.errors.append(error)
    return found


def read_header(path: Path) -> Header:
    with plain_errors(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise NotAnImage(path, "it is not a file")
        with path.open("rb") as file:
            start = file.read(132)
        is_dicom = looks_like_dicom(start)
        if not is_dicom and not _PICTURE_START.match(start):
            raise _unrecognised(path, start)
        if status.st_size > MAX_FILE_BYTES:
            raise ValueError(f"the file is too large: over {MAX_FILE_BYTES >> 30} GiB")
        header = dicom.read_header(path) if is_dicom else pictures.read_header(path)
        if header is None:
            raise Document(path, "it is a DICOM object that holds no image")
        fingerprint = _fingerprint(path, status.st_size)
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


def _fingerprint(path: Path, size: int) -> str:
    """From near the middle, counted from the end, since an archive rewrites a file's start."""
    with path.open("rb") as file:
        file.seek(-(2 ** (int(0.6 * size).bit_length() - 1)), os.SEEK_END)
        return hashlib.sha256(file.read(_SAMPLE_BYTES)).hexdigest()[:32]


def _unrecognised(path: Path, start: bytes) -> UnreadableFile:
    # PACS exports name their images IM0001 or by UID.
    numbered = re.fullmatch(r"[^.]*\d|[\d.]+", path.name) and not start.strip(b"\0")
    kind = UnreadableFile if numbered or path.suffix.lower() in _IMAGE_SUFFIXES else NotAnImage
    if not start:
        return kind(path, "the file is empty")
    return kind(path, "it is not a DICOM, TIFF, PNG, JPEG or PGM image, or it is truncated")


def _expand(path: Path, errors: list[UnreadableFile]) -> Iterator[Path]:
    with plain_errors(path):
        is_folder = path.is_dir()
    if is_folder:
        yield from walk(path, errors)
    elif path.name.upper() == "DICOMDIR":
        yield from _listed_in(path)
    else:
        yield path


def walk(top: Path, errors: list[UnreadableFile]) -> Iterator[Path]:
    """Every file in a folder that is neither hidden nor a mask or heatmap of our own."""

    def report(error: OSError) -> None:
        errors.append(UnreadableFile(Path(error.filename), str(error.strerror).lower()))

    seen = set()
    for folder, folders, names in os.walk(top, onerror=report, followlinks=True):
        if (real := os.path.realpath(folder)) in seen or OUTPUT_MARKER in names:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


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
