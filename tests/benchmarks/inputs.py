"""What the benchmarks work on: the sample exams' pixels, under headers as full as a real unit's."""

import datetime
import functools
import random
import tempfile
from functools import partial
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.datadict import DicomDictionary
from pydicom.encaps import encapsulate

from cad_core.imaging.samples import sample_exams
from tests.support.images import item, write_dicom

DIGITAL, FILM = (2560, 2048), (4700, 2600)
"""Rows and columns."""
VIEWS = (("R", "CC"), ("L", "CC"), ("R", "MLO"), ("L", "MLO"))
_j2k = partial(imagecodecs.jpeg2k_encode, codecformat="j2k", bitspersample=12)
ENCODERS = {
    uid.JPEGLosslessSV1: partial(imagecodecs.jpeg_encode, lossless=True, bitspersample=12),
    uid.ExplicitVRLittleEndian: None,
    uid.ImplicitVRLittleEndian: None,
    uid.ExplicitVRBigEndian: None,
    uid.DeflatedExplicitVRLittleEndian: None,
    uid.JPEGBaseline8Bit: partial(imagecodecs.jpeg_encode, level=90),
    uid.JPEGExtended12Bit: partial(imagecodecs.jpeg_encode, level=90, bitspersample=12),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: partial(_j2k, level=0),
    uid.JPEG2000: partial(_j2k, level=60, reversible=False),
    uid.HTJ2KLossless: partial(imagecodecs.htj2k_encode, reversible=True),
}
_FILLERS = 70
"""With these a header has 130 attributes. Those of four makers' test files have 53 to 171."""


def kept(make):
    """Gives `make` a folder to fill, unless it has done so before with the same arguments."""

    @functools.wraps(make)
    def folder_of(bench, *arguments):
        folder = bench.inputs / " ".join(map(str, (make.__name__, *arguments)))
        if not folder.exists():
            make(draft := Path(tempfile.mkdtemp(dir=bench.inputs)), *arguments)
            draft.rename(folder)
        return folder

    return folder_of


@functools.cache
def pictures(shape):
    """The benign sample exam in 12 bits, in the order of `VIEWS`."""
    found = {}
    for dataset in map(pydicom.dcmread, sample_exams()[1].glob("*.dcm")):
        side, view = dataset.PatientID.split("_")[-2:]
        stream = next(pydicom.encaps.generate_frames(dataset.PixelData))
        stored = np.frombuffer(imagecodecs.dicomrle_decode(stream, "u2"), "u2")
        found[side[0], view] = cv2.resize(stored.reshape(dataset.Rows, -1) >> 4, shape[::-1])
    return [found[each] for each in VIEWS]


@kept
def exam(folder, shape, syntax=uid.JPEGLosslessSV1, patient="A", year=2024, repeat=0):
    """The same breasts every time, but shifted so that no two exams have the same pixels."""
    shift = random.Random(f"{patient}{year}{repeat}").randrange(shape[0] // 20)
    for pixels, (side, view) in zip(pictures(shape), VIEWS, strict=True):
        write_view(
            folder / f"{side}{view}.dcm",
            np.roll(pixels, shift, 0),
            syntax,
            side,
            view,
            patient,
            year,
        )


@kept
def one_view(folder, shape):
    pixels = cv2.resize(pictures(FILM)[1], shape[::-1])
    write_view(folder / "view", pixels, uid.JPEGLosslessSV1, *VIEWS[1], "A")


@kept
def stack(folder, shape, frames):
    """Tomosynthesis in lossless JPEG."""
    syntax, pixels = uid.JPEGLosslessSV1, pictures(shape)[0]
    dataset = pydicom.dcmread(write_view(folder / "stack", pixels, syntax, *VIEWS[0], "Stack"))
    dataset.SOPClassUID, dataset.NumberOfFrames = uid.BreastTomosynthesisImageStorage, frames
    dataset.PixelData = encapsulate([bytes(ENCODERS[syntax](pixels))] * frames)
    dataset.PerFrameFunctionalGroupsSequence = [
        item(
            PixelMeasuresSequence=[item(PixelSpacing=[0.1, 0.1], SliceThickness=1)],
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, frame])],
            FrameVOILUTSequence=[item(WindowCenter=2048, WindowWidth=4096)],
        )
        for frame in range(frames)
    ]
    dataset.save_as(folder / "stack")


