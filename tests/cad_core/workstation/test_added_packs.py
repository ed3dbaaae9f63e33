import json
import os
from pathlib import Path

import onnx
import pytest
from onnx import helper

from app.cli.run import run
from cad_core.errors import MammoscopeError
from cad_core.inference import pack as pack_module
from cad_core.inference.pack import Pack, find_pack
from cad_core.workstation.packs import add_pack, added_names, all_packs, remove_pack
from tests.support.packs import stand_in_graph, write_calcified, write_pack


@pytest.fixture(autouse=True)
def only_the_hybrid(tmp_path, monkeypatch):
    (tmp_path / "bundled").mkdir()
    (tmp_path / "bundled" / "hybrid").symlink_to(find_pack().folder)
    monkeypatch.setattr(pack_module, "BUNDLED", tmp_path / "bundled")


def test_a_pack_is_added_used_by_name_and_removed(home, tmp_path, capsys):
    source = write_pack(tmp_path / "pack", "mine")
    (source / "run.py").write_text("")
    assert run(["models", "add", str(source)]) == run(["models", "add", str(source)]) == 0
    assert sorted(each.name for each in home.glob("models/*/*")) == ["manifest.json", "model.onnx"]
    source.rename(tmp_path / "gone")
    assert run(["models", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)["models"]
    assert [(e["name"], e["bundled"]) for e in listed] == [("hybrid", True), ("mine", False)]
    analyze = ["analyze", str(write_calcified(tmp_path / "a")), "--out", str(tmp_path / "out")]
    assert run([*analyze, "--model", "mine"]) == 0
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert results["model"]["name"] == "mine"
    assert {each["kind"] for each in results["images"][0]["findings"]} == {"mass", "calcification"}
    assert run(["models", "remove", "mine"]) == 0
    assert (run([*analyze, "--model", "mine"]), list((home / "models").iterdir())) == (2, [])


def test_a_name_is_never_taken_from_another_model(home, tmp_path):
    first = add_pack(home, write_pack(tmp_path / "a", "mine"))
    other = write_pack(tmp_path / "b", "mine", version="2")
    for name in (None, "MINE", "Hybrid"):
        with pytest.raises(MammoscopeError, match="another name"):
            add_pack(home, other, name)
    second = add_pack(home, other, "Мой 2")
    assert (all_packs(home)[0][1:], second.title) == ([first, second], "Мой 2 2")


@pytest.mark.parametrize(
    "name", ["../out", "..", "", "a/b", "a\\b", ".a", "a\n", "a + b", "a" * 41]
)
def test_a_name_cannot_lead_out_of_the_folder(home, tmp_path, name):
    with pytest.raises(MammoscopeError, match="a name of up to 40"):
        add_pack(home, write_pack(tmp_path / "pack", name))
    with pytest.raises(MammoscopeError, match="has been added"):
        remove_pack(home, name)
    assert list(home.iterdir()) == []


def refer_outside(tensor):
    Path("other.bin").write_bytes(tensor.raw_data)
    onnx.external_data_helper.set_external_data(tensor, "other.bin")
    tensor.ClearField("raw_data")
    return tensor


def outside_weights(graph):
    refer_outside(graph.initializer[0])


def outside_constant(graph):
    tensor = refer_outside(graph.initializer.pop())
    graph.node.insert(0, helper.make_node("Constant", [], [tensor.name], value=tensor))


def custom_operator(graph):
    graph.node[0].domain = "com.microsoft"


def loop(graph):
    graph.node[0].op_type = "Loop"


def no_softmax(graph):
    graph.node[-2].op_type = "LogSoftmax"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (outside_weights, "other files"),
        (outside_constant, "other files"),
        (custom_operator, "not a standard"),
        (loop, "loop"),
        (no_softmax, "trial run.*not probabilities"),
    ],
)
def test_an_unfit_graph_is_refused(home, tmp_path, monkeypatch, change, message):
    monkeypatch.chdir(tmp_path)
    change((model := stand_in_graph()).graph)
    with pytest.raises(MammoscopeError, match=message):
        add_pack(home, write_pack(tmp_path / "pack", graph=model))
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.onnx", b"cut", "damaged"),
        ("model.onnx", None, "has no model.onnx"),
        ("manifest.json", b"{", "not a model pack's manifest"),
        ("manifest.json", b" " * 10_000_001, "larger than 10 MB"),
    ],
    ids=range(4),
)
def test_a_damaged_pack_is_refused(home, tmp_path, file, content, message):
    path = write_pack(tmp_path / "pack") / file
    path.write_bytes(content) if content else path.unlink()
    with pytest.raises(MammoscopeError, match=message):
        add_pack(home, path.parent)
    assert list(home.iterdir()) == []


def test_a_full_disk_leaves_nothing_behind(home, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, os.strerror(28))

    source = write_pack(tmp_path / "pack")
    monkeypatch.setattr(Pack, "write_manifest", fail)
    with pytest.raises(MammoscopeError, match="no space left"):
        add_pack(home, source)
    assert list((home / "models").iterdir()) == []


def test_a_pack_damaged_later_spoils_no_other_and_can_be_removed(home, tmp_path, capsys):
    (add_pack(home, write_pack(tmp_path / "pack")).folder / "manifest.json").write_text("")
    assert run(["models"]) == 1
    assert capsys.readouterr().out.startswith("hybrid")
    assert (run(["models", "remove", "hybrid"]), run(["models", "remove", "triple"])) == (1, 0)
    assert added_names(home) == []
