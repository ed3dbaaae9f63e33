import os
import pickle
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
    monkeypatch.setattr("cad_core.workstation.policy.FILE", folder.with_suffix(".toml"))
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


def copied(value):
    return pickle.loads(pickle.dumps(value))


@pytest.fixture
def reader(qtbot, qapp, home, monkeypatch):
    from app.sidecar import Sidecar
    from app.theme import apply_theme
    from tests.support.reader import Reader

    # A process for each test would be slow. test_sidecar and test_privacy start real ones.
    monkeypatch.setattr(Sidecar, "run", lambda _, function, *given: function(*copied(given)))
    monkeypatch.setattr("app.reading.models.sidecar_runner._loaded", {})
    apply_theme(qapp)
    threads = set(threading.enumerate())
    reader = Reader(qtbot, home)
    yield reader
    reader.close()
    assert set(threading.enumerate()) <= threads


@pytest.fixture
def hold(monkeypatch):
    """Makes a module's function wait at its start until it is let go."""
    go = threading.Event()

    def hold_function(module, name, when=lambda *_: True):
        real, started = getattr(module, name), threading.Event()

        def held(*arguments, **keywords):
            assert threading.current_thread() is not threading.main_thread()
            if when(*arguments):
                started.set()
                go.wait(30)
            return real(*arguments, **keywords)

        monkeypatch.setattr(module, name, held)
        return started, go

    yield hold_function
    go.set()


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    from tests.support.orthanc import make_certificates

    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def start_orthanc(tmp_path_factory):
    from tests.support.orthanc import Orthanc, build_loopback_shim

    shim, servers = build_loopback_shim(tmp_path_factory.mktemp("shim")), []

    def start(**settings):
        servers.append(Orthanc(tmp_path_factory.mktemp("orthanc"), shim, **settings))
        servers[-1].start()
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(scope="session")
def _shared_orthanc(start_orthanc):
    return start_orthanc()


@pytest.fixture
def orthanc(_shared_orthanc):
    """Running and empty."""
    _shared_orthanc.start()
    _shared_orthanc.empty()
    return _shared_orthanc


@pytest.fixture
def secrets():
    """A keyring in memory, in place of the user's own."""
    from tests.support.keyring import MemoryKeyring

    with MemoryKeyring.installed() as ring:
        yield ring.secrets
