"""A DICOM file's attributes, read once into a `Header`."""

import re
from pathlib import Path

from pydicom import Dataset, uid
from pydicom.valuerep import PersonName

from cad_core.imaging.dicom.attributes import date, text
from cad_core.imaging.dicom.file import TRUNCATED, size
from cad_core.imaging.dicom.skim import skim_attributes
from cad_core.imaging.dicom.spacing import read_spacing
from cad_core.imaging.dicom.views import read_labels, read_side, read_view
from cad_core.imaging.header import Header, Label, Patient
from cad_core.imaging.names import CBIS_ISSUER, parse_cbis_id, parse_name


def read_header(path: Path) -> Header | None:
    """None for a report, a DICOMDIR or any other object that is not an image."""
    dataset = skim_attributes(path)
    if "Rows" not in dataset:
        sop_class = text(dataset.file_meta, "MediaStorageSOPClassUID") or text(
            dataset, "SOPClassUID"
        )
        if not len(dataset) or not sop_class or "Image Storage" in uid.UID(sop_class).name:
            raise ValueError(TRUNCATED)
        return None
    rows, columns, frames = size(dataset)
    cbis = parse_cbis_id(text(dataset, "PatientID"))
    named = cbis or parse_name(path.stem)
    orientation = re.fullmatch(r"([APLRHF]+)\\([APLRHF]+)", text(dataset, "PatientOrientation"))
    labels = read_labels(dataset, frames) | ({Label.CROP} if named.is_crop else set())
    view = read_view(dataset) or (named.view if named.side else None)
    return Header(
        path,
        rows,
        columns,
        frames,
        is_dicom=True,
        patient=Patient(cbis.rest, CBIS_ISSUER) if cbis else read_patient(dataset),
        study_uid=CBIS_ISSUER if cbis else text(dataset, "StudyInstanceUID"),
        study_date=date(dataset, "StudyDate"),
        instance_uid=text(dataset, "SOPInstanceUID"),
        acquired=text(dataset, "AcquisitionTime") or text(dataset, "ContentTime"),
        # A lone L or R in a file name may be an initial, so it counts only beside a view.
        side=read_side(dataset) or (named.side if named.view else None),
        view=None if Label.HEATMAP in labels else view,
        labels=labels,
        patient_orientation=(orientation[1], orientation[2]) if orientation else None,
        spacing=read_spacing(dataset),
        transfer_syntax=text(dataset.file_meta, "TransferSyntaxUID"),
    )


def read_patient(dataset: Dataset) -> Patient:
    spellings = text(dataset, "PatientName").split("=")  # alphabetic, ideographic, phonetic
    name = PersonName(next((each for each in spellings if each.strip("^ ")), ""))
    given = f"{name.given_name} {name.middle_name}".strip()
    return Patient(
        text(dataset, "PatientID"),
        text(dataset, "IssuerOfPatientID"),
        ", ".join(filter(None, (name.family_name, given))) or str(name).strip("^ "),
        date(dataset, "PatientBirthDate"),
    )
