import contextlib
import json
import logging
import signal
import time

import imagecodecs
import pytest
from msgspec.structs import replace
from pydicom import uid

from app.start import main
from cad_core.errors import MammoscopeError
from cad_core.imaging.files import scan
from cad_core.imaging.mammogram import load
from cad_core.pacs.client import Pacs, deliver
from cad_core.pacs.query import Query
from cad_core.pacs.receiver import receiving
from cad_core.pacs.security import keep_secret
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.outbox import Outbox, Parcel
from cad_core.workstation.settings import Retention, Server, Settings, save_settings
from tests.support.images import write_dicom, write_view
from tests.support.orthanc import HOST, WAYS, tls_in_front_of
from tests.support.reports import write_with_prior


@pytest.fixture(scope="module")
def exams(tmp_path_factory):
    return write_with_prior(tmp_path_factory.mktemp("exams"))


@pytest.fixture
def inbox(home):
    return Inbox(home, Retention())


@pytest.fixture
def front(certificates):
    with contextlib.ExitStack() as stack:
        yield lambda port: stack.enter_context(tls_in_front_of(port, certificates / "server.pem"))


def digests(paths):
    return sorted(load(image).digest for image in scan(paths).headers)


@pytest.mark.parametrize("way", WAYS)
def test_find_and_retrieve_a_study_with_its_prior(orthanc, exams, inbox, way, tmp_path, caplog):
    other = {"StudyDate": "20230101", "StudyInstanceUID": "1.9", "PatientName": "Roe^Ann"}
    orthanc.put([*exams, write_dicom(tmp_path / "a", PatientID="A170", **other)])
    pacs = Pacs(orthanc.server(way), orthanc.station)
    with caplog.at_level(logging.INFO):
        pacs.echo()
        current, prior = pacs.find(Query(name="Do"))
        fetched = pacs.fetch(current, 2, inbox)
    assert (current.patient.name, current.instances, str(prior.date)) == (
        "Doe, Jane",
        4,
        "2022-03-01",
    )
    assert (fetched.errors, inbox.partial_folders()) == ([], set())
    assert [digests([folder]) for folder in fetched.folders] == [
        digests(exams[:4]),
        digests(exams[4:]),
    ]
    assert pacs.find(Query(patient_id="A17&PatientName=*")) == []
    assert "A17" not in caplog.text


@pytest.mark.parametrize("way", WAYS)
def test_compressed_images_travel_as_they_are(orthanc, inbox, way, tmp_path):
    write_view(tmp_path / "a", syntax=uid.JPEGLSLossless, encode=imagecodecs.jpegls_encode)
    pacs = Pacs(orthanc.server(way), orthanc.station)
    pacs.send([tmp_path / "a"])
    (folder,) = pacs.fetch(pacs.find(Query())[0], 0, inbox).folders
    assert digests([folder]) == digests([tmp_path / "a"])


def test_a_move_uses_the_receiver_that_is_already_listening(orthanc, exams, inbox):
    orthanc.put(exams[:1])
    station = replace(orthanc.station, listens=True, callers=("ORTHANC",))
    pacs = Pacs(orthanc.server("C-MOVE"), station)
    with receiving(station, inbox):
        fetched = pacs.fetch(pacs.find(Query())[0], 0, inbox)
    assert (fetched.errors, digests(fetched.folders)) == ([], digests(exams[:1]))


def test_a_wildcard_in_an_id_fetches_no_other_patients_prior(orthanc, exams, tmp_path):
    own = {"PatientID": "A1?", "StudyDate": "20250101", "StudyInstanceUID": "1.7"}
    orthanc.put([exams[0], write_dicom(tmp_path / "a", **own)])
    pacs = Pacs(orthanc.server(), orthanc.station)
    assert pacs.priors(pacs.find(Query(study_uid="1.7"))[0]) == []


@pytest.mark.parametrize("way", WAYS)
def test_a_server_killed_in_mid_transfer_leaves_a_partial_study(
    orthanc, exams, inbox, way, monkeypatch
):
    orthanc.put(exams[:4])
    pacs = Pacs(orthanc.server(way, timeout_s=10), orthanc.station)
    study, store = pacs.find(Query())[0], inbox.store

    def store_then_kill(*arguments):
        store(*arguments)
        if inbox.count(study.study_uid) == 2:
            orthanc.kill()

    with monkeypatch.context() as patch:
        patch.setattr(inbox, "store", store_then_kill)
        fetched = pacs.fetch(study, 1, inbox)
    assert str(fetched.errors[0]).startswith("Archive: ")
    assert set(fetched.folders) == inbox.partial_folders() != set()
    assert len(digests(fetched.folders)) == 2
    orthanc.start()
    assert (pacs.fetch(study, 1, inbox).errors, inbox.partial_folders()) == ([], set())
    assert digests(fetched.folders) == digests(exams[:4])


