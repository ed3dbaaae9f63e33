"""An export as one HDF5 file or as the first paper's TIFF folders, complete or not at all."""

import contextlib
import errno
import io
import itertools
import os
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from PIL import Image

from cad_core.curation import words
from cad_core.curation.dataset import DataSet
from cad_core.curation.export.papers import data_sheet, write_patch_table
from cad_core.curation.export.selection import Selection
from cad_core.curation.storage import refuse_occupied, staged
from cad_core.errors import MammoscopeError, Progress, no_progress

FORMAT_VERSION = 1
HDF5_SUFFIXES = (".h5", ".hdf5")
_FOLDERS = {
    "train": "Tr",
    "validation": "Va",
    "test": "Te",
    "validation/excluded": "Excluded/Va",
    "test/excluded": "Excluded/Te",
}
_Step = Callable[[], None]


def key_name(dataset: DataSet) -> str:
    """The same wherever the pseudonyms are, and no help in undoing them."""
    return dataset.pseudonym("\0")


def export(selection: Selection, out: Path, progress: Progress = no_progress) -> None:
    selection.contents.dataset.refuse_package()
    if not selection.included.any():
        raise MammoscopeError(f"There is nothing to export. {' '.join(selection.summary[1:])}")
    total, steps, out = sum(map(len, selection.parts.values())), itertools.count(), out.resolve()

    def step() -> None:
        progress(next(steps), total)

    with contextlib.ExitStack() as drafts:
        # Entered first, so renamed last: once the pixels are there, so is all the rest.
        draft = drafts.enter_context(staged(out))
        depth = np.dtype(f"u{max(i.facts.bits for i in selection.contents.images) // 8}")
        needed = total * selection.contents.dataset.recipe.size_px**2 * depth.itemsize
        if needed > shutil.disk_usage(out.parent).free:
            raise OSError(errno.ENOSPC, "")
        if out.suffix.lower() in HDF5_SUFFIXES:
            places = _write_hdf5(selection, draft, depth, step)
            table, sheet = (
                drafts.enter_context(staged(out.with_name(f"{out.stem}.{name}")))
                for name in ("patches.csv", "datasheet.md")
            )
        else:
            refuse_occupied(out)
            places = _write_tiffs(selection, draft, step)
            table, sheet = draft / "patches.csv", draft / "datasheet.md"
        write_patch_table(selection, places, table)
        sheet.write_text(data_sheet(selection), encoding="utf-8")


def _write_hdf5(selection: Selection, path: Path, depth: np.dtype, step: _Step) -> dict[int, str]:
    contents, places = selection.contents, dict[int, str]()
    recipe, images = contents.dataset.recipe, contents.images
    columns = {
        "labels": np.array([selection.classes.index(name) for name in selection.class_of]),
        "patients": contents.by_patch([contents.patient(image) for image in images], "S"),
        "spacing_mm": contents.spacings_mm,
        "spacing_assumed": contents.by_patch([image.facts.is_assumed for image in images]),
        "folds": contents.folds,
        "patient_known": contents.by_patch(
            [words.is_known(i.entry.source.patient) for i in images]
        ),
        "kinds": contents.patches["kind"].astype("S"),
        "reviewed": selection.statuses > 0,
    }
    # Through a Python file, a full disk is a plain OSError rather than HDF5's own failure.
    with path.open("wb+") as stream, h5py.File(stream, "w") as file:
        file.attrs.update(
            format_version=FORMAT_VERSION,
            classes=selection.classes,
            recipe=recipe.method,
            key_name=key_name(contents.dataset),
        )
        for part, items in selection.parts.items():
            group, rows = file.create_group(part), [item.row for item in items]
            for name, column in columns.items():
                group[name] = column[rows]
            group["augmented"] = np.array([item.degrees > 0 for item in items], bool)
            shape = len(items), recipe.size_px, recipe.size_px
            patches = group.create_dataset("patches", shape, depth)
            windows = np.zeros((len(items), 2), np.uint16)
            starts = group.create_dataset("grey_starts", (len(items), 255), np.uint32)
            for place, pixels in selection.pixels(items):
                step()
                patches[place], windows[place] = pixels.codes, pixels.window
                starts[place] = _grey_starts(pixels.table)
                places.setdefault(rows[place], f"{part}/{place}")
            group["windows"] = windows
        file.flush()
        stream.flush()
        os.fsync(stream.fileno())  # now, so that its table and sheet are not there long before it
    return places


def _grey_starts(table: np.ndarray) -> np.ndarray:
    """The first code of each grey level from 1 to 255; past every code if it is never reached."""
    starts = np.searchsorted(table, np.arange(1, 256))
    return np.where(starts < len(table), starts, 2**16)


def _write_tiffs(selection: Selection, folder: Path, step: _Step) -> dict[int, str]:
    contents, places, numbers = selection.contents, dict[int, str](), Counter[str]()
    for split, name in itertools.product(words.SPLITS, selection.classes):
        (folder / _FOLDERS[split] / name.capitalize()).mkdir(parents=True)
    for part, items in selection.parts.items():
        for place, pixels in selection.pixels(items):
            step()
            row = items[place].row
            image = contents.image(row)
            source = image.entry.source
            form = "Cropped" if contents.patches["label"][row] in words.LESIONS else "Tile"
            stem = f"{contents.patient(image)}_{source.view or 'NA'}_{source.side or 'NA'}_{form}"
            numbers[stem] += 1
            name = f"{_FOLDERS[part]}/{selection.class_of[row].capitalize()}"
            (folder / name).mkdir(parents=True, exist_ok=True)
            name += f"/{stem}_{numbers[stem]}.tif"
            # Pillow, left to write the file itself, does not notice a disk that fills.
            Image.fromarray(pixels.codes).save(tiff := io.BytesIO(), "TIFF")
            (folder / name).write_bytes(tiff.getvalue())
            places.setdefault(row, name)
    return places
