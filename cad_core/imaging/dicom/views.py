"""Which breast, which view and what kind of image a DICOM file holds."""

import re

from pydicom import Dataset, uid

from cad_core.imaging.dicom.attributes import functional_group, items, text, values
from cad_core.imaging.dicom.spacing import magnification
from cad_core.imaging.header import Label, Side
from cad_core.imaging.names import VIEWS

HEATMAP_TYPE = "MODEL_HEATMAP"
"""In the Image Type of the secondary captures that Mammoscope writes."""

# PS3.16 CID 4014 and CID 4015: the SCT code, then its SRT and SNM3 forerunners.
_VIEW_CODES = {
    "CC": ("399162004", "R-10242"),
    "MLO": ("399368009", "R-10226"),
    "ML": ("399260004", "R-10224"),
    "LM": ("399352003", "R-10228"),
    "LMO": ("399099002", "R-10230"),
    "FB": ("399196006", "R-10244"),
    "SIO": ("399188001", "R-102D0"),
    "ISO": ("441555000", "R-40AAA"),
    "XCC": ("399265009", "R-102CF"),
    "XCCL": ("399192008", "R-1024A", "Y-X1770"),
    "XCCM": ("399101009", "R-1024B", "Y-X1771"),
}
_LABEL_CODES = {
    Label.SPECIMEN: ("127457009", "G-8310"),
    Label.MAGNIFICATION: ("399163009", "R-102D6"),
    Label.SPOT: ("399055006", "R-102D7"),
    Label.IMPLANT_DISPLACED: ("399209000", "R-102D5"),
    Label.CLEAVAGE: ("399161006", "R-102D2"),
    Label.AXILLARY_TAIL: ("399011000", "R-102D1"),
    Label.TANGENTIAL: ("399110001", "R-102C2"),
    Label.ROLLED: (
        *("399197002", "399226006", "414493004", "415670009"),
        *("R-102D3", "R-102D4", "R-102CA", "R-102C9"),
    ),
}
_SIDES: dict[str, Side] = {"L": "L", "R": "R"}
_BREAST_MODALITIES = {"", "MG", "RG", "OT", "CR", "DX", "SC"}
_BREAST_PARTS = re.compile(r"^$|BREAST|MAMM|AXILLA|SPECIMEN|UNKNOWN")
_MAGNIFIED_FROM = 1.3
_FOR_PROCESSING = {
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.BreastProjectionXRayImageStorageForProcessing,
}
_PROJECTIONS = {
    uid.BreastProjectionXRayImageStorageForPresentation,
    uid.BreastProjectionXRayImageStorageForProcessing,
}


def read_side(dataset: Dataset) -> Side | None:
    anatomy = functional_group(dataset, "FrameAnatomySequence") or dataset
    stated = (
        text(anatomy, "FrameLaterality")
        or text(dataset, "ImageLaterality")
        or text(dataset, "Laterality")
    )
    return _SIDES.get(stated[:1].upper())


def read_view(dataset: Dataset) -> str | None:
    codes = _view_codes(dataset)
    for view, known in _VIEW_CODES.items():
        if codes.intersection(known):
            return view
    # CBIS-DDSM puts the view in Patient Orientation.
    for keyword in ("ViewPosition", "PatientOrientation"):
        if (stated := text(dataset, keyword).upper()) in VIEWS:
            return stated
    return None


def read_labels(dataset: Dataset, frames: int) -> frozenset[Label]:
    codes = _view_codes(dataset)
    labels = {label for label, known in _LABEL_CODES.items() if codes.intersection(known)}
    image_type = {str(value).strip().upper() for value in values(dataset, "ImageType")}
    if HEATMAP_TYPE in image_type:
        return frozenset({Label.HEATMAP, Label.NOT_BREAST})
    description = text(dataset, "SeriesDescription").upper()
    sop_class, modality = text(dataset, "SOPClassUID"), text(dataset, "Modality").upper()
    synthetic = "GENERATED_2D" in image_type or bool(
        re.search(r"\b(C-VIEW|V-PREVIEW|INTELLIGENT 2D|INSIGHT 2D|SYNTHETIC)\b", description)
    )
    projection = not synthetic and ("TOMO_PROJ" in image_type or sop_class in _PROJECTIONS)
    subtraction = bool(image_type & {"SUBTRACTION", "RECOMBINED"})
    stack = frames > 1 or sop_class == uid.BreastTomosynthesisImageStorage
    found = {
        Label.FOR_PROCESSING: sop_class in _FOR_PROCESSING
        or text(dataset, "PresentationIntentType").upper() == "FOR PROCESSING",
        Label.SYNTHETIC: synthetic,
        Label.PROJECTION: projection,
        Label.TOMOSYNTHESIS: (stack or "TOMOSYNTHESIS" in image_type)
        and not (synthetic or projection)
        and modality in _BREAST_MODALITIES,
        Label.SUBTRACTION: subtraction,
        Label.CONTRAST: not subtraction
        and bool(image_type & {"POST_CONTRAST", "HIGH_ENERGY", "ADDITION"}),
        Label.IMPLANT: text(dataset, "BreastImplantPresent").upper() == "YES"
        and Label.IMPLANT_DISPLACED not in labels,
        Label.MAGNIFICATION: (magnification(dataset) or 1) >= _MAGNIFIED_FROM,
        Label.STEREOTACTIC: any(value.startswith("STEREO") for value in image_type),
        Label.SPECIMEN: text(dataset, "ViewPosition").upper() == "SPECIMEN",
        Label.PARTIAL: text(dataset, "PartialView").upper() == "YES",
        Label.LOSSY: text(dataset, "LossyImageCompression") == "01"
        or text(dataset.file_meta, "TransferSyntaxUID")
        in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit),
        Label.NOT_BREAST: modality not in _BREAST_MODALITIES
        or (
            modality != "MG" and not _BREAST_PARTS.search(text(dataset, "BodyPartExamined").upper())
        ),
    }
    return frozenset(labels | {label for label, holds in found.items() if holds})


def _view_codes(dataset: Dataset) -> set[str]:
    views = items(dataset, "ViewCodeSequence")[:1]
    modifiers = [item for view in views for item in items(view, "ViewModifierCodeSequence")]
    return {text(item, "CodeValue").upper() for item in views + modifiers}
