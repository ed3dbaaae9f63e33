import contextlib
import gc
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from app.reading.models.sidecar_runner import SidecarRunner
from app.sidecar import ARGUMENTS, Sidecar, Unexpected
from cad_core.errors import MammoscopeError
from cad_core.inference.pack import Pack
from cad_core.inference.runner import Runner
from tests.support.packs import write_pack


def test_errors_come_back_and_the_process_lives_on(tmp_path):
    sidecar = Sidecar()
    missing, own = tmp_path / "Doe^Jane", sidecar.run(os.getpid)
    with pytest.raises(MammoscopeError, match="not a model pack"):
        sidecar.run(Pack.read, tmp_path)
    with pytest.raises(Unexpected) as caught:
        sidecar.run(Path.read_text, missing)
    kind, words, stack = Unexpected.of(caught.value).args
    assert (kind, "Doe" in words, "Doe" in stack) == ("FileNotFoundError", True, False)
    assert "read_text" in stack
    sidecar.run(os.write, 1, b"chatter")
    assert sidecar.run(os.getpid) == own != os.getpid()


def test_a_process_that_dies_is_replaced_and_none_is_left():
    sidecar = Sidecar()
    with pytest.raises(MammoscopeError, match="stopped unexpectedly"):
        sidecar.run(os._exit, 1)
    second = sidecar.run(os.getpid)
    del sidecar
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)


def test_an_error_does_not_keep_the_process_alive():
    sidecar = Sidecar()
    own = sidecar.run(os.getpid)
    gc.disable()
    try:
        with contextlib.suppress(Unexpected):
            sidecar.run(int, "one")
        del sidecar
        with pytest.raises(ProcessLookupError):
            os.kill(own, 0)
    finally:
        gc.enable()


def test_an_answer_that_cannot_be_read_is_not_taken_for_the_next(monkeypatch):
    def short_of_memory(_):
        raise MemoryError

    sidecar = Sidecar()
    with monkeypatch.context() as patch, contextlib.suppress(MemoryError, MammoscopeError):
        patch.setattr(pickle, "load", short_of_memory)
        sidecar.run(str, "first")
    assert sidecar.run(str, "second") == "second"


def test_no_code_is_taken_from_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each])
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    assert Sidecar().run(Path.cwd) == tmp_path


def test_the_installed_program_serves_until_the_window_has_gone():
    main = Path(__file__).parents[2] / "main.py"
    request = pickle.dumps(pickle.dumps((max, (1, 2))))
    done = subprocess.run([sys.executable, main, *ARGUMENTS], input=request, capture_output=True)
    assert (pickle.loads(done.stdout), done.stderr, done.returncode) == ((2, None), b"", 0)


def test_a_pack_scores_there_as_it_does_here(tmp_path):
    pack = Pack.read(write_pack(tmp_path / "a"))
    side = pack.manifest.looks[0].tiling.window_px
    windows = np.random.default_rng(0).standard_normal((2, side, side, 1), np.float32)
    there, here = SidecarRunner(pack), Runner(pack)
    assert np.array_equal(there(windows), here(windows))
    assert there.device == here.device


def test_a_model_whose_process_dies_carries_on_with_the_cpu(tmp_path):
    runner = SidecarRunner(Pack.read(write_pack(tmp_path / "pack")))
    windows = np.zeros((1, 64, 64, 1), np.float32)
    before = runner(windows)
    runner._sidecar._process.kill()
    assert np.array_equal(runner(windows), before)
    assert (runner.device, "stopped unexpectedly" in runner.notice) == ("CPU", True)
