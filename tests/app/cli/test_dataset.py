import json
import subprocess
import sys
from xml.etree import ElementTree

import h5py
import pytest

from app.start import main
from cad_core.curation.dataset import DataSet
from cad_core.curation.log import HOME_VARIABLE
from cad_core.curation.verdicts import READING, Reason, Verdict
from tests.support.datasets import review_of, write_collection


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_collection(tmp_path / "source", range(9))
    return lambda line: main(["dataset", *line.split()])


def test_from_a_folder_through_a_second_workstation_to_an_export(run, tmp_path, capsys):
    assert run("create set --from source --preview") == 0
    assert not (tmp_path / "set").exists()
    assert run("create set --from source --recipe paper --size 400") == 0
    assert run("package set --out package") == 0
    with pytest.MonkeyPatch.context() as elsewhere:
        elsewhere.setenv(HOME_VARIABLE, str(tmp_path / "away"))
        review_of(DataSet(tmp_path / "package")).decide(READING, "B", {0: Verdict(Reason.BLUR)})
        assert run("verdicts package --out b.verdicts") == 0
        assert run("export package --out no.h5") == 1
    assert run("merge set b.verdicts") == 0
    capsys.readouterr()
    assert run("audit set --json --plot audit.svg") == 0
    report = json.loads(capsys.readouterr().out)
    assert report["statuses"]["excluded"] == 1
    assert "padding" in report["alarms"][0]
    assert "1.00 alarm" in ElementTree.parse("audit.svg").getroot().itertext()
    assert run("export set --out x.h5 --two-classes") == 0
    assert "unreviewed: included" in capsys.readouterr().err
    with h5py.File("x.h5") as file:
        assert list(file.attrs["classes"]) == ["normal", "abnormal"]
        assert (
            sum(len(file[split]["patches"]) for split in file) == report["statuses"]["unreviewed"]
        )
        assert file["train/patches"].shape[1:] == (400, 400)


def test_exit_statuses(run, tmp_path, capsys):
    (tmp_path / "source" / "Secret0_L_CC.png").write_text("broken")
    assert run("create set --from source") == 1
    assert "Secret0_L_CC.png" in capsys.readouterr().err
    assert len(DataSet(tmp_path / "set").images()) == 8
    assert run("create set --from source --size 512") == 2
    assert run("create source --from source") == 2
    assert run("create other --from source --spacing 0") == 2
    assert run("export set --out source") == run("status nowhere") == 1
    (tmp_path / "source").rename(tmp_path / "moved")
    assert run("relink set set") == 1
    assert run("relink set moved") == 0


def test_neither_qt_nor_the_train_extra_is_needed():
    script = (
        "import sys, app.cli.dataset\n"
        "print({'PySide6', 'keras', 'tensorflow', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
