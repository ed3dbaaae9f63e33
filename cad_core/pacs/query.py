"""A search for studies, and what it finds."""

import datetime
from dataclasses import dataclass

from pydicom import Dataset

from cad_core.imaging.dicom.attributes import date, number, text
from cad_core.imaging.dicom.header import read_patient
from cad_core.imaging.header import Patient

MOST_MATCHES = 500
RETURNED = (
    *("StudyInstanceUID", "PatientID", "IssuerOfPatientID", "PatientName", "PatientBirthDate"),
    *("StudyDate", "StudyDescription", "AccessionNumber", "ModalitiesInStudy"),
    "NumberOfStudyRelatedInstances",
)


@dataclass(frozen=True)
class Query:
    name: str = ""
    """The start of the family name."""
    patient_id: str = ""
    accession: str = ""
    since: datetime.date | None = None
    modality: str = "MG"
    study_uid: str = ""

    @property
    def keys(self) -> dict[str, str]:
        family = self.name.partition(",")[0].strip()
        keys = {
            "PatientName": family and f"{family}*",
            "PatientID": self.patient_id,
            "AccessionNumber": self.accession,
            "StudyDate": f"{self.since:%Y%m%d}-" if self.since else "",
            "ModalitiesInStudy": self.modality,
            "StudyInstanceUID": self.study_uid,
        }
        # A backslash would make a list of values out of one.
        return {key: value.strip().replace("\\", "?") for key, value in keys.items() if value}


@dataclass(frozen=True)
class Match:
    study_uid: str
    patient: Patient
    date: datetime.date | None
    description: str
    accession: str
    instances: int | None

    @classmethod
    def read(cls, dataset: Dataset) -> Match:
        instances = number(dataset, "NumberOfStudyRelatedInstances")
        return cls(
            text(dataset, "StudyInstanceUID"),
            read_patient(dataset),
            date(dataset, "StudyDate"),
            text(dataset, "StudyDescription"),
            text(dataset, "AccessionNumber"),
            int(instances) if instances else None,
        )
