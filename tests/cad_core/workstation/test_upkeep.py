import os
import shutil
import time
import zipfile
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from app.start import main
from cad_core.curation import corrections
from cad_core.curation.log import DecisionLog
from cad_core.curation.verdicts import KEPT, READING
from cad_core.imaging.header import Header, Label, Spacing
from cad_core.imaging.mammogram import load
from cad_core.inference.analysis import Analysis, analyze
from cad_core.inference.lineup import Sweep
from cad_core.inference.study_scores import study_scores
from cad_core.patches.mask import find_breast
from cad_core.reporting.report import Report
from cad_core.reporting.store import ReportStore
from cad_core.workstation import cache
from cad_core.workstation.backup import back_up, restore
from cad_core.workstation.disk import write_safely
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.outbox import Outbox, Parcel
from cad_core.workstation.retention import received_studies, trim
from cad_core.workstation.settings import Retention, Settings, load_settings, save_settings
from tests.support.datasets import create, own_log, review_of
from tests.support.images import write_view
from tests.support.reports import report_on, study_of


@pytest.fixture
def receive(home, tmp_path):
    def receive(patient, days_old=0):
        inbox, uid = Inbox(home, Retention()), f"1.{ord(patient)}"
        path = write_view(
            tmp_path / "a", seed=ord(patient), PatientID=patient, StudyInstanceUID=uid
        )
        inbox.store(uid, "1", path.read_bytes())
        age(inbox.study_folder(uid), days_old)
        return study_of(inbox.study_folder(uid))

    return receive


def age(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)


def patients(home):
    return sorted(study.patient.id for study in received_studies(home))


def work_on(home, study):
    """Leaves something of the study in every store, and returns its image's digest."""
    report = report_on(study.images[0], indication=f"Lump felt by {study.patient.id}")
    digest = report.lesions[0].marks[0].digest
    ReportStore(home).update(study, lambda _: report.with_lesion("a", outcome="benign"))
    corrections.set_threshold(DecisionLog(home / "decisions.sqlite"), digest, 40)
    cache.keep(home / "cache" / f"{digest}-0.npz", Analysis(Spacing(1, 1, "")))
    Outbox(home).add(Parcel("", "Archive", study.id, (study.patient_id,)), [digest.encode()])
    return digest


def test_expiry_spares_unsent_work(home, receive):
    _, draft, sent, waiting, on_screen = (receive(each, 40) for each in "ABCDE")
    receive("F", 10)
    store = ReportStore(home)
    store.update(draft, lambda _: Report(comment="Half written"))
    store.update(sent, lambda _: report_on(sent.images[0]))
    store.note_sent(sent.id, 0)
    Outbox(home).add(Parcel("", "Archive", waiting.id), [b""])
    trim(home, Retention(), [on_screen.id])
    assert patients(home) == list("BDEF")
    assert store.report(sent.id).signature


def test_the_caps_let_the_oldest_go_first(home, receive):
    for days, patient in enumerate("ABC", 1):
        receive(patient, days)
        cache.keep(home / "cache" / f"{patient}.npz", Analysis(Spacing(1, 1, "")))
        age(home / "cache" / f"{patient}.npz", 14 * days)
    trim(home, Retention(received_gb=0.0013))
    assert patients(home) == ["A", "B"]
    assert sorted(path.stem for path in (home / "cache").iterdir()) == ["A", "B"]
    trim(home, Retention(cache_gb=1e-9))
    assert list((home / "cache").iterdir()) == []


