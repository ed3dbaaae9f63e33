"""Runs the checks in a scratch folder, and reports on standard output."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from app.cli.output import FAILED, OK, printable
from app.crashes.log import heading
from app.self_test import decoding, models, parts, window
from app.self_test.images import write_piece
from app.self_test.outcome import Absent, Check
from cad_core.curation.log import HOME_VARIABLE
from cad_core.workstation import policy


def self_test() -> int:
    print(heading(), parts.versions(), "", sep="\n", flush=True)
    with tempfile.TemporaryDirectory(prefix="mammoscope-", ignore_cleanup_errors=True) as scratch:
        return report(_checks(Path(scratch)))


def report(checks: Iterable[Check]) -> int:
    counts: Counter[str] = Counter()
    for title, work in checks:
        try:
            outcome, remark = "ok", work()
        except Absent as reason:
            outcome, remark = "absent", str(reason)
        except Exception as error:
            outcome, remark = "FAILED", f"{type(error).__name__}: {error}"
        counts[outcome] += 1
        print(printable(f"{outcome:7} {title}{f': {remark}' if remark else ''}"), flush=True)
    print(
        f"\nself-test: {counts['ok']} passed, {counts['FAILED']} failed, {counts['absent']} skipped"
    )
    return FAILED if counts["FAILED"] else OK


def _checks(scratch: Path) -> Iterator[Check]:
    home, piece = scratch / "home", scratch / "sample" / "piece.dcm"
    yield "Machine-wide settings", partial(parts.check_policy, home)
    # From here on, nothing leads to the user's data, a watched folder, a server or the real port.
    os.environ[HOME_VARIABLE], policy.FILE = str(home), scratch / policy.FILE.name
    yield "Program files", parts.check_modules
    yield from decoding.checks(scratch)
    yield "Sample exam", partial(write_piece, piece)
    yield from models.checks(piece)
    yield "PDF and DICOM report", partial(parts.check_report, piece)
    yield "Data set and its export", partial(parts.check_data_set, piece, scratch)
    yield "DICOM transfer within this machine", partial(parts.check_transfer, piece, home)
    yield "Keyring", parts.check_keyring
    yield "Window, off screen", partial(window.check_window, piece, home)
