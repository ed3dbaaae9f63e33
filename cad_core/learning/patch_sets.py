"""Labelled patches from a data set or its HDF5 export. Pixels stay on disk until asked for."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from cad_core.curation import words
from cad_core.curation.contents import Contents
from cad_core.curation.dataset import DataSet
from cad_core.curation.export.selection import Choices, Selection
from cad_core.curation.export.writers import FORMAT_VERSION, key_name
from cad_core.curation.log import LOG_NAME, DecisionLog, data_folder
from cad_core.curation.review import Review
from cad_core.curation.storage import refuse_newer
from cad_core.errors import MammoscopeError
from cad_core.learning.patients import Patient

COLUMNS = np.dtype(
    [
        ("label", "U10"),
        ("kind", "U13"),
        ("split", "U10"),
        ("fold", "i1"),
        ("patient", "i4"),
        ("spacing_mm", "f4"),
        ("is_excluded", "?"),
        ("place", "i4"),
    ]
)
"""`patient` counts in `PatchSet.patients`; `place` is the row of a data set or an HDF5 group."""
_SAMPLED = 16


@dataclass(frozen=True, eq=False)
class PatchSet:
    table: np.ndarray
    """`COLUMNS` for each patch."""
    patients: list[Patient]
    size_px: int
    grey: Callable[[Sequence[int]], list[np.ndarray]]
    """These rows in 8 bits, in their images' default grey scale."""
    contents: Contents | None = None
    """Of a data set, which unlike an export knows each patch's image."""

    def rows(self, split: str, fold: int | None = None, with_excluded: bool = False) -> np.ndarray:
        """A fold is the test split of its turn, in which other test patients are trained on."""
        splits = self.table["split"]
        if fold is not None:
            others = np.where(splits == "validation", splits, "train")
            splits = np.where(self.table["fold"] == fold, "test", others)
        return np.flatnonzero((splits == split) & (with_excluded | ~self.table["is_excluded"]))

    def patients_of(self, rows: np.ndarray) -> list[Patient]:
        return [self.patients[number] for number in np.unique(self.table["patient"][rows])]

    def fingerprint(self, rows: np.ndarray) -> str:
        """Changes with these patches' number, order or labels, or a sample of their pixels."""
        columns = ["label", "kind", "split", "spacing_mm"]
        digest = hashlib.sha256(repr(self.table[columns][rows].tolist()).encode())
        for grey in self.grey(rows[:: max(1, len(rows) // _SAMPLED)].tolist()):
            digest.update(grey.tobytes())
        return digest.hexdigest()[:16]


def holds_patches(path: Path) -> bool:
    """Otherwise it should be a folder of whole mammograms."""
    if not path.exists():
        raise MammoscopeError(f"{path}: there is no such file or folder")
    return path.is_file() or DataSet.is_in(path)


def open_patches(path: Path) -> PatchSet:
    if not holds_patches(path):
        raise MammoscopeError(
            f"{path} is neither a data set nor its HDF5 export: cut patches from it with"
            " `mammoscope dataset create`"
        )
    if path.is_dir():
        return _from_data_set(DataSet(path))
    try:
        return _from_export(path)
    except (OSError, KeyError, IndexError, ValueError) as error:
        raise MammoscopeError(f"{path} is not a data set's HDF5 export ({error})") from error


def _from_data_set(dataset: DataSet) -> PatchSet:
    dataset.refuse_package()
    contents = Contents(dataset)
    if not len(contents):
        raise MammoscopeError(f"{dataset.folder} has no patches")
    selection = Selection(Review(contents, DecisionLog(data_folder() / LOG_NAME)), Choices())
    places = np.array([item.row for items in selection.parts.values() for item in items], int)
    columns = {
        "label": contents.patches["label"],
        "kind": contents.patches["kind"],
        "split": contents.splits,
        "fold": contents.folds,
        "patient": contents.patients,
        "spacing_mm": contents.spacings_mm,
        "is_excluded": selection.set_aside,
        "place": np.arange(len(contents)),
    }
    table = np.zeros(len(places), COLUMNS)
    for name, column in columns.items():
        table[name] = column[places]

    def grey(rows: Sequence[int]) -> list[np.ndarray]:
        wanted = places[list(rows)]
        read = {place: pixels.grey() for place, pixels in contents.pixels(wanted)}
        return [read[place] for place in wanted]

    ids = np.unique([image.entry.source.patient for image in contents.images]).tolist()
    key = key_name(dataset)
    patients = [Patient(each, dataset.pseudonym(each), key, words.is_known(each)) for each in ids]
    return PatchSet(table, patients, dataset.recipe.size_px, grey, contents)


def _from_export(path: Path) -> PatchSet:
    """Copies made for balance are passed over, since training makes its own."""
    file = h5py.File(path, "r", locking=False)
    refuse_newer(path, file.attrs.get("format_version", 0), FORMAT_VERSION)
    classes = np.array(file.attrs["classes"]).astype(str).tolist()
    labels = np.array([words.meaning("a class", name, words.LABEL_WORDS) for name in classes])
    kinds = np.array([words.kind_in(name) for name in classes])
    tables, names, stores, unknown = [], [], {}, set()
    for part in (*words.SPLITS, *(f"{split}/excluded" for split in words.SPLITS)):
        if part not in file or not len(file[part]["labels"]):
            continue
        group, (split, _, excluded) = file[part], part.partition("/")
        numbers = group["labels"][:]
        table = np.zeros(len(numbers), COLUMNS)
        table["label"], table["kind"] = labels[numbers], group.get("kinds", kinds[numbers])[:]
        table["split"], table["is_excluded"] = split, bool(excluded)
        table["fold"] = group.get("folds", np.full(len(table), -1))[:]
        table["spacing_mm"], table["place"] = group["spacing_mm"][:], range(len(table))
        originals = ~group.get("augmented", np.zeros(len(table), bool))[:]
        tables.append(table[originals])
        own = group["patients"][:].astype(str)
        names += own[originals].tolist()
        unknown |= set(own[~group.get("patient_known", np.ones(len(own), bool))[:]])
        stores[split, bool(excluded)] = patches, starts = group["patches"], group.get("grey_starts")
        if patches.shape[1:] != (patches.shape[1],) * 2 or (
            starts is None and patches.dtype != "u1"
        ):
            raise ValueError("its patches must be square, and 8-bit unless they have grey_starts")
    table = np.concatenate(tables)
    if not (table["spacing_mm"] > 0).all():
        raise ValueError("a patch has no spacing")
    pseudonyms, table["patient"] = np.unique(names, return_inverse=True)

    def read(row: int) -> np.ndarray:
        split, is_excluded, place = table[["split", "is_excluded", "place"]][row].tolist()
        patches, starts = stores[split, is_excluded]
        codes = patches[place]
        if starts is None:
            return np.asarray(codes)
        levels = np.searchsorted(starts[place], np.arange(int(codes.max()) + 1), "right")
        return np.asarray(levels.astype(np.uint8)[codes])

    key = file.attrs.get("key_name")
    patients = [
        Patient("", each, key, each not in unknown) if key else Patient(each)
        for each in pseudonyms.tolist()
    ]
    return PatchSet(table, patients, patches.shape[1], lambda rows: list(map(read, rows)))
