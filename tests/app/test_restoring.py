import subprocess
import sys
from pathlib import Path

from cad_core.workstation.backup import back_up

WINDOW = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel
from app import launch, start

class Window(launch.MainWindow):
    def showEvent(self, event):
        QTimer.singleShot(0, self.ask)

    def ask(self):
        self.reading.run("restore")
        QApplication.activeModalWidget().action.click()

class Restoring(launch.Restoring):
    def showEvent(self, event):
        self.jobs.changed.connect(self.reject)
        self.finished.connect(lambda: print(self.findChild(QLabel).text()))

QFileDialog.getOpenFileName = lambda *_: (sys.argv[1], "")
launch.MainWindow, launch.Restoring = Window, Restoring
sys.exit(start.main([]))
"""


def test_the_window_closes_and_puts_a_backup_in_place(home, tmp_path):
    (home / "note").write_text("then")
    back_up(home, tmp_path / "backup.zip")
    (home / "note").write_text("now")
    command = [sys.executable, "-c", WINDOW, tmp_path / "backup.zip"]
    said = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True, timeout=120)
    (former,) = home.parent.glob(f"{home.name}-before-*")
    assert said.startswith(f"Restored. What was there before is in {former}.")
    assert [(each / "note").read_text() for each in (home, former)] == ["then", "now"]
