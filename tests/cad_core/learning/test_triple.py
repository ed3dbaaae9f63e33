import json

import cv2
import numpy as np
import pytest

from app.start import main
from cad_core.curation.crops import read_crops, read_views
from cad_core.errors import MammoscopeError
from cad_core.inference.detail import fine_detail
from cad_core.learning.detectors import triple, triple_course, triple_packing
from cad_core.learning.detectors.calcification_audit import audit
from cad_core.learning.detectors.calcification_windows import CalcificationSampler
from cad_core.learning.detectors.calcifications import lessons
from cad_core.learning.detectors.targets import CORE, NORMAL
from tests.support.images import MASS_AT, phantom

SPLITS = ["train"] * 8 + ["validation"] * 4 + ["test"] * 4


def tissue(seed, rows, columns, specks=0):
    rng = np.random.default_rng(seed)
    grey = 120 + 40 * cv2.GaussianBlur(rng.normal(size=(rows, columns)), (0, 0), 3)
    grey += rng.normal(0, 2, grey.shape)
    for point in rng.normal((columns / 2, rows / 2), 14, (specks, 2)):
        cv2.circle(grey, point.astype(int).tolist(), 3, 190, cv2.FILLED)
    return grey.clip(0, 255).astype(np.uint8)


@pytest.fixture
def folder(tmp_path):
    tables = {
        "mammograms": ["file,patient,split"],
        "masses": ["file,x,y,width,height,pathology"],
        "crops": ["file,patient,split,kind,pathology"],
        "full-size": ["file,patient,split,kind,x,y,width,height"],
    }
    x, y = MASS_AT[0] * 300 - 16, MASS_AT[1] * 450 - 16
    for seed, split in enumerate(SPLITS):
        pathology = "malignant" if seed % 2 else "benign"
        cv2.imwrite(tmp_path / f"{seed}.png", phantom(450, 300, seed)[0])
        tables["mammograms"].append(f"{seed}.png,m{seed},{split}")
        tables["masses"].append(f"{seed}.png,{x},{y},32,32,{pathology}")
        for kind, specks in (("mass", 0), ("calcification", 9 if seed % 2 else 3)):
            side = 200 if specks else 260
            cv2.imwrite(tmp_path / f"{kind}{seed}.png", tissue(seed, side, side, specks))
            tables["crops"].append(f"{kind}{seed}.png,{kind[0]}{seed},{split},{kind},{pathology}")
    for patient, kind, specks in (("m0", "mass", 0), ("c0", "calcification", 6)):
        cv2.imwrite(tmp_path / f"{patient}.png", tissue(99, 900, 700, specks))
        tables["full-size"].append(f"{patient}.png,{patient},train,{kind},300,400,100,100")
    for name, rows in tables.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(rows))
    return tmp_path


def test_fine_detail_is_the_same_under_another_grey_curve_and_in_a_crop():
    grey = tissue(0, 500, 500, specks=5).astype(np.float32)
    inside, middle = np.ones(grey.shape, bool), np.s_[200:300, 200:300]
    whole = fine_detail(grey, inside)[middle]
    curved = fine_detail(30 + 400 * (grey / 255) ** 1.5, inside)[middle]
    cropped = fine_detail(grey[170:330, 170:330], inside[:160, :160])[30:130, 30:130]
    assert np.abs(curved - whole).mean() < 0.06 * whole.std()
    assert np.abs(cropped - whole).mean() < 0.1 * whole.std()


def test_a_patient_with_calcifications_gives_no_normal_tissue(folder):
    crops, views = lessons(read_crops(folder), read_views(folder))
    assert [view.patient for view in views] == ["m0"]
    assert {crop.split for crop in crops} == {"train"}
    assert "c0" not in {crop.patient for crop in crops}


def test_an_unknown_kind_of_lesion_is_named(folder):
    table = folder / "crops.csv"
    table.write_text(table.read_text().replace(",mass,", ",cyst,"))
    with pytest.raises(MammoscopeError, match="cyst"):
        read_crops(folder)


def test_windows_point_at_the_specks_and_do_not_give_their_class_away(folder):
    sampler = CalcificationSampler(*lessons(read_crops(folder), read_views(folder)), 0.1, 16, 0.5)
    windows, targets = sampler.batch(np.random.default_rng(0), 40, 160)
    peaks = windows.reshape(40, 10, 16, 10, 16).max((2, 4))
    assert targets[:20, ..., CORE].sum((1, 2)) == pytest.approx(1, abs=0.01)
    assert (targets[:20, ..., CORE] * peaks[:20]).sum() / 20 > peaks[20:].max((1, 2)).mean()
    assert targets[20:, ..., NORMAL].all()
    found = {e.feature: e.auc for e in audit(sampler, 160, 200) if e.task == "lesion or normal"}
    assert max(found["size"], found["padding"], found["source"]) < 0.7


def test_a_tiny_triple_learns_calcifications_and_reports_each_branch(folder, monkeypatch, capsys):
    branches = [
        triple_course.Branch(name, None, lambda _: triple.scratch_cnn(), share, 20)
        for name, share in (("keen", 0.95), ("idle", 0.05))
    ]
    units = [(8, 3, 2), (8, 3, 2), (16, 3, 4)]
    for module, settings in {
        triple: {"_SCRATCH_UNITS": units, "_HEAD_UNITS": 16},
        triple_course: {"BRANCHES": branches, "WINDOWS": (6, 96), "WIDE_WINDOWS": (4, 128)},
        triple_packing: {"BRANCHES": branches, "_JOINING_BATCHES": 2, "_RANGE_BATCHES": 4},
    }.items():
        for name, value in settings.items():
            monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(triple_packing, "audit", lambda *given: audit(*given, 40))
    pack = str(folder / "tiny")
    options = ["--architecture", "triple", "--steps", "100", "--precision", "float32"]
    assert main(["train", str(folder), "--out", pack, *options, "--from-scratch"]) == 0
    capsys.readouterr()
    assert main(["evaluate", str(folder), "--model", pack, "--split", "test"]) == 0
    result = json.loads(capsys.readouterr().out)
    on_crops = result["sections"]["calcification"]
    assert result["is_test"]
    assert on_crops["auc_against_masses"] == 1
    assert list(on_crops["by_branch"]) == ["keen", "idle"]
