import os
import threading
from pathlib import Path

import pytest

from cad_core.inference.pack import find_pack
from cad_core.inference.runner import Runner


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the user's own data."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MAMMOSCOPE_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def data():
    """The folder of public images that docs/development.md describes."""
    if "MAMMOSCOPE_TEST_DATA" not in os.environ:
        pytest.skip("MAMMOSCOPE_TEST_DATA is not set")
    return Path(os.environ["MAMMOSCOPE_TEST_DATA"])


@pytest.fixture(scope="session")
def runner():
    return Runner(find_pack(), "cpu")


@pytest.fixture
def reader(qtbot, qapp, home):
    from app.theme import apply_theme
    from tests.support.reader import Reader

    apply_theme(qapp)
    threads = set(threading.enumerate())
    reader = Reader(qtbot, home)
    yield reader
    reader.close()
    assert set(threading.enumerate()) <= threads