@kept
def archive(folder, studies, shape):
    """A folder of four views for each study, and two studies for each patient."""
    templates, draw = [], random.Random(0).randrange
    marks = {"PatientName": "@NAME@^Anna", "PatientBirthDate": "19000101", "KVP": "99"}
    marks |= {"AcquisitionTime": "235959", "ExposureInuAs": "888888", "OrganDose": "0.777777"}
    marks |= {"CompressionForce": "666.66", "BodyPartThickness": "55.555"}
    marks |= {"StudyInstanceUID": "1.2.1111111", "SOPInstanceUID": "1.2.222222222"}
    for pixels, (side, view) in zip(pictures(shape), VIEWS, strict=True):
        syntax = uid.ExplicitVRLittleEndian
        path = write_view(folder / "model", pixels, syntax, side, view, "@ID@@@@@", 1901, **marks)
        templates.append(path.read_bytes())
        path.unlink()
    for study in range(studies):
        patient, own = study // 2, folder / f"{study:06}"
        own.mkdir()
        born = datetime.date(1945, 1, 1) + datetime.timedelta(patient * 37 % 10_000)
        day = datetime.date(2024 - study % 2 * 2, 1, 1) + datetime.timedelta(draw(365))
        for number, content in enumerate(templates):
            header, pixels = content[:4096], content[4096:]
            for mark, value in {
                "@NAME@": f"N{patient:05}",
                "@ID@@@@@": f"P{patient:07}",
                "19000101": f"{born:%Y%m%d}",
                "19010601": f"{day:%Y%m%d}",
                "DS\2\00099": f"DS\2\0{draw(25, 35)}",
                "235959": f"{draw(8, 18):02}{draw(60):02}{draw(60):02}",
                "888888": f"{draw(100_000, 200_000)}",
                "0.777777": f"0.0{draw(10_000, 30_000)}",
                "666.66": f"{draw(10_000, 16_000) / 100:.2f}",
                "55.555": f"{draw(30, 80):.3f}",
                "1.2.1111111": f"1.2.1{study:06}",
                "1.2.222222222": f"1.2.2{study:06}{number:02}",
            }.items():
                header = header.replace(mark.encode(), value.encode())
            (own / f"IM{number}").write_bytes(header + pixels)


def write_view(path, pixels, syntax, side, view, patient, year=2024, **others):
    bits = 8 if syntax == uid.JPEGBaseline8Bit else 12
    pixels = (pixels >> 4).astype(np.uint8) if bits == 8 else pixels
    if syntax == uid.ExplicitVRBigEndian:
        pixels = pixels.byteswap()
    code = {"CC": "399162004", "MLO": "399368009"}[view]
    attributes = _fillers() | {
        "SpecificCharacterSet": "ISO_IR 100",
        "ImageType": ["ORIGINAL", "PRIMARY", ""],
        "PatientID": patient,
        "PatientName": f"{patient}^Anna",
        "PatientBirthDate": "19600101",
        "StudyInstanceUID": uid.generate_uid(entropy_srcs=[patient, str(year)]),
        "StudyDate": f"{year}0601",
        "AcquisitionTime": "101500",
        "SeriesDescription": f"{side} {view}",
        "BodyPartExamined": "BREAST",
        "PresentationIntentType": "FOR PRESENTATION",
        "ImageLaterality": side,
        "ViewPosition": view,
        "ViewCodeSequence": [_code(code, ViewModifierCodeSequence=[])],
        "AnatomicRegionSequence": [_code("76752008")],
        "ProcedureCodeSequence": [_code("71651007")],
        "ImagerPixelSpacing": [round(240 / len(pixels), 4)] * 2,
        "EstimatedRadiographicMagnificationFactor": 1,
        "BreastImplantPresent": "NO",
        "LossyImageCompression": "00",
        "AnodeTargetMaterial": "TUNGSTEN",
        "FilterMaterial": "RHODIUM",
        "BitsStored": bits,
        "WindowCenter": 2 ** (bits - 1),
        "WindowWidth": 2**bits,
    }
    return write_dicom(path, pixels, syntax, ENCODERS[syntax], **attributes | others)


def _code(value, **others):
    return item(CodeValue=value, CodingSchemeDesignator="SCT", CodeMeaning="Meaning", **others)


def _fillers():
    plain = (e[4] for tag, e in DicomDictionary.items() if tag >> 16 == 0x18 and e[0] == "LO")
    return dict.fromkeys(list(plain)[:_FILLERS], "As stated")
