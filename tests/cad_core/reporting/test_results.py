import json

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image
from pydicom import dcmread, uid

from app.start import main
from cad_core import INTENDED_USE
from cad_core.errors import MammoscopeError
from cad_core.imaging.files import read_header
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Label
from cad_core.imaging.mammogram import load
from cad_core.imaging.samples import sample_exams
from cad_core.reporting import lettering
from cad_core.reporting.dicom.objects import dicom_files
from cad_core.reporting.dicom.source import UTF_8
from cad_core.reporting.dicom.stored_marks import StoredMark, read_marks
from cad_core.reporting.pdf import write_pdf
from cad_core.reporting.report import Signed
from cad_core.reporting.results import reader_results
from tests.support.images import phantom, write_dicom, write_view
from tests.support.reports import BOX, assert_valid, output_of, report_on, study_of

HARD_SOURCES = (
    *("cbis-ddsm-crop", "ge-rmlo-lut-sigmoid-padding", "monochrome1-inverse"),
    *("stereotactic-rotated", "tomosynthesis-nested-window", "voi-pattern-09"),
)


def written(folder, study, report):
    """By modality; of several, the last."""
    paths = {}
    for name, content in dicom_files(reader_results(study, report, study.images), {}):
        path = paths[name.split("-")[1]] = folder / name
        path.write_bytes(content)
        assert_valid(path)
    return paths


