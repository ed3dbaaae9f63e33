"""From the PACS to the PACS, by keyboard and mouse."""

import contextlib
import signal
import threading

import keyring
import pytest
from keyring.errors import KeyringLocked
from PySide6.QtCore import QPoint, QTimer

from cad_core.errors import Cancelled
from cad_core.pacs.client import Pacs
from cad_core.pacs.query import Query
from cad_core.workstation.outbox import Parcel
from cad_core.workstation.settings import Server, Station
from tests.support.images import write_exam, write_view
from tests.support.orthanc import HOST, free_ports
from tests.support.reports import report_on, write_with_prior


def retrieve(reader, family_name):
    reader.press("Q")
    reader.activate(reader.dialog)
    reader.type(f"{family_name}\n")
    reader.answer()


def sign(reader):
    reader.exam.draft.edit(lambda _: report_on(reader.exam.active.header))


def test_pull_read_report_send_and_move_on(reader, orthanc, tmp_path):
    following = {"PatientID": "B2", "PatientName": "Roe^Ann", "StudyInstanceUID": "1.5"}
    orthanc.put([*write_with_prior(tmp_path), write_view(tmp_path / "b", **following)])
    exam, screen = reader.exam, reader.screen
    screen.preferences.change(servers=(orthanc.server(),))
    retrieve(reader, "Doe")
    retrieve(reader, "Roe")
    reader.press("PgUp")
    screen.preferences.change(works_ahead=True)
    assert (str(exam.study.date), str(exam.prior.date)) == ("2024-03-01", "2022-03-01")

    reader.press("Space", "H", "N", "Y")
    (accepted,) = exam.draft.report.lesions
    other_view = accepted.side + ({"CC", "MLO"} - {accepted.marks[0].view}).pop()
    reader.press("H", "1", "K")
    viewport = reader.viewport(other_view)
    reader.drag(viewport, reader.point(viewport, 250, 300), reader.point(viewport, 330, 380))
    reader.press("J")
    assert [len(lesion.marks) for lesion in exam.draft.report.lesions] == [2]
    while not exam.display.report:
        reader.press("Space")
    assert all(exam.films[image.path].coverage.share == 1 for image in exam.mammograms)
    assert exam.draft.status(exam.study) == "Read"
    assert exam.draft.report.breasts == {}

    reader.press("Shift+B")
    reader.type("\ti\ts\t\t\t\t\t\t\tb\tb\t")
    reader.type("5\t2" if accepted.side == "R" else "2\t5")
    reader.type("\tBiopsy")
    reader.click(screen.report.indication)
    reader.type("Screening")
    reader.press("Ctrl+Return")
    reader.activate(reader.dialog)
    assert reader.dialog.warnings == []
    reader.type("Dr A")
    reader.answer()
    assert exam.draft.report.signature.signer == "Dr A"
    text = screen.report.text.text()
    for each in (
        *("Screening", "2022-03-01", "shape irregular, margin spiculated", "o'clock (estimated)"),
        *("third", "mm from the nipple", "accepted by the reader", "drawn by the reader"),
        *("Overall: BI-RADS 5", "Biopsy", "Dr A"),
    ):
        assert each in text
    assert len(orthanc.series("1.2.24")) == 4

    assert screen.report.title.text() == "Report, signed, not sent yet"
    reader.press("Ctrl+S")
    assert "Doe, Jane" in reader.words(reader.dialog)
    assert f"{HOST}:{orthanc.port}" in reader.dialog.server.currentText()
    reader.answer()
    assert [each for each in orthanc.series("1.2.24") if each[0] != "MG"] == [
        ("DOC", "PDF: reader"),
        ("PR", f"Marks {accepted.side}: reader"),
        ("SR", "Findings: reader"),
    ]
    assert screen.report.title.text() == "Report, signed and sent"
    reader.press("Space", wait=False)
    assert (exam.study.patient.id, exam.active is not None, exam.decoding.busy) == (
        "B2",
        True,
        False,
    )


def test_a_hung_server_leaves_the_window_alive(reader, orthanc):
    reader.screen.preferences.change(servers=(orthanc.server(timeout_s=2),))
    reader.press("Q")
    ticks, clock = [], QTimer(interval=20)
    clock.timeout.connect(lambda: ticks.append(reader.screen.link.asking.busy))
    clock.start()
    orthanc.process.send_signal(signal.SIGSTOP)
    try:
        reader.dialog.search()
        reader.wait()
    finally:
        orthanc.process.send_signal(signal.SIGCONT)
        clock.stop()
    assert "no answer" in reader.dialog.problem.text()
    assert sum(ticks) > 10


