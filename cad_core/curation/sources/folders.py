"""Images with no table: in folders named by class, in a plain folder, or unpacked TFRecords."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from cad_core.curation import words
from cad_core.curation.log import data_folder
from cad_core.curation.sources.source import Found, Options, Source
from cad_core.curation.storage import make_folder
from cad_core.curation.tables import squeezed
from cad_core.errors import MammoscopeError, Progress
from cad_core.imaging.files import scan
from cad_core.imaging.header import Header
from cad_core.imaging.names import parse_name
from cad_core.imaging.pictures import write_png
from cad_core.imaging.studies import is_placeholder

RecordReader = Callable[[Path], Iterable[tuple[np.ndarray, int]]]
RECORD_SUFFIXES = (".tfrecords", ".tfrecord")
_NO_PATIENT = re.compile(r"(image|img|picture|tile|patch|patche|crop|png|jpe?g|tiff?|dicom)s?")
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
                label, kind = options.label(folder)
                if label != words.ABNORMAL or source.label not in words.LESIONS:
                    source.label = label
                source.kind = kind or source.kind
                found.layout = "folders named by class"
            elif name in words.SPLIT_WORDS:
                source.split = words.SPLIT_WORDS[name]
            elif source.label != words.UNLABELLED and not _NO_PATIENT.fullmatch(name):
                source.patient = source.patient or patient_in(header) or parse_name(folder).rest
        found.sources.append(source)
    return found


def patient_in(header: Header) -> str:
    """From the header, or from a name such as `P12_L_CC` or the paper's `P12_CC_L_Tile_3`."""
    if not is_placeholder(header.patient.id):
        return header.patient.id
    if cbis_id := re.search(r"P_\d{5}", header.path.stem):
        return cbis_id[0]
    stem, numbered = re.subn(r"(?i)_(Tile|Cropped)_\d+$", "", header.path.stem)
    name = parse_name(stem)
    return name.rest if numbered or (name.side and name.view) else ""


def from_records(paths: Sequence[Path], read: RecordReader, progress: Progress) -> Found:
    """Each record becomes a picture among the user's own files, where it can be read again."""
    found, unpacked = Found("TFRecords"), make_folder(data_folder() / "tfrecords", private=True)
    for done, path in enumerate(paths):
        for pixels, number in read(path):
            progress(done, len(paths))
            if not 0 <= number < len(_RECORD_CLASSES):
                raise MammoscopeError(f"{path}: a record has label {number}, not 0 to 4")
            name = hashlib.sha256(pixels.tobytes()).hexdigest()[:24]
            file = unpacked / name[:2] / f"{name}.png"
            write_png(file, pixels)
            label, kind = _RECORD_CLASSES[number]
            found.sources.append(
                Source(os.path.realpath(file), "", label, kind, is_crop=True, spacing_mm=_RECORD_MM)
            )
    return found
