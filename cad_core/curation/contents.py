"""A data set's patches in memory, as columns, without their pixels."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cad_core.curation import shards, words
from cad_core.curation.cutting import Facts
from cad_core.curation.dataset import BOX_FIELDS, DataSet, Image
from cad_core.curation.seal import Seal
from cad_core.curation.shards import Pixels
from cad_core.imaging.geometry import Box
from cad_core.patches import fingerprints, hints
from cad_core.patches.hints import Hint

_READ_AT_ONCE = 64


class CutImage(NamedTuple):
    entry: Image
    facts: Facts


class Contents:
    """A patch is known by its row, which holds only for this reading of the catalogue."""

    def __init__(self, dataset: DataSet) -> None:
        self.dataset = dataset
        self._seal = Seal(dataset.folder) if dataset.is_package else None
        self.entries, patches = dataset.read()
        self.images = [CutImage(entry, entry.facts) for entry in self.entries if entry.facts]
        owners = np.searchsorted([image.entry.id for image in self.images], patches["image"])
        digests = [image.facts.digest for image in self.images]
        first_copies: dict[tuple[str, str], int] = {}
        boxes = (patches[field].tolist() for field in BOX_FIELDS)
        for index, owner, x, y, width, height in zip(itertools.count(), owners.tolist(), *boxes):
            first_copies.setdefault((digests[owner], f"{x},{y},{width},{height}"), index)
        self.keys, self.rows = list(first_copies), first_copies
        """The row of each key: the image's digest and the box, as the log spells them."""
        if len(self.keys) < len(patches):  # The same image under two names gives a patch once.
            kept = list(first_copies.values())
            patches, owners = patches[kept], owners[kept]
            self.rows = {key: row for row, key in enumerate(self.keys)}
        self.patches, self.image_of = patches, owners
        self.splits = self.by_patch([image.entry.place.split for image in self.images], "U10")

    def __len__(self) -> int:
        return len(self.patches)

    def by_patch(self, by_image: Sequence[object], dtype: str | type | None = None) -> np.ndarray:
        return np.array(by_image, dtype)[self.image_of]

    def image(self, row: int) -> CutImage:
        return self.images[self.image_of[row]]

    def box_px(self, row: int) -> Box:
        return Box(*self.patches[BOX_FIELDS][row].tolist())

    def patient(self, image: CutImage) -> str:
        """Her pseudonym."""
        return self.dataset.pseudonym(image.entry.source.patient)

    @cached_property
    def patients(self) -> np.ndarray:
        """A number for each patch's patient."""
        names = [image.entry.source.patient for image in self.images]
        return np.unique(names, return_inverse=True)[1][self.image_of]

    @property
    def folds(self) -> np.ndarray:
        return self.by_patch([image.entry.place.fold for image in self.images])

    @property
    def spacings_mm(self) -> np.ndarray:
        return self.by_patch([image.facts.spacing_mm for image in self.images])

    @property
    def uncut(self) -> int:
        """How many images are not cut yet, or could not be read."""
        return len(self.entries) - len(self.images)

    @cached_property
    def blind_order(self) -> np.ndarray:
        """The rows image by image, but not as the images were added, which may be by class."""
        ranks = np.argsort(np.argsort([image.facts.digest for image in self.images]))
        return np.argsort(ranks[self.image_of], kind="stable")

    @cached_property
    def class_of(self) -> np.ndarray:
        labels, kinds = self.patches["label"], self.patches["kind"]
        if self.dataset.recipe.has_five_classes:
            is_known = np.isin(labels, (words.BENIGN, words.MALIGNANT)) & (kinds != "")
            others = np.where(np.isin(labels, words.LESIONS), words.ABNORMAL, labels)
            return np.where(is_known, labels + "_" + kinds, others)
        return labels

    @cached_property
    def classes(self) -> list[str]:
        """Normal first. The usual ones keep their numbers even where a data set lacks one."""
        usual = [words.BENIGN, words.MALIGNANT]
        if self.dataset.recipe.has_five_classes:
            usual = [f"{label}_{k}" for label in usual for k in (words.CALCIFICATION, words.MASS)]
        present = set(np.unique(self.class_of))
        others = [each for each in (words.ABNORMAL, words.UNLABELLED) if each in present]
        return [words.NORMAL, *(usual if present & set(usual) or not others else []), *others]

    @cached_property
    def hints(self) -> np.ndarray:
        """The strength of each `Hint`, for each patch."""
        prints = np.ascontiguousarray(self.patches["fingerprint"]).view(np.uint8)
        is_duplicate = np.zeros(len(self), bool)
        pairs = fingerprints.near_duplicates(prints.reshape(-1, fingerprints.BYTES))
        is_duplicate[pairs[:, 1]] = True
        return hints.strengths(self.patches, is_duplicate)

    def hints_of(self, row: int) -> list[Hint]:
        return list(itertools.compress(Hint, self.hints[row] >= hints.WORTH_SAYING))

    def pixels(self, rows: Sequence[int] | np.ndarray) -> Iterator[tuple[int, Pixels]]:
        """Each of these patches once, in the order of their rows."""
        rows = np.unique(np.asarray(rows, int))
        new_image = np.flatnonzero(np.diff(self.image_of[rows], prepend=-1))
        starts = np.union1d(new_image, np.arange(0, len(rows), _READ_AT_ONCE))
        for group in np.split(rows, starts)[1:]:
            path = self._shard(self.image(group[0]))
            read = shards.read_patches(path, self.patches["slot"][group].tolist())
            for row, codes in zip(group.tolist(), read.codes, strict=True):
                yield row, Pixels(codes, read.table)

    def overview(self, image: CutImage) -> np.ndarray:
        return shards.read_overview(self._shard(image))

    def _shard(self, image: CutImage) -> Path:
        path = self.dataset.shard_path(image.entry.shard)
        if self._seal:
            self._seal.check_shard(path, self.dataset.recipe.size_px)
        return path
