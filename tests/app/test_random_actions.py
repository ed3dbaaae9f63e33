"""tests/benchmarks/monkey.py is the long run."""

from app.theme import apply_theme
from tests.support.monkey import Monkey


def test_random_actions_break_nothing(qapp, tmp_path):
    apply_theme(qapp)
    assert Monkey(tmp_path, seed=0).run(120) == []
