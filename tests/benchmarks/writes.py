"""Whether every write survives kill -9 and a full disk.

python -m tests.benchmarks.writes [MOST [FOLDER]]

MOST limits the trials of each write. FOLDER is on a small file system, such as a tmpfs of 20 MB,
which is then filled; without it, a limit on the size of files stands in.
"""

import sys
import tempfile
from pathlib import Path

from tests.support.interruptions import interrupt
from tests.support.stores import fill

most, disk = int(sys.argv[1]) if sys.argv[1:] else 1000, next(iter(sys.argv[2:]), None)
with tempfile.TemporaryDirectory(dir=disk) as scratch, tempfile.TemporaryDirectory() as spare:
    has_failed = False
    trials = interrupt(fill(Path(scratch, "work")), Path(spare, "pristine"), most, bool(disk))
    for name, kills, refusals, faults in trials:
        print(f"{name}: killed {kills}, out of room {refusals}", *faults, sep="\n  ", flush=True)
        has_failed |= bool(faults) or not kills
    sys.exit(has_failed)