def test_removing_a_patient_leaves_no_trace_of_them_and_all_of_the_others(home, receive):
    studies = receive("A"), receive("B")
    traces = [
        [work_on(home, each), each.id, each.patient_id, f"felt by {each.patient.id}"]
        for each in studies
    ]
    assert (main(["data", "remove-patient", "A"]), patients(home)) == (0, ["A", "B"])
    assert (main(["data", "remove-patient", "A", "--yes"]), patients(home)) == (0, ["B"])
    kept = b"".join(bytes(path) + path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert [[each.encode() in kept for each in own] for own in traces] == [[False] * 4, [True] * 4]


def test_a_patient_is_removed_from_data_sets_and_a_namesake_is_not(home, receive, tmp_path, capsys):
    def data_set(name, **views):
        for seed, (file, attributes) in enumerate(views.items()):
            write_view(tmp_path / f"{name} in" / file, **{"seed": seed} | attributes)
        return create(tmp_path / name, tmp_path / f"{name} in")

    receive("A")
    ours = data_set(
        "ours",
        same={"PatientID": "Secret", "seed": ord("A")},
        earlier={"PatientID": "A", "StudyInstanceUID": "1.9"},
        other={"PatientID": "B"},
    )
    foreign = data_set("foreign", namesake={"PatientID": "A", "IssuerOfPatientID": "X", "seed": 9})
    shutil.rmtree(data_set("deleted", any={}).folder)
    review = review_of(ours)
    review.decide(READING, "R", dict.fromkeys(range(len(review.contents)), KEPT))
    digests = [image.facts.digest for image in ours.images()]
    assert main(["data", "remove-patient", "A", "--yes"]) == 0
    assert [image.source.patient for image in (*ours.images(), *foreign.images())] == ["b", "a"]
    assert len(list(ours.folder.glob("shards/*"))) == 1
    assert b"secret" not in (ours.folder / "dataset.sqlite").read_bytes()
    assert len({each.image for each in own_log().history(digests, READING)}) == 1
    assert review_of(ours).statuses().all()
    said = capsys.readouterr().err
    for each in (f"from the data set {ours.folder}", "foreign has other images", "deleted"):
        assert each in said


def test_what_a_kill_left_is_not_backed_up_and_expires(home, tmp_path):
    left = home / "cache/.a.partial", home.with_name(f".{home.name}.a.partial")
    for path in (*left, home / "models/.a.partial/model.onnx", home / "training/a.run/state.npz"):
        write_safely(path, b"")
        age(path, 8)
    back_up(home, tmp_path / "a.zip")
    assert zipfile.ZipFile(tmp_path / "a.zip").namelist() == []
    trim(home, Retention())
    assert not any(path.exists() for path in left)


def test_a_backup_restores_everything_and_destroys_nothing(home, receive, tmp_path):
    study, archive = receive("A"), str(tmp_path / "backup.zip")
    digest = work_on(home, study)
    save_settings(home, Settings(signer="Dr A"))
    report = ReportStore(home).report(study.id)
    assert main(["data", "backup", archive]) == 0
    main(["data", "remove-patient", "A", "--yes"])
    receive("B")
    assert main(["data", "restore", archive]) == 0
    assert (patients(home), ReportStore(home).report(study.id)) == (["A"], report)
    assert corrections.chosen_threshold(DecisionLog(home / "decisions.sqlite"), digest) == 40
    assert (load_settings(home).signer, len(Outbox(home).parcels())) == ("Dr A", 1)
    assert patients(next(home.parent.glob(f"{home.name}-before-*"))) == ["B"]
    assert not any(path.stat().st_mode & 0o077 for path in (home, *home.rglob("*")))


def test_a_damaged_backup_changes_nothing(home, receive, tmp_path):
    receive("A")
    main(["data", "backup", str(archive := tmp_path / "backup.zip")])
    content = bytearray(archive.read_bytes())
    content[len(content) // 2] ^= 0xFF
    archive.write_bytes(content)
    assert (main(["data", "restore", str(archive)]), patients(home)) == (1, ["A"])


def test_every_store_is_private(home, receive):
    work_on(home, receive("A"))
    save_settings(home, Settings())
    assert [path for path in home.rglob("*") if path.stat().st_mode & 0o077] == []


def test_the_cache_is_keyed_by_image_mask_scale_and_model(home, runner, tmp_path):
    mammogram = load(study_of(write_view(tmp_path / "a")).images[0])
    mask, model = find_breast(mammogram.grey), runner.pack.manifest
    sweep = Sweep(runner.pack, model.looks[0])
    newer = replace(runner.pack, manifest=msgspec.structs.replace(model, version="next"))
    finer = msgspec.structs.replace(sweep.look, normalisation="fine detail")
    entry, analysis = (
        cache.entry_path(home, mammogram, mask, sweep),
        analyze(mammogram, mask, runner, model),
    )
    cache.keep(entry, analysis)
    recalled = cache.recall(entry)
    assert (recalled.findings, recalled.spacing) == (analysis.findings, analysis.spacing)
    assert np.array_equal(recalled.maps[0].cancer, analysis.maps[0].cancer)
    rescaled = replace(mammogram, header=replace(mammogram.header, spacing=Spacing(0.1, 0.1, "")))
    for other in (
        (replace(mammogram, codes=mammogram.codes[::-1]), mask, sweep),
        (mammogram, mask.with_threshold(110), sweep),
        (rescaled, mask, sweep),
        (mammogram, mask, replace(sweep, pack=newer)),
        (mammogram, mask, replace(sweep, look=finer)),
    ):
        assert cache.entry_path(home, *other) != entry
    entry.write_bytes(entry.read_bytes()[:100])
    assert cache.recall(entry) is None


def test_a_study_with_an_unscored_view_has_no_score(tmp_path):
    right, left_cc, left_mlo = (Header(tmp_path / n, 1, 1, side=n[0]) for n in ("R", "L1", "L2"))
    stack = Header(tmp_path, 1, 1, side="R", labels=frozenset({Label.TOMOSYNTHESIS}))
    scores = study_scores({right: 0.1, stack: None, left_cc: 0.2, left_mlo: 0.6})
    assert (scores.breasts, scores.study) == ({"R": 0.1, "L": 0.6}, 0.6)
    assert study_scores({right: 0.1, left_cc: 0.2, left_mlo: None}).study is None
    assert study_scores({stack: None, left_cc: 0.2}).study is None


def test_a_backup_survives_a_parcel_that_is_sent_meanwhile(home, receive, tmp_path):
    receive("A")
    parcel = Outbox(home).add(Parcel("", "Archive"), [b""])
    back_up(home, tmp_path / "a.zip", lambda *_: Outbox(home).remove(parcel))
    restore(tmp_path / "restored", tmp_path / "a.zip")
    assert patients(tmp_path / "restored") == ["A"]
