"""From a data set to a pack that reads whole mammograms, and its evaluation."""

import json
import shutil
import subprocess
import sys

import keras
import pytest
from msgspec.structs import replace

from app.start import main
from cad_core.curation.dataset import DataSet
from cad_core.curation.verdicts import READING, Reason, Verdict
from cad_core.inference.pack import Pack
from cad_core.learning.catalogue import defaults
from cad_core.learning.classifiers import architectures, bases
from cad_core.learning.evaluation.results import Result, compare
from cad_core.learning.jobs import Job
from cad_core.learning.patch_sets import open_patches
from cad_core.learning.patients import rosters
from cad_core.learning.runs import write_json
from cad_core.learning.status import State, read_status
from tests.support.datasets import MASS, breast, review_of, write_picture
from tests.support.training import TINY


def command(*arguments):
    return main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def pack(collection):
    write_json(collection / "tiny.json", TINY)
    options = "--settings", collection / "tiny.json", "--task", "binary"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAMMOSCOPE_HOME", str(collection / "home"))
        assert command("train", collection / "patches.h5", "--out", collection / "p", *options) == 0
    return collection / "p"


def evaluated(data, pack, out, *options):
    assert command("evaluate", data, "--model", pack, "--out", out, *options) == 0
    return Result.read(out)


def test_the_pack_marks_the_mass_of_a_whole_mammogram(pack, tmp_path):
    image = write_picture(tmp_path / "new.png", breast(99))
    assert (
        command("analyze", image, "--model", pack, "--spacing", 0.1, "--out", tmp_path / "a") == 0
    )
    findings = json.loads((tmp_path / "a" / "results.json").read_text())["images"][0]["findings"]
    (best,) = (each for each in findings[:2] if MASS.contains(each["x"], each["y"]))
    assert (best["kind"], best["shown"]) == ("mass", True)
    assert best["malignancy"] == pytest.approx(best["score"] / 2, abs=0.01)  # the prior


def test_the_pack_names_nobody_and_the_run_is_on_record(pack, collection):
    text = (pack / "manifest.json").read_text()
    assert "secret" not in text.lower() and str(collection) not in text
    assert not any(each.pseudonym in text for each in open_patches(collection / "patches").patients)
    assert Pack.read(pack).manifest.training["export_error"] < 1e-4
    status = read_status(collection / "p.run")
    assert status.state is State.FINISHED
    assert status.latest.losses[-1][1] < status.latest.losses[0][1]


