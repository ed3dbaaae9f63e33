"""Kills a labelling process at random moments, and checks every verdict that it had shown."""

import json
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from cad_core.curation.contents import Contents
from cad_core.curation.dataset import DataSet
from cad_core.curation.labelling import Labelling
from cad_core.curation.log import DecisionLog
from cad_core.curation.review import Review
from cad_core.curation.verdicts import READING, Reason, Verdict, from_value


def _label_for_ever(folder, log_path, run):
    """Prints each verdict's note at the moment that the window would draw it."""
    review = Review(Contents(DataSet(Path(folder))), DecisionLog(Path(log_path)))
    labelling = Labelling(review, "reader")
    labelling.page_size = 8
    for number in range(10**9):
        labelling.go_to(random.randrange(len(labelling.queue)))
        labelling.select_page()
        page = labelling.page()
        labelling.judge(Verdict(Reason.OTHER, f"{run}-{number}-{len(page)}"), page)
        print(labelling.sheet.verdicts[page[0]].note, flush=True)
        time.sleep(random.uniform(0, 0.01))  # SQLite's lock does not queue.


def kill_while_labelling(dataset, log_path, kills):
    """Two processes label at once. Returns the pages shown, lost, and stored only in part."""
    shown = []
    for run in range(0, kills, 2):
        command = [sys.executable, "-m", __spec__.name, dataset.folder, log_path]
        pair = [
            subprocess.Popen([*command, str(run + each)], stdout=subprocess.PIPE, text=True)
            for each in range(2)
        ]
        for process in pair:
            shown.append(process.stdout.readline().strip())
            time.sleep(random.uniform(0, 0.08))
            process.kill()
            shown += process.communicate()[0].split()
        assert [process.returncode for process in pair] == [-9, -9]
    digests = [image.facts.digest for image in dataset.images()]
    history = DecisionLog(log_path).history(digests, READING)
    stored = Counter(from_value(json.loads(each.value)).note for each in history)
    lost = [note for note in shown if note not in stored]
    torn = [note for note, count in stored.items() if count != int(note.rpartition("-")[2])]
    return shown, lost, torn


if __name__ == "__main__":
    _label_for_ever(*sys.argv[1:])
