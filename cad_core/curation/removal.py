"""Finding one patient in all of this user's data sets, and erasing her from them."""

import os
from collections.abc import Collection
from pathlib import Path

from cad_core.curation import register
from cad_core.curation.dataset import DataSet, Image
from cad_core.curation.words import patient_key
from cad_core.errors import MammoscopeError
from cad_core.imaging.files import scan
from cad_core.imaging.header import Header
from cad_core.imaging.studies import is_placeholder


class Holdings:
    """An id alone erases nothing, since another hospital may have given it to another woman."""

    def __init__(self, home: Path, patient_ids: Collection[str]) -> None:
        self._ids = {patient_key(each) for each in patient_ids if not is_placeholder(each)}
        self._images: dict[DataSet, list[Image]] = {}
        self._chosen: dict[DataSet, set[str]] = {}
        self._unreached: list[str] = []
        for folder in register.noted(home):
            try:
                dataset = DataSet(folder)
                self._images[dataset] = dataset.images()
            except MammoscopeError:
                self._unreached.append(str(folder))

    @property
    def sources(self) -> list[Header]:
        """The source files under her id. Their headers tell whether they are hers."""
        images = (image for own in self._images.values() for image in own)
        return scan(Path(image.source.file) for image in filter(self._has_id, images)).headers

    def choose(self, digests: Collection[str], paths: Collection[Path]) -> set[str]:
        """Each data set's patients who have one of these images. Returns all their digests."""
        files, theirs = set(map(os.path.realpath, paths)), set[str]()
        for dataset, images in self._images.items():
            patients = self._chosen[dataset] = {
                image.source.patient
                for image in images
                if (image.facts.digest in digests if image.facts else image.source.file in files)
            }
            theirs |= {i.facts.digest for i in images if i.facts and i.source.patient in patients}
        return theirs

    def remove(self) -> list[str]:
        """Returns what was done, and what is left for the user to do."""
        said = []
        for dataset, patients in self._chosen.items():
            if patients:
                dataset.remove(patients)
                said.append(
                    f"Removed from the data set {dataset.folder}, but not from any exports,"
                    " packages or models that were made from it."
                )
            if any(map(self._has_id, dataset.images())):
                said.append(
                    f"The data set {dataset.folder} has other images under that id, which could"
                    " not be shown to be this patient's."
                )
        if self._unreached:
            folders = ", ".join(self._unreached)
            said.append(f"These data sets are gone or unreadable, and were not searched: {folders}")
        return said

    def _has_id(self, image: Image) -> bool:
        return bool(self._ids & {image.source.patient, image.source.own_patient})
