# PyInstaller runs this with the target system's Python; build.py starts it.
import os
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, copy_metadata

HERE = Path(SPECPATH)
TOP = HERE.parent
sys.path[:0] = [str(HERE), str(TOP)]

# Conda's Python keeps OpenSSL, Expat and the like here, and does not load with Debian's older ones.
os.environ["LD_LIBRARY_PATH"] = str(Path(sys.prefix, "lib"))
os.environ["PATH"] = os.pathsep.join([str(Path(sys.prefix, "Library", "bin")), os.environ["PATH"]])

import contents
import notices

analysis = Analysis(
    [str(TOP / "main.py")],
    pathex=[str(TOP)],
    hiddenimports=contents.hidden_imports(),
    excludes=contents.UNUSED_MODULES,
    binaries=[*collect_dynamic_libs("onnxruntime_ep_webgpu"), *contents.cpp_runtime()],
    datas=[
        *contents.resources(),
        *(each for name in contents.WITH_DATA for each in collect_data_files(name)),
        *(each for name in contents.WITH_METADATA for each in copy_metadata(name)),
    ],
)
files = contents.needed([*analysis.binaries, *analysis.datas])
sources = [source for _, source, kind in (*files, *analysis.pure) if kind != "SYMLINK"]
notices.write(Path(DISTPATH, notices.FILE), sources)

archive = PYZ(analysis.pure)
# Windows fixes in the file whether a program has a console, so the window needs one of its own.
consoles = {"mammoscope": True}
options = {"exclude_binaries": True}
if sys.platform == "win32":
    consoles["mammoscope-window"] = False
    options["icon"] = str(HERE / "windows" / "mammoscope.ico")
programs = [
    EXE(archive, analysis.scripts, [("X utf8", None, "OPTION")], name=name, console=console, **options)
    for name, console in consoles.items()
]
COLLECT(*programs, files, name="mammoscope")