def assert_marks_come_back(paths, image):
    for modality in ("SR", "PR"):
        assert read_marks(paths[modality]) == {
            StoredMark(image.instance_uid, image.frames // 2, BOX, model="")
        }


def test_a_report_joins_its_study_in_new_series(tmp_path):
    attributes = {"SpecificCharacterSet": "ISO_IR 192", "PatientName": "Żółć^Анна"}
    study = study_of(write_view(tmp_path / "a", IssuerOfPatientID="H1", **attributes))
    addendum = Signed.now("Dr B", "First line\nsecond\tline \\ <b>")
    report = report_on(study.images[0], signer="Dr É. O'Neil = \\", addenda=(addendum,))
    paths = written(tmp_path, study, report)
    assert_marks_come_back(paths, study.images[0])
    objects = {modality: dcmread(path) for modality, path in paths.items()}
    assert {
        (each.StudyInstanceUID, each.PatientID, each.IssuerOfPatientID, str(each.PatientName))
        for each in objects.values()
    } == {("1.2.3", "A17", "H1", "Żółć^Анна")}
    assert (
        len({each.SeriesInstanceUID for each in (*objects.values(), dcmread(tmp_path / "a"))}) == 4
    )
    assert objects["SR"].VerificationFlag == "VERIFIED"
    said = output_of("dsrdump", "+Pl", paths["SR"])[1]
    assert all(each in said for each in ("4C - High suspicion", "Spiculated", INTENDED_USE))
    assert "Algorithm" not in said
    assert objects["DOC"].EncapsulatedDocument.startswith(b"%PDF")


@pytest.mark.parametrize(
    ("name", "signer", "keeps_description"),
    [
        ("Александровская-Преображенская^Екатерина^Владимировна", "Др. Иванова", True),
        ("Иванова^Мария", "É. Преображенская-Александровская Екатерина Владимировна", False),
    ],
)
def test_long_cyrillic_text_makes_no_invalid_result(tmp_path, name, signer, keeps_description):
    description = "Маммография обеих молочных желез в двух проекциях"
    attributes = {"SpecificCharacterSet": "ISO_IR 144", "StudyDescription": description}
    study = study_of(write_view(tmp_path / "a", PatientName=name, **attributes))
    paths = written(tmp_path, study, report_on(study.images[0], signer=signer))
    assert {str(dcmread(path).PatientName) for path in paths.values()} == {name}
    report = dcmread(paths["SR"])
    assert report.VerifyingObserverSequence[0].VerifyingObserverName.family_name[:9] == signer[:9]
    assert report.get("StudyDescription") == (description if keeps_description else None)


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_missing_and_malformed_attributes_make_no_invalid_result(tmp_path):
    odd = {"PatientID": None, "PatientSex": "FEMALE", "StudyDate": "2020.01.02", "StudyID": "a\\b"}
    odd["SOPClassUID"] = uid.BreastTomosynthesisImageStorage
    study = study_of(write_dicom(tmp_path / "a", np.stack([phantom(90, 60)[0]] * 3), **odd))
    assert_marks_come_back(written(tmp_path, study, report_on(study.images[0])), study.images[0])


def test_results_of_a_sample_exam_go_to_each_views_own_study(tmp_path):
    study = study_of(*sorted(path for path in sample_exams()[0].rglob("*") if path.is_file())[:2])
    marks = read_marks(written(tmp_path, study, report_on(study.images[0]))["PR"])
    assert [mark.box_px for mark in marks] == [BOX]
    reports = [dcmread(path) for path in tmp_path.glob("*-SR-*")]
    sources = [dcmread(image.path, stop_before_pixels=True) for image in study.images]
    assert len(reports) == 2
    assert {(each.PatientID, each.StudyInstanceUID) for each in reports} == {
        (each.PatientID, each.StudyInstanceUID) for each in sources
    }


@pytest.mark.parametrize("name", HARD_SOURCES)
def test_results_from_real_headers_are_valid(data, name, tmp_path):
    study = study_of(data / "dicom" / f"{name}.dcm")
    assert_marks_come_back(written(tmp_path, study, report_on(study.images[0])), study.images[0])


def test_another_viewer_draws_the_presentation_state_in_the_default_grey_scale(tmp_path):
    negative = {"PhotometricInterpretation": "MONOCHROME1", "WindowCenter": 90, "WindowWidth": 120}
    study = study_of(write_view(tmp_path / "a", PatientName="Doe^Jane", **negative))
    state = written(tmp_path, study, report_on(study.images[0]))["PR"]
    assert output_of("dcmp2pgm", "-p", state, tmp_path / "a", tmp_path / "a.pgm")[0] == 0
    theirs = np.asarray(Image.open(tmp_path / "a.pgm"), int)
    assert np.abs(theirs - load(study.images[0]).grey).mean() < 2


def test_the_pdf_holds_the_report_as_text_and_a_key_image(tmp_path):
    study = study_of(
        write_view(tmp_path / "a", SpecificCharacterSet="ISO_IR 192", PatientName="Żuk")
    )
    markup = '<img src="a"/> & <b>lump'
    report = report_on(study.images[0], indication=markup, comment="Long. " * 2000)
    (pdf := tmp_path / "a.pdf").write_bytes(write_pdf(reader_results(study, report, study.images)))
    text = output_of("pdftotext", "-layout", pdf, "-")[1]
    for each in ("Żuk", markup, "Overall: BI-RADS 4C", "2 o'clock", "Dr A", INTENDED_USE):
        assert each in text
    assert output_of("pdfimages", "-list", pdf)[1].count("jpeg") == 1


def test_marks_are_never_written_on_other_pixels(tmp_path):
    study = study_of(write_view(tmp_path / "a"))
    report = report_on(study.images[0])
    moved = replace(report.lesions[0].marks[0], digest="another")
    with pytest.raises(MammoscopeError, match="has changed since it was read"):
        written(tmp_path, study, report.with_lesion("a", marks=(moved,)))


def test_analyze_writes_model_results_that_say_whose_they_are(tmp_path, capsys):
    image = read_header(write_view(tmp_path / "in" / "a.dcm"))
    Image.fromarray(phantom()[0]).save(tmp_path / "in" / "b.png")
    out = tmp_path / "out"
    assert main(["analyze", str(tmp_path / "in"), "--out", str(out), "--dicom"]) == 0
    assert "no DICOM UIDs" in capsys.readouterr().err
    results = json.loads((out / "results.json").read_text())
    paths = {name.split("-")[1]: out / name for name in results["dicom"]}
    assert sorted(paths) == ["DOC", "OT", "PR", "SR"]
    model = "model {name} {version}".format(**results["model"])
    for path in paths.values():
        assert_valid(path)
        assert model in dcmread(path).SoftwareVersions
    boxes = [Box(*each["box"]) for each in results["images"][0]["findings"] if each["shown"]]
    expected = {StoredMark(image.instance_uid, 0, box, model) for box in boxes}
    assert read_marks(paths["SR"]) == read_marks(paths["PR"]) == expected != set()
    assert dcmread(paths["SR"]).VerificationFlag == "UNVERIFIED"
    assert "Algorithm Version" in output_of("dsrdump", paths["SR"])[1]
    heatmap = read_header(paths["OT"])
    assert (Label.HEATMAP in heatmap.labels, heatmap.spacing) == (True, None)
    assert study_of(image.path, paths["OT"]).mammograms == [image]


@pytest.mark.parametrize(
    ("name", "has_fonts", "printed"),
    [
        ("山田^さくら", True, "山田, さくら"),
        ("山田", False, "[U+5C71 U+7530]"),
        ("نور^علي", True, "[U+0646 U+0648 U+0631], [U+0639 U+0644 U+064A]"),
    ],
)
def test_the_pdf_loses_no_name(tmp_path, monkeypatch, name, has_fonts, printed):
    if not has_fonts:
        monkeypatch.setattr(lettering, "SYSTEM_FONTS", ("absent.ttf",))
    study = study_of(write_view(tmp_path / "a", SpecificCharacterSet=UTF_8, PatientName=name))
    results = reader_results(study, report_on(study.images[0]), study.images)
    (pdf := tmp_path / "a.pdf").write_bytes(write_pdf(results))
    text = output_of("pdftotext", "-layout", pdf, "-")[1]
    assert printed in text
    assert (lettering.CAVEAT in text) == ("U+" in printed)
