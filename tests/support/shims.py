"""Builds the C files beside this one, which tests preload into programs."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def build_shim(name, folder):
    if sys.platform != "linux" or not shutil.which("gcc"):
        pytest.skip("needs Linux and gcc")
    source, library = Path(__file__).with_name(f"{name}.c"), folder / f"{name}.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library
