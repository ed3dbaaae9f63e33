from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest

from cad_core.curation.building import build
from cad_core.curation.contents import Contents
from cad_core.curation.dataset import DataSet
from cad_core.curation.recipe import Recipe
from cad_core.errors import MammoscopeError
from cad_core.imaging.files import read_header
from tests.support.datasets import MASS, breast, create, find, own_log, write_picture
from tests.support.images import write_dicom

CBIS_HEADINGS = (
    "patient_id,breast density,left or right breast,image view,abnormality type,pathology,"
    "image file path,cropped image file path,ROI mask file path\n"
)


def mass_mask(shape=(1200, 800)):
    mask = np.zeros(shape, np.uint8)
    mask[MASS.slices] = 255
    return mask


def lesion_centres(contents):
    rows = np.flatnonzero(contents.patches["label"] != "normal")
    return [contents.box_px(row).center for row in rows]


def write_cbis(root, kaggle, cases):
    """The mask's name sorts before the crop's in every other case."""
    for number, (name, mask) in enumerate(cases.items()):
        kind, patient, side, view = name[:4], name[-15:-8], "LEFT", "CC"
        grey = breast(number)
        parts = {
            ("1", 1): grey,
            ("2", 1 + number % 2): mask,
            ("2", 2 - number % 2): grey[MASS.slices],
        }
        for (series, file), pixels in parts.items():
            case = name + "_1" * (series == "2")
            if kaggle:
                write_picture(root / "jpeg" / f"1.3.{number}.{series}" / f"{file}-263.jpg", pixels)
            else:
                folder = root / "CBIS-DDSM" / case / "08-29-2017-DDSM-NA-94942" / "1.000000-images"
                write_dicom(folder / f"1-{file}.dcm", pixels, PatientID=case)
        table = root / f"{kind.lower()}_case_description_{name[5:9].lower()}_set.csv"
        roi = f"{name}_1/1.2/1.3.{number}.2/00000"
        earlier = table.read_text() if table.exists() else CBIS_HEADINGS
        table.write_text(
            f"{earlier}{patient},2,{side},{view},{kind},BENIGN_WITHOUT_CALLBACK,"
            f'{name}/1.2/1.3.{number}.1/000000.dcm,"{roi}1.dcm\n",{roi}0.dcm\n'
        )
    return root


@pytest.mark.parametrize("kaggle", [False, True])
def test_cbis_ddsm_as_downloaded(tmp_path, kaggle):
    cases = {
        "Mass-Training_P_00001_LEFT_CC": mass_mask(),
        "Mass-Test_P_00002_LEFT_CC": mass_mask(),
        "Calc-Training_P_00002_LEFT_CC": mass_mask(),
        "Mass-Training_P_00003_LEFT_CC": mass_mask((1000, 700)),
    }
    root = write_cbis(tmp_path / "cbis", kaggle, cases)
    dataset = DataSet.create(tmp_path / "set", Recipe())
    dataset.add(find(root).sources)
    (problem,) = build(dataset, own_log())
    assert "700 x 1000 pixels and the image 800 x 1200" in str(problem)
    contents = Contents(dataset)
    assert lesion_centres(contents) == [MASS.center] * 2
    patients = [contents.image(row).entry.source.patient for row in range(len(contents))]
    assert Counter(zip(patients, contents.class_of, contents.splits == "test", strict=True)) == {
        ("p_00001", "benign", False): 1,
        ("p_00001", "normal", False): 4,
        ("p_00002", "benign", True): 1,
    }
    crops = [each for each in find(root, crops=True).sources if each.is_crop]
    assert len(crops) == 3
    assert {read_header(Path(each.file)).rows for each in crops} == {MASS.height}


@pytest.mark.parametrize("newline", ["\n", "\r"])
def test_mias_counts_from_the_bottom(tmp_path, newline):
    for number in (1, 2, 3, 4):
        write_picture(tmp_path / "mias" / f"mdb00{number}.pgm", breast(number, rows=1024))
    (tmp_path / "mias" / "Info.txt").write_text(
        "REFNUM BG CLASS SEVERITY X Y RADIUS \nmdb001 G CIRC M 200 568 40\nmdb002 G NORM \n"
        "mdb003 D CALC M *NOTE 3*\nmdb004 F MISC B\n",
        newline=newline,
    )
    sources = find(tmp_path / "mias").sources
    assert sources[0].outlines[0].box_px == MASS
    assert [each.label for each in sources] == ["malignant", "normal", "malignant", "benign"]
    assert sources[0].patient == sources[1].patient != sources[2].patient
    contents = Contents(create(tmp_path / "set", tmp_path / "mias"))
    assert set(contents.image_of) == {0, 1}


def test_a_mias_film_with_a_mistyped_line_is_left_out_and_named(tmp_path):
    for number in (1, 2):
        write_picture(tmp_path / f"mdb00{number}.pgm", breast(rows=256))
    (tmp_path / "Info.txt").write_text(
        "mdb001 G NORM\nmdb002 G CIRC B 9 9 9\nmdb002 CIRC M 5 5 5\n"
    )
    found = find(tmp_path)
    assert [Path(each.file).stem for each in found.sources] == ["mdb001"]
    assert "line 3 of Info.txt" in str(*found.errors)


