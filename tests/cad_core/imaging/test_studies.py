import pytest
from PIL import Image

from cad_core.imaging.files import scan
from cad_core.imaging.samples import sample_exams
from cad_core.imaging.studies import group_studies
from tests.support.images import write_dicom


def studies_of(folder, *images):
    for number, attributes in enumerate(images):
        write_dicom(folder / f"{number}.dcm", **attributes)
    return group_studies(scan([folder]).headers)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"PatientID": "A"}, {"PatientID": "B"}),
        ({"IssuerOfPatientID": "North"}, {"IssuerOfPatientID": "South"}),
        ({"PatientBirthDate": "19600101"}, {"PatientBirthDate": "19700101"}),
        ({"PatientID": ""}, {"PatientID": "", "StudyInstanceUID": "1.9"}),
        ({"PatientID": "ANONYMOUS"}, {"PatientID": "ANONYMOUS", "StudyInstanceUID": "1.9"}),
        ({"PatientID": "000", "PatientName": "A"}, {"PatientID": "000", "PatientName": "B"}),
    ],
)
def test_different_patients_never_merge(tmp_path, first, second):
    assert len({study.key[0] for study in studies_of(tmp_path, first, second)}) == 2


@pytest.mark.parametrize(
    "pair", [({"PatientID": ""}, {"PatientID": ""}), ({"PatientBirthDate": "19600101"}, {})]
)
def test_one_exam_stays_whole(tmp_path, pair):
    assert len(studies_of(tmp_path, *pair)) == 1


def test_older_studies_are_priors(tmp_path):
    old, new = {"StudyDate": "20200101"}, {"StudyDate": "20220101", "StudyInstanceUID": "1.9"}
    studies = studies_of(tmp_path, old, new)
    assert [(study.date.year, study.is_prior) for study in studies] == [(2022, False), (2020, True)]


def test_cbis_views_make_one_exam_a_patient():
    studies = group_studies(scan(sample_exams()).headers)
    assert [(s.patient.id, len(s.images)) for s in studies] == [("P_00820", 4), ("P_00173", 4)]


def test_pictures_group_by_what_is_left_of_their_names(tmp_path):
    for name in ("p1_LCC", "p1_R_MLO", "p2_LCC", "scan", "b/p1_RCC"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (8, 8)).save(tmp_path / f"{name}.png")
    assert [len(study.images) for study in group_studies(scan([tmp_path]).headers)] == [2, 1, 1, 1]
