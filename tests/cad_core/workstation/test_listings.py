import os

import pytest

from cad_core.imaging import files
from cad_core.imaging.studies import group_studies
from cad_core.workstation import listings
from cad_core.workstation.listings import forget_listings, scan_remembering
from cad_core.workstation.retention import remove_patient
from tests.support.images import write_exam, write_view


@pytest.fixture
def read(monkeypatch):
    """The names of the files whose headers are read."""
    names, real = [], files.read_header
    monkeypatch.setattr(listings, "LEAST_IMAGES", 3)
    monkeypatch.setattr(files, "read_header", lambda path: names.append(path.name) or real(path))
    return names


def stored(home):
    return b"".join(each.read_bytes() for each in home.rglob("*") if each.is_file())


def test_only_what_has_changed_is_read_again(tmp_path, home, read):
    paths = write_exam(tmp_path, PatientName="Doe^Jane", StudyDate="20240102")
    first = scan_remembering(home, [tmp_path]).headers
    read.clear()
    assert (scan_remembering(home, [tmp_path]).headers, read) == (first, [])
    was = paths[0].stat()
    paths[0].write_bytes(paths[0].read_bytes().replace(b"Doe^Jane", b"Roe^Jane"))
    os.utime(paths[0], ns=(was.st_atime_ns, was.st_mtime_ns))
    paths[1].unlink()
    write_view(tmp_path / "new.dcm")
    again = scan_remembering(home, [tmp_path]).headers
    assert read == ["0.dcm", "new.dcm"]
    assert [each.patient.name[:3] for each in again] == ["Roe", "Doe", "Doe", ""]


def test_a_damaged_listing_is_as_good_as_none(tmp_path, home, read):
    write_exam(tmp_path)
    first = scan_remembering(home, [tmp_path]).headers
    (file,) = (home / "cache").iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert scan_remembering(home, [tmp_path]).headers == first


def test_names_are_kept_only_of_large_outside_folders_and_can_be_erased(tmp_path, home, read):
    write_view(tmp_path / "few" / "a", PatientName="Few")
    paths = write_exam(home / "received", PatientName="Received")
    write_exam(tmp_path / "many", PatientName="Many")
    for folder in (tmp_path / "few", home / "received", tmp_path / "many"):
        scan_remembering(home, [folder])
    for path in paths:
        path.unlink()
    assert [name for name in (b"Few", b"Received", b"Many") if name in stored(home)] == [b"Many"]
    forget_listings(home)
    assert b"Many" not in stored(home)


def test_removing_a_patient_erases_the_listings(tmp_path, home, read):
    write_exam(tmp_path, PatientName="Many")
    remove_patient(home, group_studies(scan_remembering(home, [tmp_path]).headers))
    assert b"Many" not in stored(home)