def test_evaluation_with_and_without_excluded_patches(pack, collection, tmp_path):
    review = review_of(DataSet(collection / "patches"))
    tested = [row for row, split in enumerate(review.contents.splits) if split == "test"]
    review.decide(READING, "A", dict.fromkeys(tested[:2], Verdict(Reason.BLUR)))
    rows = (f"Secret {number},{'<b>' if number % 2 else 'A'}" for number in range(21))
    (tmp_path / "d.csv").write_text("\n".join(["patient,density", *rows]))
    options = "--split", "test", "--images", 2, "--densities", tmp_path / "d.csv"
    result = evaluated(collection / "patches", pack, tmp_path / "e", *options)
    kept, every, whole = result.sections.values()
    assert result.is_test
    assert (kept.counts["patches"], every.counts["patches"]) == (len(tested) - 2, len(tested))
    assert kept.figures["auc"] > 0.9
    assert sum(row["patches"] for row in kept.tables["by_density"].values()) == len(tested) - 2
    assert whole.counts["images"] == 2
    page = (tmp_path / "e" / "evaluation.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 3 and "&lt;b&gt;" in page
    assert not any(word in page for word in ("<b>", "src=", "<link", "ecret"))


def test_seen_patients_are_never_called_a_test(pack, collection, tmp_path, capsys):
    copy = shutil.copytree(pack, tmp_path / "copy")
    options = "--split", "train", "--record", "test", "--out", tmp_path / "e"
    assert command("evaluate", collection / "patches.h5", "--model", copy, *options) == 1
    assert "Not a test: the pack was trained on" in capsys.readouterr().err
    assert list(Pack.read(copy).manifest.results) == ["validation patches"]
    assert "Test of" not in (tmp_path / "e" / "evaluation.html").read_text(encoding="utf-8")


def test_five_folds_answer_for_every_patch_once(pack, collection, tmp_path):
    patches, manifest = open_patches(collection / "patches.h5"), Pack.read(pack).manifest
    for fold in range(5):
        seen = (patches.patients_of(patches.rows(split, fold)) for split in ("train", "validation"))
        own = replace(manifest, patients=rosters(*seen), training={"fold": fold})
        Pack(shutil.copytree(pack, tmp_path / "cv" / f"fold-{fold}"), own).write_manifest()
    result = evaluated(collection / "patches.h5", tmp_path / "cv", tmp_path / "e")
    section = result.sections["patches"]
    assert (result.is_test, section.counts["patches"]) == (True, len(patches.table))
    assert list(section.tables["by_fold"]) == [*"01234", "mean", "standard deviation"]


def test_the_bundled_detector_is_compared_on_the_same_patches(pack, collection, tmp_path):
    results = [
        evaluated(collection / "patches", model, tmp_path / name, "--images", 0)
        for name, model in (("own", pack), ("bundled", "hybrid"))
    ]
    sections, cautions = compare({each.model: each for each in results})
    assert all(sections["Patches"]["AUC, lesion or normal"])
    assert len(cautions) == 2 and "calibrated on" in cautions[0] and "tasks differ" in cautions[1]
    keys = review_of(DataSet(collection / "patches")).contents.rows
    assert results[1].mistakes and all(each.patch in keys for each in results[1].mistakes)


def test_a_run_is_not_resumed_with_other_settings_or_data(pack, collection, tmp_path, capsys):
    run = shutil.copytree(collection / "p.run", tmp_path / "q.run")
    options = "--out", tmp_path / "q", "--settings", collection / "tiny.json", "--task", "binary"
    assert command("train", collection / "patches.h5", *options, "--l2", 1e-4) == 1
    assert "l2 was 0.0, not 0.0001" in capsys.readouterr().err
    review = review_of(DataSet(collection / "patches"))
    review.decide(READING, "A", {list(review.contents.splits).index("train"): Verdict(Reason.BLUR)})
    assert command("train", collection / "patches", *options) == 1
    status = read_status(run)
    assert (status.state, "exclusions" in status.message) == (State.FAILED, True)
    assert Job.read(run).fingerprint == Job.read(collection / "p.run").fingerprint


@pytest.mark.parametrize(("name", "branches"), [("triple-cnn", 3), ("resnet-vit", 0)])
def test_the_joined_models_with_tiny_bases(collection, tmp_path, monkeypatch, name, branches):
    def tiny_base(name, size_px):
        layers = [keras.Input((size_px, size_px, 3)), keras.layers.Conv2D(4, 1, 34)]
        return keras.Sequential(layers, name=name)

    monkeypatch.setattr(bases, "build_base", tiny_base)
    monkeypatch.setattr(architectures, "VIT_WIDTH", 24)
    shapes = defaults(name).shapes | TINY.shapes
    settings = replace(TINY, architecture=name, shapes=shapes, steps=2, encoder_blocks=1, batch=4)
    write_json(tmp_path / "s.json", replace(settings, precision="mixed_bfloat16"))
    options = "--settings", tmp_path / "s.json", "--from-scratch", "--fold", 1
    assert command("train", collection / "patches.h5", "--out", tmp_path / "p", *options) == 0
    result = evaluated(collection / "patches.h5", tmp_path / "p", tmp_path / "e", "--split", "test")
    assert result.is_test
    assert len(result.sections["patches"].tables["by_branch"]) == branches


def test_missing_weights_are_an_error(collection, tmp_path, capsys):
    assert (
        command("train", collection / "patches", "--out", tmp_path / "p", "--weights", tmp_path)
        == 1
    )
    assert "--from-scratch" in capsys.readouterr().err
    assert not (tmp_path / "p").exists()
    assert read_status(tmp_path / "p.run").wanted == ("resnet50", "timm/resnet50.tv_in1k")


def test_watching_needs_nothing_of_the_train_extra():
    modules = "catalogue", "jobs", "status", "tasks", "evaluation.results"
    code = "".join(f"import cad_core.learning.{name};" for name in modules)
    code += "import sys; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"keras", "tensorflow", "sklearn", "scipy", "matplotlib", "optuna", "huggingface_hub"}
    assert not heavy & set(loaded.stdout.split())
