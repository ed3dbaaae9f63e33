"""CBIS-DDSM as TCIA's downloader lays it out, and its JPEG copy on Kaggle."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from cad_core.curation import words
from cad_core.curation.cases import FILM_MM
from cad_core.curation.sources.source import Files, Found, Options, Outline, Source, worst
from cad_core.curation.tables import Row, read_table
from cad_core.errors import Progress, UnreadableFile
from cad_core.imaging.files import read_header
from cad_core.imaging.mammogram import load
from cad_core.patches.outlines import is_mask

_SUFFIXES = (".dcm", ".jpg", ".jpeg", ".png")
_CROP = "cropped image file path"


@dataclass(frozen=True)
class _Lesion:
    patient: str
    side: str
    view: str
    label: str
    kind: str
    is_test: bool
    image: str
    """The path in the table: case id, study UID, series UID, and a name that means nothing."""
    crop_and_mask: tuple[str, str]


def descriptions(files: Files) -> list[Path]:
    return [file for file in files.all if file.match("*_case_description_*.csv")]


def from_cbis(tables: Sequence[Path], files: Files, options: Options, progress: Progress) -> Found:
    lesions = [lesion for table in tables for lesion in read_table(table, ["file", _CROP], _lesion)]
    lesions = list(dict.fromkeys(lesions))
    under = defaultdict(list)
    for file in files.all:
        if file.suffix.lower() in _SUFFIXES:
            for folder in set(file.relative_to(files.root).parts[:-1]):
                under[folder].append(str(file))

    def series(path: str) -> list[str]:
        case, *uids = path.split("/")[:3]
        return next((under[name] for name in (*uids[-1:], case) if name in under), [])

    tested = {lesion.patient for lesion in lesions if lesion.is_test}
    kinds, by_image = defaultdict(set), defaultdict(list)
    for lesion in lesions:
        kinds[lesion.patient, lesion.side].add(lesion.kind)
        by_image[lesion.image].append(lesion)
    found, absent = Found("CBIS-DDSM"), 0
    for done, (image, own) in enumerate(by_image.items()):
        progress(done, len(by_image))
        if not series(image):
            absent += 1
            continue
        first, split = own[0], words.NOT_TEST
        if first.patient in tested:
            split = "test" if first.is_test else words.UNUSED
        view = Source("", first.patient, "", first.kind, split, first.side, first.view)
        view.spacing_mm = FILM_MM
        whole = replace(view, file=series(image)[0], label=worst(*(each.label for each in own)))
        whole.has_other_lesions = len(kinds[first.patient, first.side]) > 1
        whole.gives_lesions = not options.crops
        found.sources.append(whole)
        for lesion in own:
            pair = tuple(dict.fromkeys(f for path in lesion.crop_and_mask for f in series(path)))
            whole.outlines += (Outline(lesion.label, lesion.kind, masks=pair),)
            if options.crops and (crop := _crop_among(pair, found)):
                found.sources.append(replace(view, file=crop, label=lesion.label, is_crop=True))
    if absent:
        found.notes.append(f"{absent:,} mammograms in the case descriptions are not in the folder.")
    return found


def _lesion(row: Row) -> _Lesion:
    return _Lesion(
        row.needed("patient"),
        words.meaning("side", row["side"], words.SIDE_WORDS),
        row["view"].upper(),
        words.meaning("pathology", row.needed("label"), words.LABEL_WORDS),
        words.kind_in(row["kind"]),
        "-Test_" in row["file"],
        row.needed("file"),
        (row[_CROP], row["mask"]),
    )


def _crop_among(pair: Sequence[str], found: Found) -> str | None:
    """Crop and mask share a folder and their names say nothing, so their pixels decide."""
    try:
        headers = sorted(map(read_header, map(Path, pair)), key=lambda h: h.rows * h.columns)
        return next((str(each.path) for each in headers if not is_mask(load(each).codes)), None)
    except UnreadableFile as error:
        found.errors.append(error)
        return None
