import os

import pytest

from cad_core.curation.storage import drafts_of, staged

pytestmark = pytest.mark.skipif(os.name != "posix", reason="permissions and folder handles")


def test_a_private_file_is_private_from_the_start_and_others_follow_the_umask(tmp_path):
    (tmp_path / "usual").touch()
    with staged(tmp_path / "a" / "b" / "secret", private=True) as draft:
        modes = [each.stat().st_mode & 0o777 for each in (draft, *draft.parents[:2])]
    with staged(tmp_path / "open") as draft:
        draft.touch()
    assert modes == [0o600, 0o700, 0o700]
    assert (tmp_path / "open").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_folder_is_on_disk_with_its_files_and_its_name(tmp_path, monkeypatch):
    synced, target = set(), tmp_path / "new" / "set"
    monkeypatch.setattr(os, "fsync", lambda handle: synced.add(os.fstat(handle).st_ino))
    with staged(target) as draft:
        draft.mkdir()
        (draft / "file").touch()
    assert synced == {each.stat().st_ino for each in (tmp_path, *tmp_path.rglob("*"))}
    assert len(synced) == 4


def test_a_draft_is_not_taken_for_that_of_a_shorter_name(tmp_path):
    with staged(tmp_path / "model[1].v2") as draft:
        draft.mkdir()
        assert drafts_of(tmp_path / "model[1].v2") == [draft]
        assert drafts_of(tmp_path / "model[1]") == []
