"""The marks in the presentation states and structured reports that Mammoscope has written."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset

from cad_core.imaging.dicom.attributes import items, number, numbers, text, values
from cad_core.imaging.dicom.file import read_attributes
from cad_core.imaging.files import plain_errors
from cad_core.imaging.geometry import Box

READER_LAYER, MODEL_LAYER = "READER", "MODEL"
_PERSON_OBSERVER_NAME = "121008"


@dataclass(frozen=True)
class StoredMark:
    instance_uid: str
    frame: int
    box_px: Box
    model: str
    """The one whose output it is, as the file names it; empty if it is the reader's."""

    @property
    def by_reader(self) -> bool:
        return not self.model


def read_marks(path: Path) -> set[StoredMark]:
    """Another program's marks are passed over: whether a person made them cannot be told."""
    with plain_errors(path):
        dataset = read_attributes(path)
        if text(dataset, "Manufacturer") != "Mammoscope":
            return set()
        model = " ".join(map(str, values(dataset, "SoftwareVersions")[1:])) or "model"
        marks = {
            _mark(image, graphic, "" if text(annotation, "GraphicLayer") == READER_LAYER else model)
            for annotation in items(dataset, "GraphicAnnotationSequence")
            for image in items(annotation, "ReferencedImageSequence")
            for graphic in items(annotation, "GraphicObjectSequence")
        }
        content = list(_content(dataset))
        names = [name for each in content for name in items(each, "ConceptNameCodeSequence")]
        by_reader = any(text(name, "CodeValue") == _PERSON_OBSERVER_NAME for name in names)
        return marks | {
            _mark(image, graphic, "" if by_reader else model)
            for graphic in content
            if text(graphic, "ValueType") == "SCOORD"
            for selected in items(graphic, "ContentSequence")
            for image in items(selected, "ReferencedSOPSequence")
        }


def _content(dataset: Dataset) -> Iterator[Dataset]:
    for each in items(dataset, "ContentSequence"):
        yield each
        yield from _content(each)


def _mark(image: Dataset, graphic: Dataset, model: str) -> StoredMark:
    frame = int(number(image, "ReferencedFrameNumber") or 1) - 1
    box_px = Box.around(np.reshape(numbers(graphic, "GraphicData"), (-1, 2)))
    return StoredMark(text(image, "ReferencedSOPInstanceUID"), frame, box_px, model)