@pytest.mark.parametrize("way", ["C-GET", "DICOMweb"])
def test_a_hung_server_gives_a_message_in_time(orthanc, way):
    orthanc.process.send_signal(signal.SIGSTOP)
    started = time.monotonic()
    try:
        with pytest.raises(MammoscopeError, match="Archive: there is no answer"):
            Pacs(orthanc.server(way, timeout_s=1), orthanc.station).echo()
    finally:
        orthanc.process.send_signal(signal.SIGCONT)
    assert time.monotonic() - started < 15


@pytest.mark.parametrize("way", ["C-GET", "DICOMweb"])
def test_a_send_cut_short_is_kept_and_retried(orthanc, exams, home, way):
    settings, outbox = Settings(servers=(orthanc.server(way),)), Outbox(home)
    parcel = outbox.add(Parcel("", "Archive"), [path.read_bytes() for path in exams[:4]])
    problems = deliver(home, settings, lambda done, _: done == 2 and orthanc.kill())
    assert (list(problems), len(outbox.files(parcel))) == ([parcel.id], 4)
    orthanc.start()
    assert (deliver(home, settings), outbox.parcels()) == ({}, [])
    assert len(orthanc.series("1.2.24")) == 4


def test_a_full_inbox_refuses_rather_than_confirms(orthanc, exams, home):
    orthanc.put(exams[:4])
    pacs, inbox = Pacs(orthanc.server(), orthanc.station), Inbox(home, Retention(0.0012))
    fetched = pacs.fetch(pacs.find(Query())[0], 0, inbox)
    assert "size cap" in str(fetched.errors[0])
    assert (inbox.count("1.2.24"), len(inbox.partial_folders())) == (2, 1)


def test_tls_is_verified_and_the_password_comes_from_the_keyring(
    start_orthanc, certificates, secrets, front
):
    def file(name):
        return str(certificates / name)

    orthanc = start_orthanc(
        AuthenticationEnabled=True,
        RegisteredUsers={"reader": "sesame"},
        DicomTlsEnabled=True,
        DicomTlsCertificate=file("server.crt"),
        DicomTlsPrivateKey=file("server.key"),
        DicomTlsTrustedCertificates=file("station.crt"),
    )
    station = replace(orthanc.station, certificate_file=file("station.pem"))
    url = f"https://{HOST}:{front(orthanc.http_port)}/dicom-web"
    web = Server("Archive", "DICOMweb", url=url, user="reader", has_secret=True)
    keep_secret(web, "sesame")
    for server in (web, orthanc.server(tls=True)):
        Pacs(replace(server, authority_file=file("server.crt")), station).echo()
        for authority in ("", file("stranger.crt")):
            with pytest.raises(MammoscopeError, match="not trusted"):
                Pacs(replace(server, authority_file=authority), station).echo()
    with pytest.raises(MammoscopeError, match="401"):
        Pacs(replace(web, authority_file=file("server.crt")), station, "wrong").echo()
    with pytest.raises(MammoscopeError, match="keyring has no password"):
        Pacs(replace(web, url=f"{web.url}/other"), station).echo()
    orthanc.kill()


def test_the_command_line(orthanc, exams, home, capsys):
    address = f"ORTHANC@{HOST}:{orthanc.port}"
    assert main(["pacs", "echo", address]) == 0
    assert main(["pacs", "echo", address.replace("ORTHANC", "OTHER")]) == 1
    assert main(["pacs", "echo", "unheard of"]) == 2
    assert main(["pacs", "send", address, str(exams[0].parents[1])]) == 0
    assert "of Doe, Jane to ORTHANC" in capsys.readouterr().err
    assert (
        main(["pacs", "find", f"{orthanc.url}/dicom-web", "--since", "2023-01-01", "--json"]) == 0
    )
    assert [s["study_uid"] for s in json.loads(capsys.readouterr().out)["studies"]] == ["1.2.24"]
    assert main(["pacs", "get", address, "1.2.24", "--move", f"--port={orthanc.station.port}"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 2
    assert digests([home / "received"]) == digests(exams)

    save_settings(home, Settings(servers=(replace(orthanc.server(), ae_title="MISTYPED"),)))
    orthanc.empty()
    assert main(["pacs", "send", "Archive", str(exams[0])]) == 1
    save_settings(home, Settings(servers=(orthanc.server(),)))
    assert (main(["pacs", "retry"]), len(orthanc.series("1.2.24"))) == (0, 1)
