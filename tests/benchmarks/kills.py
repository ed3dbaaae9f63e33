"""Whether a verdict that was shown survives kill -9: python -m tests.benchmarks.kills [KILLS]"""

import os
import sys
import tempfile
from pathlib import Path

from cad_core.curation.log import HOME_VARIABLE
from tests.support.datasets import create, own_log, write_collection
from tests.support.kills import kill_while_labelling

with tempfile.TemporaryDirectory() as scratch:
    os.environ[HOME_VARIABLE] = scratch
    kills = int(sys.argv[1]) if sys.argv[1:] else 200
    dataset = create(Path(scratch, "set"), write_collection(Path(scratch, "source")))
    shown, lost, torn = kill_while_labelling(dataset, own_log().path, kills)
    print(
        f"{kills} kills; pages of verdicts: {len(shown)} shown, {len(lost)} lost, {len(torn)} torn"
    )
    sys.exit(bool(lost or torn))
