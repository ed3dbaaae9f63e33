import io
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

from app.start import main
from tests.support.images import phantom, write_exam, write_view
from tests.support.packs import write_close_up, write_pack


@pytest.fixture
def call(capsys):
    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_inspect_lists_the_good_and_names_the_bad(call, tmp_path):
    paths = write_exam(tmp_path, StudyDate="20240131")
    (tmp_path / "bad.dcm").touch()
    status, out, err = call("inspect", tmp_path, "--json")
    (study,), (error,) = json.loads(out).values()
    assert (status, study["patient"], study["date"]) == (1, "A17", "2024-01-31")
    expected = {"file": str(paths[0]), "side": "R", "view": "CC", "rows": 900, "columns": 600}
    assert (
        study["images"][0].items() >= (expected | {"frames": 1, "spacing_mm": [0.2, 0.2]}).items()
    )
    assert error["file"] == str(tmp_path / "bad.dcm")
    assert err == f"{error['file']}: the file is empty\n"
    assert "RMLO" in call("inspect", tmp_path)[1]


def test_render_keeps_stored_size_and_orientation(call, tmp_path):
    path = write_view(tmp_path / "a.dcm", "L", PatientOrientation=["P", "L"])
    assert call("render", path, "--out", tmp_path / "new" / "a.png")[0] == 0
    assert np.array_equal(cv2.imread(tmp_path / "new" / "a.png", -1), phantom()[0])
    assert call("render", tmp_path / "new" / "a.png", "--out", tmp_path / "new" / "a.png")[0] == 2


def test_analyze(call, tmp_path):
    write_view(tmp_path / "a" / "Doe.dcm")
    write_view(tmp_path / "b" / "Doe.dcm", BreastImplantPresent="YES")
    out = tmp_path / "out"
    for _ in range(2):  # its own pictures are not taken for input the second time
        assert call("analyze", tmp_path, "--out", out, "--device", "cpu")[:2] == (0, "")
    results = json.loads((out / "results.json").read_text())
    scored, skipped = results["images"]
    assert (results["model"]["name"], results["device"], results["errors"]) == ("hybrid", "CPU", [])
    assert (skipped["status"], skipped["findings"]) == ("out of scope", [])
    best = scored["findings"][0]
    assert (best["x"], best["y"]) == pytest.approx((150, 342), abs=25)
    assert best["score"] >= best["malignancy"]
    assert cv2.imread(out / scored["mask"], -1).shape == (900, 600)
    heatmap = cv2.imread(out / scored["heatmap"]).astype(int)
    assert np.ptp(heatmap[best["y"], best["x"]]) > 20
    assert np.ptp(heatmap[800, 500]) == 0
    assert not list(out.rglob("*Doe*"))


def test_analyze_says_what_it_did_not_examine_and_why(call, tmp_path):
    coarse = write_view(tmp_path / "a", ImagerPixelSpacing=[0.3, 0.3])
    paths, pack = (coarse, write_close_up(tmp_path / "b")), write_pack(tmp_path / "pack")
    err = call("analyze", *paths, "--model", pack, "--out", tmp_path / "out")[2]
    images = json.loads((tmp_path / "out" / "results.json").read_text())["images"]
    too_coarse = "its 0.30 mm pixels are too coarse to show calcifications"
    too_small = "it is too small (14.0 x 14.0 mm; 15 mm a side are needed)"
    assert [(each["status"], each["not_examined"]) for each in images] == [
        ("analyzed", {"calcification": too_coarse}),
        ("analyzed", {"mass": too_small}),
    ]
    assert f"calcifications not examined: {too_coarse}" in err
    assert f"masses not examined: {too_small}" in err


def test_analyze_does_the_rest_when_one_file_fails(call, tmp_path):
    good = write_view(tmp_path / "a.dcm")
    status, _, err = call("analyze", tmp_path / "gone.dcm", good, "--out", tmp_path / "out")
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert (status, len(results["images"]), len(results["errors"])) == (1, 1, 1)
    assert "gone.dcm" in err


@pytest.mark.parametrize(
    "arguments",
    [
        ["inspect"],
        ["analyse", "x"],
        ["analyze", "x", "--out", "y", "--model", "nonesuch"],
        ["analyze", "x", "--out", "y", "--spacing", "nan"],
        ["render", "x", "--out", "y.bmp"],
    ],
)
def test_wrong_calls(call, arguments):
    status, out, err = call(*arguments)
    assert (status, out) == (2, "")
    assert err


def test_models_loads_neither_qt_nor_keras():
    command = [sys.executable, "-X", "importtime", "main.py", "models", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["models"][0].keys() >= {"name", "version", "device"}
    assert "PySide6" not in done.stderr
    assert "keras" not in done.stderr


def test_a_name_that_the_output_cannot_encode_is_escaped(tmp_path, monkeypatch):
    path = write_view(tmp_path / "a", SpecificCharacterSet="ISO_IR 192", PatientName="王")
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["inspect", str(path)]) == 0
    pipe.flush()
    assert pipe.buffer.getvalue().startswith(rb"\u738b")
