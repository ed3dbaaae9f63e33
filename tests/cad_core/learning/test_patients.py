from cad_core.curation.cases import read_cases
from cad_core.inference.pack import find_pack
from cad_core.learning.patients import Patient, rosters, standing


def named(*ids):
    return [Patient(each) for each in ids]


def test_ids_can_be_checked_only_with_the_workstations_key(monkeypatch, tmp_path):
    seen = rosters(named("007", "A b"), named("9"))
    verdicts = [standing(seen, named(each, "5"))[0] for each in ("7", "a  B", "9", "8")]
    assert verdicts == ["training", "training", "validation", "unseen"]
    nameless = [Patient("stand-in", is_known=False)]
    assert standing(seen, nameless)[0] == "unknown"
    assert standing(rosters(nameless, named("9")), named("8"))[0] == "unknown"
    assert rosters(named("007", "A b"), named("9"))[0].training != seen[0].training
    monkeypatch.setenv("MAMMOSCOPE_HOME", str(tmp_path))
    assert standing(seen, named("007"))[0] == standing((), named("007"))[0] == "unknown"


def test_pseudonyms_are_checked_wherever_their_data_set_or_its_export_is(monkeypatch, tmp_path):
    seen = rosters([Patient("1", "aa", "set")], [Patient("2", "bb", "set")])
    assert standing(seen, [Patient("1", "zz", "another set")])[0] == "training"
    monkeypatch.setenv("MAMMOSCOPE_HOME", str(tmp_path))
    exported = [
        Patient("", "aa", "set"),
        Patient("", "cc", "set"),
        Patient("", "aa", "another set"),
    ]
    assert [standing(seen, [each])[0] for each in exported] == ["training", "unseen", "unknown"]


def test_the_bundled_hybrid_can_be_checked_anywhere(data):
    seen = find_pack("hybrid").manifest.patients
    for split, verdict in (("train", "training"), ("validation", "validation"), ("test", "unseen")):
        cases = read_cases(data / "cbis-ddsm", split)
        assert standing(seen, named(*(case.patient for case in cases)))[0] == verdict