def test_a_failed_send_goes_out_after_a_restart(reader, orthanc, tmp_path):
    reader.open(write_view(tmp_path / "a"))
    reader.screen.preferences.change(servers=(orthanc.server("DICOMweb"),))
    reader.press("Ctrl+S")
    reader.answer()
    assert reader.dialog.problem.text() == "Nothing is ticked."
    reader.dialog.reject()
    reader.activate(reader.window)
    sign(reader)
    orthanc.kill()
    reader.press("Ctrl+S")
    reader.click(reader.dialog.model, QPoint(6, reader.dialog.model.height() // 2))
    reader.answer()
    assert reader.screen.problems.text.toPlainText().startswith("Not sent yet. Archive: ")
    assert reader.screen.hint.startswith("1 not sent")
    orthanc.start()
    reader.restart()
    reader.wait()
    assert [modality for modality, _ in orthanc.series("1.2.3")] == [
        *("DOC", "DOC", "OT", "PR", "PR", "SR", "SR")
    ]
    assert reader.screen.link.outbox.parcels() == []


def test_the_outbox_says_why_a_parcel_waits_and_can_discard_it(reader, tmp_path):
    reader.open(write_view(tmp_path / "a", PatientName="Roe^Ann"))
    link = reader.screen.link
    link.send(Parcel("", "Gone", patient_ids=(reader.exam.study.patient_id,)), lambda _: [b""])
    reader.wait()
    reader.screen.run("outbox")
    table = reader.dialog.table
    reader.answer()
    assert table.topLevelItem(0).text(1) == "Roe, Ann"
    assert "no server named 'Gone'" in table.topLevelItem(0).text(3)
    table.setCurrentItem(table.topLevelItem(0))
    reader.click(reader.dialog.discard)
    assert (table.topLevelItemCount(), link.outbox.parcels(), link.problems) == (0, [], {})


def test_settings_test_the_connection_and_keep_the_password_in_the_keyring(
    reader, orthanc, secrets, home
):
    reader.press("Q")
    page = reader.dialog.servers
    reader.activate(reader.dialog)
    page.form.fields["protocol"].show_value("DICOMweb")
    page.form.fields["url"].setText(f"{orthanc.url}/nowhere")
    page.form.fields["user"].setText("reader")
    page.secret.setText("sesame")
    reader.click(page.test)
    assert "404" in page.verdict.text()
    page.form.fields["url"].setText(f"{orthanc.url}/dicom-web")
    reader.click(page.test)
    assert (page.verdict.text(), secrets) == ("PACS answers.", {})
    reader.answer()
    assert reader.dialog.windowTitle() == "Search a PACS"
    assert list(secrets.values()) == ["sesame"]
    assert not any(b"sesame" in path.read_bytes() for path in home.iterdir() if path.is_file())


@pytest.mark.parametrize("is_whole", [True, False])
def test_pushed_studies_join_the_worklist(reader, tmp_path, is_whole):
    (port,) = free_ports()
    reader.screen.preferences.change(station=Station(listens=True, port=port, callers=("UNIT",)))
    reader.wait()
    unit = Pacs(Server("Reader", "DICOM", HOST, port, "MAMMOSCOPE"), Station("UNIT"))

    def break_off(done, _):
        if done == 2 and not is_whole:
            raise Cancelled

    with contextlib.suppress(Cancelled):
        unit.send(write_exam(tmp_path), break_off)
    expected = "Unread" if is_whole else "Unread, partial"
    table = reader.screen.worklist.table

    def is_listed():
        reader.screen.watcher.poll()
        return table.topLevelItemCount() and table.topLevelItem(0).text(1).endswith(expected)

    reader.until(is_listed)
    assert reader.exam.study is None
    reader.press("PgDown", "Ctrl+Return")
    assert ("The study is partial" in reader.words(reader.dialog)) != is_whole


def test_a_locked_keyring_leaves_the_window_alive(reader, secrets, monkeypatch):
    unlocked = threading.Event()

    def set_password(*_):
        assert unlocked.wait(10)
        raise KeyringLocked

    monkeypatch.setattr(keyring, "set_password", set_password)
    reader.press("Q")
    reader.dialog.servers.secret.setText("sesame")
    reader.dialog.action.click()
    unlocked.set()
    reader.wait()
    assert "locked" in reader.dialog.problem.text()
    assert (reader.dialog.action.isEnabled(), reader.screen.preferences.now.servers) == (True, ())


def test_a_retrieved_study_does_not_interrupt_an_addendum(reader, orthanc, tmp_path):
    orthanc.put([write_view(tmp_path / "b", PatientID="B2", StudyInstanceUID="1.5")])
    reader.open(write_view(tmp_path / "a"))
    sign(reader)
    reader.screen.run("addendum")
    reader.dialog.text.setPlainText("Half written")
    (match,) = Pacs(orthanc.server(), Station()).find(Query())
    reader.screen.link.retrieve(orthanc.server(), match, 0, opens=True)
    reader.until(lambda: len(reader.screen.worklist.studies) == 2)
    reader.wait()
    assert (reader.exam.study.patient.id, reader.dialog.text.toPlainText()) == (
        "A17",
        "Half written",
    )
