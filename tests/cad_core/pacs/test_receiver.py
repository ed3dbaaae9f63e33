import os
import ssl
import subprocess
import sys
import time
from pathlib import Path

import pytest
from msgspec.structs import replace
from pydicom import dcmread, uid
from pynetdicom import AE

from cad_core.errors import MammoscopeError
from cad_core.pacs.receiver import Receiver, receiving
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.settings import Retention, Settings, Station
from tests.support.images import write_dicom
from tests.support.orthanc import HOST, free_ports


@pytest.fixture
def station():
    return Station(port=free_ports()[0], callers=("UNIT", f"HERE@{HOST}", "THERE@127.0.0.9"))


@pytest.fixture
def inbox(home):
    return Inbox(home, Retention())


@pytest.fixture
def image(tmp_path):
    return dcmread(write_dicom(tmp_path / "a"))


def call(station, title="UNIT", **more):
    ae = AE(title)
    mammogram = uid.DigitalMammographyXRayImageStorageForPresentation
    ae.add_requested_context(mammogram, uid.ExplicitVRLittleEndian)
    return ae.associate(HOST, station.port, ae_title=station.ae_title, **more)


def push(station, image):
    association = call(station)
    status = association.send_c_store(image).Status
    association.release()
    return status


def test_it_is_off_by_default_and_never_open_to_all(inbox):
    assert not Settings().station.listens
    with pytest.raises(MammoscopeError, match="none is listed"):
        Receiver(Station(), inbox)


@pytest.mark.parametrize(
    ("title", "admitted"),
    [("UNIT", True), ("HERE", True), ("THERE", False), ("THERE@127.0.0.9", False), ("X", False)],
)
def test_only_listed_callers_are_admitted(station, inbox, title, admitted):
    with receiving(station, inbox):
        association = call(station, title)
        assert association.is_established == admitted
        association.release()


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_no_received_value_becomes_a_path(station, inbox, image, home):
    image.StudyInstanceUID, image.SOPInstanceUID, image.PatientID = "../../up", "../out", "../id"
    with receiving(station, inbox):
        assert push(station, image) == 0
    (path,) = home.rglob("*.dcm")
    assert all(part.isalnum() for part in path.with_suffix("").relative_to(inbox.folder).parts)
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_an_image_that_is_not_safely_on_disk_is_not_confirmed(station, inbox, image, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    with receiving(station, inbox):
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fail)
            assert push(station, image) == 0xA700
        image.PixelData = image.PixelData[:10]
        assert push(station, image) == 0xC000
    assert (inbox.count("1.2.3"), len(inbox.partial_folders())) == (0, 1)


def test_a_push_that_breaks_off_is_partial_until_it_is_repeated(station, inbox, image):
    with receiving(station, inbox):
        association = call(station)
        association.send_c_store(image)
        association.abort()
        assert inbox.partial_folders() == {inbox.study_folder("1.2.3")}
        push(station, image)
        deadline = time.monotonic() + 20
        while inbox.partial_folders() and time.monotonic() < deadline:
            time.sleep(0.02)
    assert (inbox.count("1.2.3"), inbox.partial_folders()) == (1, set())


@pytest.mark.parametrize(("caller", "admitted"), [("server", True), ("stranger", False)])
def test_over_tls_a_caller_needs_a_trusted_certificate(
    station, inbox, certificates, caller, admitted
):
    own, trusted = str(certificates / "station.pem"), str(certificates / "server.crt")
    station = replace(station, tls=True, certificate_file=own, authority_file=trusted)
    context = ssl.create_default_context(cafile=certificates / "station.crt")
    context.load_cert_chain(certificates / f"{caller}.pem")
    with receiving(station, inbox):
        association = call(station, tls_args=(context, HOST))
        assert association.is_established == admitted
        association.release()


def test_listen_on_the_command_line(station, inbox, image):
    arguments = ["pacs", "listen", "--port", str(station.port), "--allow", "UNIT"]
    program = [sys.executable, Path(__file__).parents[3] / "main.py", *arguments]
    with subprocess.Popen(program, stderr=subprocess.PIPE, text=True) as listener:
        try:
            assert f"listens on {HOST}:{station.port}" in listener.stderr.readline()
            assert (push(station, image), inbox.count("1.2.3")) == (0, 1)
        finally:
            listener.terminate()
