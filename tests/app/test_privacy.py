"""A whole reading in a process of its own, where native libraries are watched as well as Python."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.images import write_view
from tests.support.shims import build_shim

IDENTITY = {
    "PatientName": "Zebedee",  # libraries warn of a name with no caret, and quote it
    "PatientID": "QX4471",
    "PatientBirthDate": "19600203",
    "AccessionNumber": "ACC9082",
    "StudyInstanceUID": "1.2.03.777123",
}


@pytest.fixture(scope="module")
def reading(tmp_path_factory):
    """Its folder, and all that it printed."""
    folder = tmp_path_factory.mktemp("reading")
    study = write_view(folder / "Zebedee" / "Zebedee.dcm", **IDENTITY)
    study.with_name("Zebedee cut short.dcm").write_bytes(study.read_bytes()[:200])
    fence = {"LD_PRELOAD": str(build_shim("offline", folder)), "MAMMOSCOPE_HOME": f"{folder}/home"}
    done = subprocess.run(
        [sys.executable, "-m", "tests.support.whole_reading", study.parent, folder / "out"],
        cwd=Path(__file__).parents[2],
        env=os.environ | fence,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return folder, done.stdout + done.stderr


def test_a_whole_reading_opens_no_network_connection(reading):
    folder, printed = reading
    during, _, after = printed.partition("DONE")
    assert {path.suffix for path in (folder / "out").iterdir()} == {".pdf", ".dcm"}
    assert ("NETWORK" in during, after.split()) == (False, ["NETWORK:", "connect"])


def test_logs_and_the_terminal_hold_no_patient_identity(reading):
    folder, printed = reading
    logs = [path.read_text() for path in (folder / "home" / "logs").iterdir()]
    assert ["ValueError" in log for log in logs] == [True] * 3
    for text in (printed, *logs):
        assert [each for each in (*IDENTITY.values(), "1960") if each in text] == []
