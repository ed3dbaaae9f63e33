"""Every DICOM object for one author's results."""

import contextlib
import datetime
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping

import cv2
import numpy as np
from pydicom import Dataset, uid
from pydicom.charset import python_encoding
from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR

from cad_core import INTENDED_USE
from cad_core.imaging.dicom.attributes import text
from cad_core.imaging.dicom.views import HEATMAP_TYPE
from cad_core.imaging.header import Header
from cad_core.imaging.mammogram import load
from cad_core.imaging.resample import shrink_to
from cad_core.inference.analysis import Analysis
from cad_core.inference.heatmap import over_picture
from cad_core.reporting.dicom.presentation import presentation_state
from cad_core.reporting.dicom.source import (
    LONG_STRING_BYTES,
    CannotBeReferenced,
    Series,
    Source,
    item,
)
from cad_core.reporting.dicom.structured import structured_report
from cad_core.reporting.pdf import write_pdf
from cad_core.reporting.results import Results

_CAPTURE_PX = 2048
_ONE_BYTE_SETS = [f"ISO_IR {number}" for number in (100, 101, 148, 144, 126, 127, 138)]
"""Latin 1, 2 and 5, Cyrillic, Greek, Arabic and Hebrew (PS3.3 C.12.1.1.2)."""


def dicom_files(
    results: Results, analyses: Mapping[Header, Analysis]
) -> Iterator[tuple[str, bytes]]:
    """Names that say nothing of the patient, and contents. `analyses` gives the heatmaps."""
    author = "reader" if results.report else "model"
    for dataset in _objects(results, analyses):
        _choose_character_set(dataset)
        file = io.BytesIO()
        dataset.save_as(file, enforce_file_format=True)
        yield f"{author}-{dataset.Modality}-{dataset.SOPInstanceUID}.dcm", file.getvalue()


def _choose_character_set(dataset: Dataset) -> None:
    """A byte a letter if possible: older archives know no UTF-8, and count lengths in bytes."""
    texts = (each.value for each in dataset.iterall() if each.VR in CUSTOMIZABLE_CHARSET_VR)
    letters = "".join(map(str, texts))
    if letters.isascii():
        del dataset.SpecificCharacterSet
        return
    for name in _ONE_BYTE_SETS:
        with contextlib.suppress(UnicodeError):
            letters.encode(python_encoding[name])
            dataset.SpecificCharacterSet = name
            return
    if len(text(dataset, "StudyDescription").encode()) > LONG_STRING_BYTES:
        # It is optional, and a shortened one might replace the study's.
        del dataset.StudyDescription


def _objects(results: Results, analyses: Mapping[Header, Analysis]) -> Iterator[Dataset]:
    """An exam that spans several DICOM studies, as in CBIS-DDSM, gets a set in each."""
    studies: dict[str, dict[Header, Source]] = defaultdict(dict)
    ids = {image.instance_uid: image.id for image in results.images}
    for source in map(Source.read, results.images):
        if ids[source.header.instance_uid] != source.header.id:
            raise CannotBeReferenced(source.header.path, "another view has the same UID")
        studies[source.identity.StudyInstanceUID][source.header] = source
    pdf = write_pdf(results)
    for sources in studies.values():
        yield structured_report(results, sources)
        yield _encapsulated(Series(results, 4, "PDF"), list(sources.values()), pdf)
        # Laterality is an attribute of the series, so each breast has its own.
        sides = {image.side for image in sources}
        marks = {side: Series(results, 2, f"Marks {side or ''}".strip()) for side in sides}
        heat = {side: Series(results, 3, f"Heatmap {side or ''}".strip()) for side in sides}
        for image, source in sources.items():
            if regions := [region for region in results.regions if region.image == image]:
                yield presentation_state(marks[image.side], source, regions)
            if image in analyses and analyses[image].maps:
                yield _heatmap(heat[image.side], source, analyses[image])


def _encapsulated(series: Series, sources: list[Source], pdf: bytes) -> Dataset:
    report, now = series.results.report, datetime.datetime.now()
    return series.new(
        sources[0],
        uid.EncapsulatedPDFStorage,
        "DOC",
        ConversionType="WSD",
        ContentDate=f"{now:%Y%m%d}",
        ContentTime=f"{now:%H%M%S}",
        AcquisitionDateTime="",
        BurnedInAnnotation="YES",
        SourceInstanceSequence=[source.reference() for source in sources],
        DocumentTitle=series.results.title,
        ConceptNameCodeSequence=[],
        VerificationFlag="VERIFIED" if report and report.signature else "UNVERIFIED",
        MIMETypeOfEncapsulatedDocument="application/pdf",
        EncapsulatedDocument=pdf + b"\0" * (len(pdf) % 2),
        EncapsulatedDocumentLength=len(pdf),
    )


def _heatmap(series: Series, source: Source, analysis: Analysis) -> Dataset:
    """It states no spacing, since it is smaller than its source."""
    notice = f"{series.results.title}. {INTENDED_USE}"
    picture = over_picture(load(source.header).grey, analysis.maps)
    picture = np.dstack([shrink_to(picture[..., channel], _CAPTURE_PX) for channel in range(3)])
    rows, columns, _ = picture.shape
    font = cv2.FONT_HERSHEY_SIMPLEX
    lines = notice, analysis.summary  # a cool picture is not clear of what was not sought
    size = 0.95 * columns / max(cv2.getTextSize(line, font, 1, 1)[0][0] for line in lines)
    for number, line in enumerate(lines):
        place = columns // 50, rows - columns // 50 - round(36 * size * number)
        cv2.putText(picture, line, place, font, size, (255, 220, 90), 1, cv2.LINE_AA)
    dataset = series.new(
        source,
        uid.SecondaryCaptureImageStorage,
        "OT",
        ImageType=["DERIVED", "SECONDARY", HEATMAP_TYPE],
        ConversionType="WSD",
        BodyPartExamined="BREAST",
        Laterality=source.header.side or "",
        PatientOrientation=list(source.header.patient_orientation or ()),
        DerivationDescription=" ".join(lines),
        SourceImageSequence=[source.reference()],
        SamplesPerPixel=3,
        PhotometricInterpretation="RGB",
        PlanarConfiguration=0,
        Rows=rows,
        Columns=columns,
        BitsAllocated=8,
        BitsStored=8,
        HighBit=7,
        PixelRepresentation=0,
    )
    dataset.add_new("PixelData", "OB", picture.tobytes())
    if text(source.attributes, "LossyImageCompression") == "01":
        dataset.LossyImageCompression = "01"
    dataset.ReferencedSeriesSequence = [
        item(
            SeriesInstanceUID=source.identity.SeriesInstanceUID,
            ReferencedInstanceSequence=[source.reference()],
        )
    ]
    return dataset
