"""Random actions on the real window: xvfb-run python -m tests.benchmarks.monkey [ACTIONS [SEED...]]

Any exception, warning, hang or leftover thread is a fault, printed once with what led to it.
"""

import faulthandler
import sys
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from app.theme import apply_theme
from tests.support.monkey import Monkey

actions, *seeds = map(int, sys.argv[1:] or [2000])
faulthandler.enable()
apply_theme(application := QApplication([]))
seen = set()
for seed in seeds or range(5):
    faulthandler.dump_traceback_later(120 + actions / 2, exit=True)
    with tempfile.TemporaryDirectory() as scratch:
        faults = Monkey(Path(scratch), seed).run(actions)
    for fault in faults:
        if (kind := fault.partition("\nafter ")[0]) not in seen:
            seen.add(kind)
            print(fault, end="\n\n")
    print(f"Seed {seed}: {actions:,} actions, {len(faults)} faults", flush=True)
sys.exit(bool(seen))
