import pytest

from cad_core.curation.cases import read_cases
from cad_core.curation.crops import read_crops
from cad_core.errors import MammoscopeError

IMAGES = "file,patient,split\na.png,1,train\nb.png,2,test\n"
MASSES = "file,x,y,width,height,pathology\na.png,1,2,3,4,malignant\n"


def cases(folder, images=IMAGES, masses=MASSES):
    (folder / "mammograms.csv").write_text(images)
    (folder / "masses.csv").write_text(masses)
    return read_cases(folder, "train")


def test_tables_as_people_save_them(tmp_path):
    clean = cases(tmp_path)
    assert [(each.box_px, each.malignant) for each in clean[0].lesions] == [((1, 2, 3, 4), True)]
    assert cases(tmp_path, "\ufeffFile, Patient ,SPLIT\r\n,,\r\n a.png ,1,Train\r\n") == clean
    assert cases(tmp_path, masses=MASSES.replace("a.png", ".\\a.png")) == clean
    (case,) = cases(tmp_path, "file,patient,split,side,density\na.png,1,train,Left,3.0\n")
    assert (case.side, case.density) == ("L", "3")


def test_no_crop_of_a_test_patient_is_trained_on(tmp_path):
    rows = "file,patient,split,kind,label\na.png,P1,train,Calc,benign\nb.png,p1,test,mass,benign\n"
    (tmp_path / "crops.csv").write_text(rows)
    with pytest.raises(MammoscopeError, match="p1 is in both train and test"):
        read_crops(tmp_path)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"images": IMAGES + "c.png,1,test\n"}, "patient 1 is in both train and test"),
        ({"images": IMAGES + "c.png,001,test\n"}, "patient 001 is in both train and test"),
        ({"masses": MASSES.replace(",3,", ",-3,")}, "line 2: the box is -3 x 4"),
        ({"images": IMAGES + "a.png,1,train\n"}, "a.png is listed twice"),
        ({"images": IMAGES.replace("train", "trian")}, "line 2: split is 'trian'"),
        ({"masses": MASSES.replace("a.png", "z.png")}, "names z.png"),
        ({"masses": MASSES.replace(",3,", ",nan,")}, "line 2: width"),
        ({"masses": MASSES.replace("width", "wide")}, "a column .width"),
    ],
)
def test_mistakes_are_named(tmp_path, tables, message):
    with pytest.raises(MammoscopeError, match=message):
        cases(tmp_path, **tables)
