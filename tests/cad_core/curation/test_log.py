import sqlite3
import subprocess
import sys

import pytest

from cad_core.curation import verdicts
from cad_core.curation.log import DecisionLog
from cad_core.curation.verdicts import Reason
from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box

BOX = Box(256, 512, 256, 256)


def test_history_is_kept_and_the_last_word_counts(tmp_path):
    log = DecisionLog(tmp_path / "log")
    for reason in (Reason.BLUR, None, Reason.OBJECT):
        verdicts.flag(log, "image", BOX, reason)
        assert verdicts.flags(log, "image") == ({BOX: reason} if reason else {})
    assert sqlite3.connect(log.path).execute("SELECT count(*) FROM decisions").fetchone() == (3,)
    assert verdicts.flags(log, "another") == {}
    assert verdicts.flags(DecisionLog(log.path, "second reader"), "image") == {}


def test_a_recorded_decision_survives_a_kill(tmp_path):
    script = (
        "import os, pathlib, sys; from cad_core.curation.log import DecisionLog\n"
        "DecisionLog(pathlib.Path(sys.argv[1])).record('image', 'note', 'a', \"'); --\")\n"
        "os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "log"], check=False)
    assert DecisionLog(tmp_path / "log").latest("image", "note") == {"a": "'); --"}
    assert (tmp_path / "log").stat().st_mode & 0o077 == 0


def test_a_newer_or_damaged_log_is_refused_and_left_alone(tmp_path):
    sqlite3.connect(tmp_path / "new").execute("PRAGMA user_version = 99")
    with pytest.raises(MammoscopeError, match="newer Mammoscope"):
        DecisionLog(tmp_path / "new")
    (tmp_path / "bad").write_text("rubbish" * 50)
    with pytest.raises(MammoscopeError, match="not a database"):
        DecisionLog(tmp_path / "bad")
    assert (tmp_path / "bad").read_text() == "rubbish" * 50
