"""The build's own refusals. `.ci/run` makes a real package and runs its self-test."""

import hashlib
import importlib
from pathlib import Path

import pytest


@pytest.fixture
def build(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "packaging")
    return importlib.import_module("build")


def test_an_installer_is_published_with_a_signed_checksum(build, tmp_path, monkeypatch):
    monkeypatch.setenv("MAMMOSCOPE_SIGN_CHECKSUMS", "cat >signed")
    (installer := tmp_path / "a.deb").write_bytes(b"abc")
    build.publish([installer], tmp_path / "dist" / "SUMS")
    assert (
        tmp_path / "dist/signed"
    ).read_text() == f"{hashlib.sha256(b'abc').hexdigest()}  a.deb\n"


def test_one_over_the_limit_is_not(build, tmp_path):
    with (installer := tmp_path / "a.deb").open("wb") as file:
        file.truncate(420_000_001)
    with pytest.raises(SystemExit, match="over the limit"):
        build.publish([installer], tmp_path / "dist" / "SUMS")
    assert not (tmp_path / "dist").exists()


@pytest.mark.parametrize(
    ("licence", "file"),
    [
        ("GPL-3.0-only", "a.so"),
        ("AGPL-3.0", "a.so"),
        ("License :: OSI Approved :: GNU General Public License v3", "a.so"),
        ("MIT", "libreadline.so.8"),
        ("LGPL-3.0-only OR GPL-3.0-only", "Qt6VirtualKeyboard.dll"),
    ],
)
def test_gpl_code_is_refused(build, licence, file):
    notices = build.notices
    notices.refuse_gpl([notices.Owner("Qt", "LGPL-3.0 OR GPL-3.0", ())], [Path("Qt6Core.dll")])
    with pytest.raises(SystemExit, match="GPL code"):
        notices.refuse_gpl([notices.Owner("a", licence, ())], [Path(file)])
