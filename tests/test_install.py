"""The wheel, outside the checkout and without TensorFlow."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.images import write_view

TOP = Path(__file__).parents[1]
OPEN_AND_QUIT = """
import importlib.util, sys
from PySide6.QtCore import QTimer
from app import launch, start

class Window(launch.MainWindow):
    def showEvent(self, event):
        self.reading.exam.changed.connect(lambda: QTimer.singleShot(0, self.step))

    def step(self):
        film = self.reading.exam.active
        if film and film.analyses:
            print(next(iter(film.analyses.values())).summary)
            self.close()
        elif film and not self.reading.exam.display.model:
            self.reading.commands["model"].trigger()

assert importlib.util.find_spec("tensorflow") is None
launch.MainWindow = Window
sys.exit(start.main())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX virtual environment")
def test_wheel_runs_the_window_and_analyze(tmp_path):
    def run(*command, check=True):
        return subprocess.run(
            command, cwd=tmp_path, check=check, text=True, capture_output=True, timeout=500
        )

    uv, programs = (sys.executable, "-m", "uv"), tmp_path / "env" / "bin"
    run(*uv, "build", "--wheel", "--out-dir", tmp_path, TOP)
    run(*uv, "venv", "--python", sys.executable, "env")
    (tmp_path / "unused.txt").write_text("pyjpegls")
    run(
        *(*uv, "pip", "install", "--python", "env", "--excludes", "unused.txt"),
        *("--constraints", TOP / "requirements.lock", *tmp_path.glob("*.whl")),
    )
    image = write_view(tmp_path / "a.dcm")
    run(programs / "mammoscope", "analyze", image, "--out", "out")
    assert json.loads((tmp_path / "out" / "results.json").read_text())["images"][0]["findings"]
    assert "marked" in run(programs / "python", "-c", OPEN_AND_QUIT, image).stdout
    refused = run(programs / "mammoscope", "evaluate", ".", check=False)
    assert (refused.returncode, "train extra" in refused.stderr) == (2, True)
