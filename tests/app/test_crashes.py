import subprocess
import sys
from pathlib import Path

from app.crashes.log import KEPT, keep

WINDOW = """
import os, sys, threading
from PySide6.QtCore import QTimer
from app import launch, start
from app.forms.notice import Notice

def fail():
    raise ValueError(os.environ["PATIENT"])

def fail_in_thread():
    (thread := threading.Thread(target=fail)).start()
    thread.join()

class Window(launch.MainWindow):
    def showEvent(self, event):
        for each in [{steps}]:
            QTimer.singleShot(0, each)
        QTimer.singleShot(0, lambda: QTimer.singleShot(0, self.finish))

    def finish(self):
        for notice in self.findChildren(Notice):
            print(notice.words.text())
        launch.QApplication.exit(0)
        self.close()

launch.MainWindow = Window
sys.exit(start.main([]))
"""


def python(script):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)


def test_each_error_in_the_window_is_told_once_and_logged_without_its_words(home, monkeypatch):
    monkeypatch.setenv("PATIENT", "Doe^Jane")
    said = python(WINDOW.format(steps="fail, fail, fail_in_thread")).stdout
    logs = list((home / "logs").iterdir())
    assert len(logs) == said.count("unexpected ValueError") == 2
    for log in logs:
        assert (str(log) in said, "in fail" in log.read_text()) == (True, True)
        assert "Jane" not in log.read_text()


def test_a_fatal_crash_is_told_at_the_next_start(home):
    assert python(WINDOW.format(steps="os.abort")).returncode
    assert "closed unexpectedly" in python(WINDOW.format(steps="")).stdout
    (log,) = (home / "logs").iterdir()
    assert "in open_window" in log.read_text()


def test_a_command_that_crashes_names_its_log(home):
    done = python("import app.cli.run, app.start; app.cli.run.run = 0; app.start.main(['models'])")
    (log,) = (home / "logs").iterdir()
    assert (done.returncode, str(log) in done.stderr) == (1, True)


def test_only_the_latest_logs_are_kept(home):
    for number in range(KEPT + 2):
        keep(f"stack {number}")
    logs = sorted((home / "logs").iterdir())
    assert (len(logs), logs[0].read_text().endswith("stack 2\n")) == (KEPT, True)
