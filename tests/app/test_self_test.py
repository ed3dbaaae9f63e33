import imagecodecs

from app.self_test import decoding
from app.self_test.run import report
from cad_core.inference.pack import bundled_packs


def test_from_the_help_menu_it_passes_and_leaves_the_data_alone(reader, home):
    def stored():
        return {file: file.read_bytes() for file in home.rglob("*") if file.is_file()}

    reader.wait()
    before = stored()
    reader.screen.commands["self-test"].trigger()
    dialog = reader.dialog
    reader.until(lambda: not dialog.verdict.text().startswith("Testing"))
    said = dialog.report.toPlainText()
    assert dialog.verdict.text() == "The self-test passed.", said
    assert all(f"ok      Model {pack.title} on the CPU" in said for pack in bundled_packs())
    assert stored() == before


def test_a_decoder_that_gives_wrong_pixels_fails(tmp_path, monkeypatch, capsys):
    decode = imagecodecs.jpegls_decode
    monkeypatch.setattr(imagecodecs, "jpegls_decode", lambda *a, **k: decode(*a, **k) // 2)
    assert report(decoding.checks(tmp_path)) == 1
    failed = [line for line in capsys.readouterr().out.splitlines() if line.startswith("FAILED")]
    assert ["JPEGLS" in line for line in failed] == [True, True]
