"""Where code signing plugs in: a variable names a command, which is given the file to sign."""

import os
import subprocess
from pathlib import Path


def sign(file: Path, variable: str) -> None:
    if command := os.environ.get(variable):
        subprocess.run(f'{command} "{file.name}"', shell=True, check=True, cwd=file.parent)
