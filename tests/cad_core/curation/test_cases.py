import pytest

from cad_core.curation.cases import read_cases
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


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"images": IMAGES + "c.png,1,test\n"}, "patient 1 is in the train split and in another"),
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
