"""Images with no table: in folders named by class, in a plain folder, or unpacked TFRecords."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from cad_core.curation import words
from cad_core.curation.log import data_folder
from cad_core.curation.sources.source import Found, Options, Source
from cad_core.curation.tables import squeezed
from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.files import scan
from cad_core.imaging.names import parse_name
from cad_core.imaging.pictures import write_png

RecordReader = Callable[[Path], Iterable[tuple[np.ndarray, int]]]
RECORD_SUFFIXES = (".tfrecords", ".tfrecord")
_RECORD_MM = 0.1
_RECORD_CLASSES = (
    (words.NORMAL, ""),
    (words.BENIGN, words.CALCIFICATION),
    (words.BENIGN, words.MASS),
    (words.MALIGNANT, words.CALCIFICATION),
    (words.MALIGNANT, words.MASS),
)


def from_folders(root: Path, options: Options, progress: Progress) -> Found:
    scanned = scan([root], progress)
    found = Found("a folder with no labels", errors=scanned.errors)
    for header in scanned.headers:
        source = Source(os.path.realpath(header.path), is_crop=options.crops)
        for folder in header.path.relative_to(root).parts[:-1]:
            name = squeezed(folder)
            if name in options.meanings or (name in words.LABEL_WORDS and len(name) > 1):
                source.label, kind = options.label(folder)
                source.kind, source.patient = kind or source.kind, ""
                found.layout = "folders named by class"
            elif name in words.SPLIT_WORDS:
                source.split = words.SPLIT_WORDS[name]
            elif not (header.patient.id or source.patient) and _may_name_a_patient(folder):
                source.patient = folder if source.label != words.UNLABELLED else ""
        found.sources.append(source)
    return found


def _may_name_a_patient(folder: str) -> bool:
    return any(map(str.isdigit, parse_name(folder).rest))


def from_records(paths: Sequence[Path], read: RecordReader, progress: Progress) -> Found:
    """Each record becomes a picture among the user's own files, where it can be read again."""
    found = Found("TFRecords")
    for done, path in enumerate(paths):
        for pixels, number in read(path):
            progress(done, len(paths))
            if not 0 <= number < len(_RECORD_CLASSES):
                raise MammoscopeError(f"{path}: a record has label {number}, not 0 to 4")
            name = hashlib.sha256(pixels.tobytes()).hexdigest()[:24]
            file = data_folder() / "tfrecords" / name[:2] / f"{name}.png"
            write_png(file, pixels)
            label, kind = _RECORD_CLASSES[number]
            found.sources.append(
                Source(os.path.realpath(file), "", label, kind, is_crop=True, spacing_mm=_RECORD_MM)
            )
    return found
