"""A pack, package or backup that someone else made reaches nothing outside its own folder."""

import contextlib
import json
import shutil
import sqlite3
import zipfile
from pathlib import Path

import h5py
import pytest

from cad_core.curation.dataset import CATALOGUE, DataSet
from cad_core.curation.seal import write_seal
from cad_core.errors import MammoscopeError
from cad_core.workstation.backup import restore
from cad_core.workstation.outbox import Outbox
from cad_core.workstation.packs import add_pack
from tests.support.datasets import all_pixels, review_of

STORED = Path(__file__).parents[1] / "formats" / "1"
SHAPE = (1, 100, 100)


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(STORED / "package", tmp_path / "package")


def read(package):
    return all_pixels(review_of(DataSet(package)).contents)


def link_out(path):
    path.symlink_to(shutil.move(path, path.parents[1] / "outside"))


def backup_of(path, files, version=1):
    with zipfile.ZipFile(path, "w") as zipped:
        zipped.comment = f"Mammoscope backup {version}, {len(files)} files".encode()
        for name, content in files.items():
            zipped.writestr(name, content)
    return path


def external_link(shard, other):
    shard["patches"] = h5py.ExternalLink(other, "patches")


def external_storage(shard, other):
    shard.create_dataset("patches", SHAPE, "u1", external=other)


def virtual(shard, other):
    layout = h5py.VirtualLayout(SHAPE, "u1")
    layout[:] = h5py.VirtualSource(other, "patches", SHAPE)
    shard.create_virtual_dataset("patches", layout)


@pytest.mark.parametrize("refer", [external_link, external_storage, virtual])
def test_a_shard_cannot_stand_for_another_file(package, refer):
    with h5py.File(package / "shards/1.h5", "r+") as shard:
        del shard["patches"]
        refer(shard, str(STORED / "package/shards/2.h5"))
    write_seal(package)
    with pytest.raises(MammoscopeError, match="more than pixels"):
        read(package)


@pytest.mark.parametrize("name", [CATALOGUE, "shards", "shards/1.h5"])
def test_a_package_s_links_are_not_followed(package, name):
    link_out(package / name)
    with pytest.raises(MammoscopeError, match=r"links|has changed"):
        read(package)


def test_a_package_with_a_shard_missing_does_not_open(package):
    (package / "shards/2.h5").unlink()
    with pytest.raises(MammoscopeError, match=r"2\.h5 is missing"):
        review_of(DataSet(package))


def test_a_catalogue_runs_no_query_of_its_own(package):
    with contextlib.closing(sqlite3.connect(package / CATALOGUE)) as database:
        database.executescript("DROP TABLE patients; CREATE VIEW patients AS SELECT 1")
    with pytest.raises(MammoscopeError, match="not those of a data set"):
        DataSet(package)


def test_a_pack_s_links_are_not_followed(home, tmp_path):
    link_out(shutil.copytree(STORED / "pack", tmp_path / "pack") / "model.onnx")
    with pytest.raises(MammoscopeError, match="is a link"):
        add_pack(home, tmp_path / "pack")


@pytest.mark.parametrize(
    ("name", "version", "message"),
    [("../out", 1, "outside the data folder"), ("a", 2, "newer Mammoscope")],
)
def test_an_unfit_backup_writes_nothing(tmp_path, name, version, message):
    archive = backup_of(tmp_path / "a.zip", {name: ""}, version)
    with pytest.raises(MammoscopeError, match=message):
        restore(tmp_path / "home", archive)
    assert list(tmp_path.iterdir()) == [archive]


def test_a_restored_parcel_cannot_name_another_folder(home, tmp_path):
    label = json.dumps({"id": str(tmp_path), "server": "Archive"})
    restore(home, backup_of(tmp_path / "a.zip", {"outbox/1/parcel.json": label}))
    with pytest.raises(MammoscopeError, match="names another folder"):
        Outbox(home).parcels()


def test_restored_window_settings_hold_no_object_for_qt_to_unpickle(home, tmp_path):
    plain = '[General]\nname=Dr É\nrecent="C:\\\\2020\\\\x"\n'
    objects = 'a=@Variant(1)\nb=\\x40Variant(1)\nc="\\100Variant(1)"\n'
    restore(home, backup_of(tmp_path / "a.zip", {"settings.ini": plain + objects}))
    assert (home / "settings.ini").read_text("utf-8") == plain
