"""Times each feature beside its baseline, and prints the table of docs/speed.md.

Each name is a module here whose `rows(bench)` yields `Row`s. Each has a process to itself.
"""

import argparse
import multiprocessing
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.timing import Bench, Row, print_rows

USUAL = (
    *("models", "decoding", "viewing", "starting", "worklist", "masks", "commands"),
    *("building", "stalls", "memory"),
)
ON_REQUEST = ("tenfold", "gallery", "precision")

parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
parser.add_argument(
    "names",
    nargs="*",
    default=USUAL,
    help=f"by default {', '.join(USUAL)}; also {', '.join(ON_REQUEST)}",
)
parser.add_argument("--quick", action="store_true", help="one run each, and a tenth of every count")
parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
parser.add_argument("--inputs", type=Path, help="a folder to keep the inputs in between runs")
options = parser.parse_args()
if unknown := set(options.names) - {*USUAL, *ON_REQUEST}:
    parser.error(f"there are no rows named {', '.join(unknown)}")

print(Row("Work", "Mammoscope", "Baseline", "Ratio", "Target"), Row(*["---"] * 5), sep="\n")
failed = False
with tempfile.TemporaryDirectory() as scratch:
    (inputs := options.inputs or Path(scratch)).mkdir(exist_ok=True)
    bench = Bench(Path(scratch), inputs.resolve(), options.quick, options.cpu)
    for name in options.names:
        sys.stdout.flush()
        process = multiprocessing.get_context("spawn").Process(
            None, print_rows, name, (name, bench)
        )
        process.start()
        process.join()
        failed |= process.exitcode != 0
sys.exit(failed)