def test_a_data_folder_s_mass_must_be_on_a_listed_mammogram(tmp_path):
    (tmp_path / "mammograms.csv").write_text("file,patient,split\n")
    (tmp_path / "masses.csv").write_text("file,x,y,width,height,pathology\na.png,1,1,9,9,benign\n")
    with pytest.raises(MammoscopeError, match=r"a\.png, which mammograms\.csv does not"):
        find(tmp_path)


def test_a_table_with_masks_own_words_and_another_machine_s_paths(tmp_path):
    for number, name in enumerate("abc"):
        write_picture(tmp_path / "data" / "images" / f"{name}.png", breast(number))
    write_picture(tmp_path / "data" / "masks" / "a.png", mass_mask() // 255)
    (tmp_path / "data" / "list.csv").write_text(
        "Image;Subject;Cancer;Mask;Side\nC:\\work\\images\\a.png;007;1;masks/a.png;left\n"
        "b;7;0;;L\nC.PNG;8;0;;R\ngone.png;9;0;;R\n"
    )
    with pytest.raises(MammoscopeError, match=r"line 2: label is '1'.*--labels"):
        find(tmp_path / "data")
    meanings = {"0": "normal", "1": "malignant"}
    assert "gone.png" in str(find(tmp_path / "data", meanings=meanings).errors[0])
    contents = Contents(create(tmp_path / "set", tmp_path / "data", meanings=meanings))
    assert lesion_centres(contents) == [MASS.center]
    # The second image is another view of the breast with the cancer.
    assert set(contents.image_of) == {0, 2}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.png,1,benign,,,,\na.png,2,benign,,,,", "patient 2 here and 1 on another row"),
        ("a.png,1,normal,,,,\na.png,1,benign,1,1,9,9", "normal on one row and benign"),
        ("a.png,1,benign,0.2,0.3,0.1,0.1", "give its size in pixels"),
        ("a.png,,benign,,,,", "patient is empty"),
    ],
)
def test_contradictions_in_a_table_are_named(tmp_path, rows, message):
    (tmp_path / "t.csv").write_text(f"file,patient,label,x,y,w,h\n{rows}\n")
    with pytest.raises(MammoscopeError, match=message):
        find(tmp_path)


def test_folders_named_by_class(tmp_path):
    tile = breast()[400:656, :256]
    for number, name in enumerate(
        [
            "Tr/Normal/A_CC_L_Tile_1",
            "Tr/Benign/A_CC_R_Cropped_1",
            "Te/Malignant/mass/case 9/x",
            "Va/normal/y",
        ]
    ):
        write_picture(tmp_path / "tiles" / f"{name}.tif", tile + number)
    found = find(tmp_path / "tiles")
    assert [(each.split, each.label, each.patient[:8]) for each in found.sources] == [
        ("test", "malignant", "case_9"),
        ("train", "benign", "a"),
        ("train", "normal", "a"),
        ("validation", "normal", "unknown:"),
    ]
    assert "no patient id" in found.notes[0]
    contents = Contents(create(tmp_path / "set", tmp_path / "tiles"))
    assert [(pixels.codes == tile).all() for _, pixels in contents.pixels([2])] == [True]


def test_a_small_whole_mammogram_is_not_taken_for_a_lesion_s_crop(tmp_path):
    write_picture(tmp_path / "malignant" / "a.png", breast(rows=512, columns=400, mass=None))
    contents = Contents(create(tmp_path / "set", tmp_path))
    assert len(contents) == 0
    assert "no outline" in contents.images[0].facts.remark


def test_unlabelled_images_are_not_called_normal(tmp_path):
    write_picture(tmp_path / "loose" / "a.png", breast())
    assert set(Contents(create(tmp_path / "a", tmp_path / "loose")).class_of) == {"unlabelled"}
    normal = create(tmp_path / "b", tmp_path / "loose", all_normal=True)
    assert set(Contents(normal).class_of) == {"normal"}


def test_tfrecords_give_five_classes_and_say_what_they_lack(tmp_path):
    tf = pytest.importorskip("tensorflow")
    with tf.io.TFRecordWriter(str(path := tmp_path / "training10_0.tfrecords")) as writer:
        for label in range(5):
            example = tf.train.Example()
            example.features.feature["label"].int64_list.value.append(label)
            tile = breast(label)[400:699, :299]
            example.features.feature["image"].bytes_list.value.append(tile.tobytes())
            writer.write(example.SerializeToString())
    assert "both the training and the test split" in find(tmp_path).notes[0]
    contents = Contents(create(tmp_path / "set", path, Recipe(size_px=100)))
    assert list(contents.class_of) == contents.classes
    assert contents.classes[1:3] == ["benign_calcification", "benign_mass"]
    ((_, last),) = contents.pixels([4])
    assert (last.codes == cv2.resize(tile, (100, 100), interpolation=cv2.INTER_AREA)).all()
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(MammoscopeError, match="truncated or damaged"):
        find(path)


def test_the_reduced_copy_of_cbis_ddsm_loads_as_it_is(data):
    sources = find(data / "cbis-ddsm").sources
    assert Counter(each.split for each in sources) == {
        "train": 1067,
        "validation": 139,
        "test": 361,
    }
    assert sum(each.has_other_lesions for each in sources) == 57
    assert all(each.outlines and each.size_mm and not each.is_crop for each in sources)
