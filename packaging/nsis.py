"""The Windows setup program."""

import os
from pathlib import Path

from signing import sign
from toolchain import HERE, ON_WINDOWS, run

_SIGN = "MAMMOSCOPE_SIGN"


def package(program: Path, work: Path, version: str, fast: bool) -> list[Path]:
    for each in program.glob("*.exe"):
        sign(each, _SIGN)
    setup = work / f"mammoscope-{version}-setup.exe"
    defined = {
        "PROGRAM": program,
        "SETUP": setup,
        "VERSION": version,
        "COMPRESSOR": "zlib" if fast else "lzma",
        # NSIS for Windows makes only 32-bit setup programs, and 64-bit Wine runs none.
        "TARGET": "x86-unicode" if ON_WINDOWS else "amd64-unicode",
    }
    if os.environ.get(_SIGN):
        defined["SIGN"] = os.environ[_SIGN]
    words = (f"-D{name}={value}" for name, value in defined.items())
    run("makensis", "-V2", "-WX", *words, HERE / "windows" / "setup.nsi")
    sign(setup, _SIGN)
    return [setup]
