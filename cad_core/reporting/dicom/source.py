"""The images that results refer to, and what every result takes from them."""

import copy
from dataclasses import dataclass
from typing import Any

from highdicom import SOPClass
from pydicom import DataElement, Dataset, config, uid
from pydicom.datadict import dictionary_VM, dictionary_VR

from cad_core import INTENDED_USE, __version__
from cad_core.errors import UnreadableFile
from cad_core.imaging.dicom.attributes import text, values
from cad_core.imaging.dicom.file import read_attributes
from cad_core.imaging.files import plain_errors
from cad_core.imaging.header import Header
from cad_core.inference.manifest import Manifest
from cad_core.reporting.results import Results

UTF_8 = "ISO_IR 192"
LONG_STRING_BYTES = 64
_UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")
_IDENTITY = ("PatientID", "PatientName")
_PRESENT_IF_EMPTY = (
    *("PatientBirthDate", "PatientSex", "StudyDate", "StudyTime", "StudyID", "AccessionNumber"),
    "ReferringPhysicianName",
)
_OPTIONAL = ("IssuerOfPatientID", "StudyDescription")
_MODEL_SERIES, _READER_SERIES = 9000, 9100


class CannotBeReferenced(UnreadableFile):
    """A picture file, or a DICOM file with no UIDs: there is no study to put results in."""


@dataclass(frozen=True, eq=False)
class Source:
    header: Header
    attributes: Dataset
    identity: Dataset
    """Its UIDs, patient and study alone, made valid: what is missing or malformed is empty."""

    @classmethod
    def read(cls, header: Header) -> Source:
        with plain_errors(header.path):
            attributes = read_attributes(header.path) if header.is_dicom else Dataset()
        if not all(text(attributes, keyword) for keyword in _UIDS):
            raise CannotBeReferenced(header.path, "it has no DICOM UIDs for results to refer to")
        identity = Dataset()
        for keyword in (*_UIDS, *_IDENTITY):
            setattr(identity, keyword, text(attributes, keyword))
        for keyword in (*_PRESENT_IF_EMPTY, *_OPTIONAL):
            if (value := _valid(attributes, keyword)) or keyword in _PRESENT_IF_EMPTY:
                setattr(identity, keyword, value)
        return cls(header, attributes, identity)

    def reference(self, frame: int | None = None) -> Dataset:
        reference = item(
            ReferencedSOPClassUID=self.identity.SOPClassUID,
            ReferencedSOPInstanceUID=self.identity.SOPInstanceUID,
        )
        if frame is not None and self.header.frames > 1:
            reference.ReferencedFrameNumber = frame + 1
        return reference


@dataclass
class Series:
    """A new series in the source's study."""

    results: Results
    number: int
    description: str
    uid: str = ""
    count: int = 0

    def next_instance(self) -> dict[str, Any]:
        """The arguments that every highdicom object takes."""
        self.uid, self.count = self.uid or uid.generate_uid(None), self.count + 1
        return {
            "series_instance_uid": self.uid,
            "series_number": self.number
            + (_READER_SERIES if self.results.report else _MODEL_SERIES),
            "series_description": long_string(f"{self.description}: {self._author}"),
            "sop_instance_uid": uid.generate_uid(None),
            "instance_number": self.count,
            "manufacturer": "Mammoscope",
            "manufacturer_model_name": "Mammoscope",
            "software_versions": [__version__, *([] if self.results.report else [self._author])],
            "specific_character_set": UTF_8,
            "transfer_syntax_uid": uid.ExplicitVRLittleEndian,
        }

    def new(self, source: Source, sop_class: str, modality: str, **attributes: Any) -> Dataset:
        dataset = SOPClass(
            study_instance_uid=source.identity.StudyInstanceUID,
            sop_class_uid=sop_class,
            modality=modality,
            **self.next_instance(),
        )
        dataset.update(item(**attributes))
        return stamped(dataset, source)

    @property
    def _author(self) -> str:
        author = self.results.author
        if isinstance(author, Manifest):
            return long_string(f"model {author.title}")
        return "reader"


def stamped(dataset: Dataset, source: Source) -> Dataset:
    """With the source's patient and study, and a word on what Mammoscope is for."""
    for element in source.identity:
        if element.keyword not in _UIDS:
            # A name keeps the bytes that it was first written in, and objects differ in theirs.
            dataset.add(copy.deepcopy(element))
    purpose = item(
        CodeValue="109102", CodingSchemeDesignator="DCM", CodeMeaning="Processing Equipment"
    )
    dataset.ContributingEquipmentSequence = [
        item(
            PurposeOfReferenceCodeSequence=[purpose],
            Manufacturer="Mammoscope",
            ContributionDescription=INTENDED_USE,
        )
    ]
    return dataset


def item(**attributes: Any) -> Dataset:
    dataset = Dataset()
    dataset.update(attributes)  # type: ignore[arg-type]
    return dataset


def long_string(words: str, length: int = LONG_STRING_BYTES) -> str:
    """Cut to what the VRs LO and PN hold."""
    plain = "".join(each if each.isprintable() and each not in "\\=" else " " for each in words)
    return plain.encode()[:length].decode(errors="ignore")


def _valid(attributes: Dataset, keyword: str) -> str:
    value = text(attributes, keyword)
    try:
        DataElement(keyword, dictionary_VR(keyword), value, validation_mode=config.RAISE)
    except ValueError:
        return ""
    is_single = dictionary_VM(keyword) != "1" or len(values(attributes, keyword)) < 2
    return value if is_single and (keyword != "PatientSex" or value in ("F", "M", "O")) else ""
