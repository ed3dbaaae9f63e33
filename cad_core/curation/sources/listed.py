"""Images listed in tables, with a row for each image or for each lesion."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from cad_core.curation import words
from cad_core.curation.cases import BOX_COLUMNS, FILM_MM, checked_box, original_size_mm
from cad_core.curation.sources.source import Files, Found, Options, Outline, Source, worst
from cad_core.curation.tables import Row, read_table, squeezed
from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box
from cad_core.imaging.limits import LEAST_MM, MOST_MM

DATA_FOLDER_TABLES = ("mammograms.csv", "masses.csv")
_SAME_FOR_AN_IMAGE = ("patient", "split", "side", "view", "size_mm", "spacing_mm")


def from_tables(tables: Sequence[Path], options: Options, files: Files | None = None) -> Found:
    """Rows about one file are joined, within a table and across them."""
    files = files or Files(tables[0].parent)
    sources: dict[str, Source] = {}
    for table in tables:
        _add_table(sources, table, files, options)
    return Found(" and ".join(table.name for table in tables), list(sources.values()))


def from_data_folder(folder: Path, options: Options) -> Found:
    """The layout that `train` reads, with crops.csv beside it or not."""
    images, masses = (folder / name for name in DATA_FOLDER_TABLES)
    files, whole, sources = Files(folder), replace(options, crops=False), dict[str, Source]()
    _add_table(sources, images, files, whole)
    listed = len(sources)
    _add_table(sources, masses, files, whole)
    found = Found(" and ".join(DATA_FOLDER_TABLES), list(sources.values()))
    # Such an image would have no split, though it may be a test patient's.
    if unlisted := found.sources[listed:]:
        raise MammoscopeError(f"{masses} names {unlisted[0].file}, which {images.name} does not")
    if options.crops:
        for source in found.sources:
            source.gives_lesions = False
        found.sources += from_tables([folder / "crops.csv"], options, files).sources
        found.layout += ", with crops.csv"
    return found


def _add_table(sources: dict[str, Source], table: Path, files: Files, options: Options) -> None:
    read_table(table, ["file"], partial(_add_row, sources, table, files, options))


def _add_row(
    sources: dict[str, Source], table: Path, files: Files, options: Options, row: Row
) -> None:
    new = _source(table, files, options, row)
    known = sources.setdefault(new.file, new)
    for name in _SAME_FOR_AN_IMAGE:
        earlier, now = getattr(known, name), getattr(new, name)
        if earlier and now and words.patient_key(str(earlier)) != words.patient_key(str(now)):
            raise ValueError(f"{row['file']} has {name} {now} here and {earlier} on another row")
        setattr(known, name, earlier or now)
    labels = {known.label, new.label}
    if words.NORMAL in labels and labels & set(words.LESIONS):
        raise ValueError(f"{row['file']} is normal on one row and {worst(*labels)} on another")
    known.label, known.kind = worst(*labels), known.kind or new.kind
    known.outlines = tuple(dict.fromkeys((*known.outlines, *new.outlines)))
    known.has_other_lesions |= new.has_other_lesions
    known.has_text |= new.has_text


def _source(table: Path, files: Files, options: Options, row: Row) -> Source:
    def says_yes(column: str) -> bool:
        return words.meaning(column, row[column], words.YES_OR_NO) == "yes"

    label, kind = options.label(row["label"])
    kind = words.kind_in(row["kind"]) or kind or words.kind_in(table.stem)
    box_px = _box(row)
    masks = (_absolute(files, row["mask"]),) if row["mask"] and not box_px else ()
    if label == words.NORMAL:
        if box_px:
            raise ValueError("the row is labelled normal but has a lesion's box")
        masks = ()
    is_outlined = bool(box_px or masks)
    if is_outlined and label not in words.LESIONS:
        label = words.ABNORMAL
    is_cbis_crop = table.stem == "crops" and "subtlety" in row
    spacing_mm = row.number("spacing_mm") if row["spacing_mm"] else None
    if spacing_mm is not None and not LEAST_MM <= spacing_mm <= MOST_MM:
        raise ValueError(f"spacing is {spacing_mm:g}, which is no pixel size in mm")
    split = words.meaning("split", row["split"], words.SPLIT_WORDS)
    return Source(
        _absolute(files, row.needed("file")),
        row.needed("patient") if "patient" in row else "",
        label or words.UNLABELLED,
        kind,
        split or words.SPLIT_WORDS.get(squeezed(table.stem), ""),
        words.meaning("side", row["side"], words.SIDE_WORDS),
        row["view"].upper(),
        (Outline(label, kind, box_px, masks),) if is_outlined else (),
        has_other_lesions=says_yes("other_lesions") or (label in words.LESIONS and not is_outlined),
        is_crop=(options.crops or is_cbis_crop) and not is_outlined,
        has_text=says_yes("burned_in_text"),
        size_mm=original_size_mm(row),
        spacing_mm=spacing_mm or (FILM_MM if is_cbis_crop else None),
    )


def _absolute(files: Files, text: str) -> str:
    return os.path.realpath(files.find(text))


def _box(row: Row) -> Box | None:
    if row["center_x"] or row["center_y"] or row["radius"]:
        x, y = map(row.number, ("center_x", "center_y") if "center_x" in row else ("x", "y"))
        width, height = (
            [2 * row.number("radius")] * 2 if row["radius"] else map(row.number, BOX_COLUMNS[2:])
        )
        x, y = x - width / 2, y - height / 2
    elif row["x"] or row["y"]:
        x, y = row.number("x"), row.number("y")
        if "right" in row:
            width, height = row.number("right") - x, row.number("bottom") - y
        else:
            width, height = map(row.number, BOX_COLUMNS[2:])
    elif re.search(r"\d", row["box"]):
        raise ValueError(
            f"the box {row['box']!r} may end in a size or in a corner:"
            " put it in columns x, y, width and height"
        )
    else:
        return None
    if not any((x, y, width, height)):
        return None
    return checked_box(x, y, width, height)
