import getpass
import json

import pytest
from msgspec.structs import replace

from app.start import main
from cad_core.errors import MammoscopeError
from cad_core.pacs.security import authority_file
from cad_core.workstation import policy
from cad_core.workstation.settings import Server, Settings, Station, load_settings, save_settings

LOCKED_PACS = """
[locked]
station.ae_title = "ROOM_1"
[[locked.servers]]
name = "Archive"
host = "127.0.0.1"
"""


def test_a_preset_holds_until_the_user_changes_that_very_setting(home):
    policy.FILE.write_text("[preset]\nstation = {ae_title = 'OLD', port = 1}")
    settings = load_settings(home)
    save_settings(home, replace(settings, station=replace(settings.station, port=11112)))
    policy.FILE.write_text("[preset]\nstation = {ae_title = 'NEW', port = 2}")
    assert load_settings(home).station == Station("NEW", port=11112)


def test_a_lock_overrules_the_user_and_loses_nothing_of_theirs(home):
    save_settings(home, own := Settings(servers=(Server("Mine"),), station=Station("MINE")))
    policy.FILE.write_text(LOCKED_PACS)
    save_settings(home, replace(load_settings(home), signer="Dr A", station=Station("OTHER")))
    settings = load_settings(home)
    assert (settings.servers[0].name, settings.station.ae_title) == ("Archive", "ROOM_1")
    policy.FILE.unlink()
    assert load_settings(home) == replace(own, signer="Dr A")


@pytest.mark.parametrize(
    "arguments",
    [["Archive", "--ae-title", "X"], ["Archive", "--authority", "a.pem"], ["A@127.0.0.1:1"]],
)
def test_options_do_not_get_round_a_lock(arguments, capsys):
    policy.FILE.write_text(LOCKED_PACS)
    assert main(["pacs", "echo", *arguments]) == 2
    assert "administrator has locked" in capsys.readouterr().err


def test_a_locked_server_is_still_used(orthanc):
    server = orthanc.server()
    policy.FILE.write_text(
        f"{LOCKED_PACS}port = {server.port}\nae_title = '{server.ae_title}'\n"
        "[[locked.servers]]\nname = 'Second'"
    )
    assert main(["pacs", "echo", "Archive"]) == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_data_folder_as_windows_saves_the_file(encoding, tmp_path, home, capsys):
    folder = json.dumps(str(tmp_path / "Данные {user}"), ensure_ascii=False)
    for table, expected in (("preset", home), ("locked", tmp_path / f"Данные {getpass.getuser()}")):
        policy.FILE.write_bytes(f"[{table}]\r\ndata_folder = {folder}\r\n".encode(encoding))
        assert (main(["data", "where"]), capsys.readouterr().out) == (0, f"{expected}\n")


@pytest.mark.parametrize(("table", "expected"), [("preset", "own.pem"), ("locked", "/it.pem")])
def test_trusted_certificates(table, expected):
    policy.FILE.write_text(f"[{table}]\ntrusted_certificates = '/it.pem'")
    assert authority_file(Server("A")) == "/it.pem"
    assert authority_file(Server("A", authority_file="own.pem")) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[lock]", "lock"),
        ("[locked]\ndatafolder = '/a'", "datafolder"),
        ("[locked]\ndata_folder = 'a'", "full path"),
        ("[locked]\nstation.title = 'A'", "station.title"),
        ("[locked]\nstation = 1", "station"),
        ("[preset]\nstation.port = 0", "port"),
        ("[[locked.servers]]\nname = 'A'\ntsl = true", "tsl"),
        ('[locked]\ndata_folder = "C:\\data"', "line 2"),
        ("# é", "UTF-8"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(text, cause, home):
    policy.FILE.write_text(text, encoding="cp1252")
    with pytest.raises(MammoscopeError, match=rf"\.toml cannot be used: .*{cause}"):
        load_settings(home)


def test_the_settings_dialog_offers_only_what_is_not_locked(reader):
    policy.FILE.write_text(LOCKED_PACS)
    reader.restart()
    reader.press("Ctrl+,")
    station, servers = reader.dialog.station.fields, reader.dialog.servers
    fields = station["port"], station["ae_title"], servers.add, servers.form.fields["host"]
    assert [each.isEnabled() for each in fields] == [True, False, False, False]
    assert servers.test.isEnabled()
