"""Whether every reader reads or refuses spoiled files: python -m tests.benchmarks.fuzz [CASES]"""

import sys
import tempfile
from pathlib import Path

from tests.support.fuzzing import fuzz
from tests.support.stores import fill

with tempfile.TemporaryDirectory() as scratch:
    has_failed = False
    for name, outcomes, faults in fuzz(
        fill(Path(scratch)), int(sys.argv[1]) if sys.argv[1:] else 1000
    ):
        print(
            f"{name}: {outcomes['read']} read, {outcomes['refused']} refused",
            *faults,
            sep="\n  ",
            flush=True,
        )
        has_failed |= bool(faults)
    sys.exit(has_failed)
