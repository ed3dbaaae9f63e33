import pytest
from pydicom import uid

from cad_core.imaging.files import read_header
from cad_core.imaging.header import Label
from cad_core.imaging.names import parse_name
from tests.support.images import item, write_dicom


@pytest.fixture
def header(tmp_path):
    return lambda **attributes: read_header(write_dicom(tmp_path / "a.dcm", **attributes))


def view_code(value, *modifiers):
    return [item(CodeValue=value, ViewModifierCodeSequence=[item(CodeValue=m) for m in modifiers])]


def shared(**groups):
    return {"SharedFunctionalGroupsSequence": [item(**{k: [v] for k, v in groups.items()})]}


@pytest.mark.parametrize(
    ("attributes", "title"),
    [
        ({"ImageLaterality": "L", "Laterality": "R", "ViewPosition": "CC"}, "LCC"),
        (
            {"Laterality": "R", "ViewCodeSequence": view_code("399192008"), "ViewPosition": "CC"},
            "RXCCL",
        ),
        ({"Laterality": "R", "ViewCodeSequence": view_code("R-10224")}, "RML"),
        ({"Laterality": "R", "ViewCodeSequence": view_code("?"), "ViewPosition": "MLO"}, "RMLO"),
        (
            {"ImageLaterality": "R", **shared(FrameAnatomySequence=item(FrameLaterality="L"))},
            "L, view unknown",
        ),
        ({"PatientID": "Mass-Test_P_00173_RIGHT_MLO"}, "RMLO"),
        ({"ImageLaterality": "B", "ViewPosition": "AP"}, "Unknown view"),
    ],
)
def test_side_and_view(header, attributes, title):
    assert header(**attributes).title == title


@pytest.mark.parametrize(
    ("attributes", "labels"),
    [
        ({}, set()),
        ({"Modality": None}, set()),
        ({"Modality": "RG", "BodyPartExamined": "BREAST"}, set()),
        ({"Modality": "CT"}, {Label.NOT_BREAST}),
        ({"Modality": "DX", "BodyPartExamined": "CHEST"}, {Label.NOT_BREAST}),
        (
            {"SOPClassUID": uid.DigitalMammographyXRayImageStorageForProcessing},
            {Label.FOR_PROCESSING},
        ),
        ({"ImageType": ["DERIVED", "PRIMARY", "TOMOSYNTHESIS", "GENERATED_2D"]}, {Label.SYNTHETIC}),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "TOMO_PROJ"]}, {Label.PROJECTION}),
        (
            {"ImageType": ["DERIVED", "PRIMARY", "POST_CONTRAST", "SUBTRACTION"]},
            {Label.SUBTRACTION},
        ),
        ({"BreastImplantPresent": "YES"}, {Label.IMPLANT}),
        (
            {"BreastImplantPresent": "YES", "ViewCodeSequence": view_code("R-10242", "R-102D5")},
            {Label.IMPLANT_DISPLACED},
        ),
        ({"ViewCodeSequence": view_code("399162004", "399163009")}, {Label.MAGNIFICATION}),
        ({"ViewCodeSequence": view_code("G-8310")}, {Label.SPECIMEN}),
        ({"PartialView": "YES", "LossyImageCompression": "01"}, {Label.PARTIAL, Label.LOSSY}),
    ],
)
def test_labels(header, attributes, labels):
    assert header(**attributes).labels == labels


@pytest.mark.parametrize(
    ("pixel", "imager", "factor", "more", "expected"),
    [
        ([0.1, 0.2], None, None, {}, (0.1, 0.2)),
        (0.08, 0.1, 1.5, {}, (0.08, 0.08)),
        (0.1, 0.1, 2, {}, (0.05, 0.05)),
        (0.1, 0.1, 2, {"PixelSpacingCalibrationType": "GEOMETRY"}, (0.1, 0.1)),
        (None, 0.1, 0, {}, (0.1, 0.1)),
        (1.0, 0.1, 0.1, {}, (0.1, 0.1)),
        (50, None, None, {}, None),
        (0, None, None, {"NominalScannedPixelSpacing": [0.05, 0.05]}, (0.05, 0.05)),
        (None, 0.2, 2, shared(PixelMeasuresSequence=item(PixelSpacing=[0.11, 0.11])), (0.11, 0.11)),
    ],
)
def test_spacing(header, pixel, imager, factor, more, expected):
    def pair(mm):
        return [mm, mm] if isinstance(mm, int | float) else mm

    spacing = header(
        PixelSpacing=pair(pixel),
        ImagerPixelSpacing=pair(imager),
        EstimatedRadiographicMagnificationFactor=factor,
        **more,
    ).spacing
    assert (spacing and spacing.mm) == expected


def test_the_test_rulers_read_as_their_names_say(data):
    for name, mm in (("ruler-calibrated-50mm", 50), ("ruler-magnified-67mm", 67)):
        assert round(200 * read_header(data / "dicom" / f"{name}.dcm").spacing.horizontal_mm) == mm


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("P122_L_DM_CC", ("P122_DM", "L", "CC")),
        ("case 7 right-mlo", ("case_7", "R", "MLO")),
        ("0042RCC", ("0042", "R", "CC")),
        ("lmlo", ("", "L", "MLO")),
        ("LMO", ("", None, "LMO")),
        ("A_0002_1.RIGHT_MLO", ("A_0002_1", "R", "MLO")),
        ("Mass-Training_P_00001_LEFT_CC", ("P_00001", "L", "CC")),
        ("left_vs_right_CC", ("vs", None, "CC")),
        ("accord_film", ("accord_film", None, None)),
    ],
)
def test_file_names(stem, expected):
    name = parse_name(stem)
    assert (name.rest, name.side, name.view) == expected
