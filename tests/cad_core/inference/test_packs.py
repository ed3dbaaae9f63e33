import copy
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

from cad_core.errors import MammoscopeError
from cad_core.imaging.samples import sample_exams
from cad_core.inference import runner as runner_module
from cad_core.inference.pack import bundled_packs, find_pack
from cad_core.inference.runner import Runner

TILING = {"mm_per_px": 1, "window_px": 8, "stride_px": 8, "cell_px": 8}
WINDOW = np.zeros((1, 64, 64, 1), np.float32)


def looks(**tiling):
    return {"looks": [{"kinds": ["mass"], "tiling": tiling}]}


def test_the_bundled_hybrid_is_small_and_trained():
    pack = find_pack("hybrid")
    assert sum(path.stat().st_size for path in pack.folder.iterdir()) < 50e6
    assert pack.manifest.results["validation"]["found_at_1"] > 0.74


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "newer Mammoscope"),
        (looks(mm_per_px=0.04, window_px=64, stride_px=1, cell_px=64), "grid of scores finer"),
        (looks(mm_per_px=0.04, window_px=4096, stride_px=16, cell_px=16), "1,000 megapixels"),
        (looks(mm_per_px=0.4, window_px=4096, stride_px=4096, cell_px=1), "25,000,000 scores"),
        ({"branches": list("abcdefghi")}, "8 branches"),
        ({"branches": ["a", "a"]}, "a name of its own"),
        ({"sha256": "0"}, "damaged"),
        ({"calibration": {"mass": {"operating_point": 7}}}, "operating_point"),
        ({"looks": [{"kinds": ["mass"], "tiling": TILING | {"stride_px": 9}}]}, "do not fit"),
        ({"looks": [{"kinds": ["calcification"], "tiling": TILING}]}, "needs one look"),
    ],
)
def test_a_bad_pack_is_refused(tmp_path, change, message):
    manifest = shutil.copytree(find_pack().folder, tmp_path / "pack") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(MammoscopeError, match=message):
        Runner(find_pack(str(manifest.parent)), "cpu")


@pytest.mark.parametrize("good_runs", [0, 1])
def test_a_failing_gpu_hands_over_to_the_cpu_and_says_so(monkeypatch, runner, good_runs):
    class Failing:
        left = good_runs
        get_inputs = runner._session.get_inputs

        def run(self, *arguments):
            self.left -= 1
            if self.left < 0:
                raise RuntimeError("device lost")
            return runner._session.run(*arguments)

    monkeypatch.setattr(runner_module, "_gpus", lambda: [("GPU (mock)", None)])
    monkeypatch.setattr(runner_module, "_gpu_session", lambda *_: Failing())
    failing = Runner(find_pack())
    assert failing.device == ("GPU (mock)" if good_runs else "CPU")
    assert np.array_equal(failing(WINDOW), runner(WINDOW))
    assert (failing.device, failing.notice) == (
        "CPU",
        "GPU (mock) failed (device lost), so the CPU is used.",
    )


def test_a_run_that_fails_after_another_gave_the_gpu_up_is_repeated(runner):
    class Lost:
        get_inputs = runner._session.get_inputs

        def run(self, *_):
            shared.device = "CPU"
            raise RuntimeError("device lost")

    shared = copy.copy(runner)
    shared.device, shared._session = "GPU (mock)", Lost()
    assert np.array_equal(shared(WINDOW), runner(WINDOW))


@pytest.fixture
def environment():
    """That of a process which finds a software GPU."""
    if not (driver := os.environ.get("MAMMOSCOPE_TEST_VULKAN_DRIVER")):
        pytest.skip("no software Vulkan driver: see docs/development.md")
    return os.environ | {"VK_DRIVER_FILES": driver, "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1"}


def test_every_bundled_packs_convolutions_run_on_the_gpu(environment):
    command = [sys.executable, "main.py", "models", "--json"]
    done = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE)
    entries = json.loads(done.stdout)["models"]
    assert [each["name"] for each in entries] == [pack.name for pack in bundled_packs()]
    for entry, pack in zip(entries, bundled_packs(), strict=True):
        nodes = onnx.load_model_from_string(pack.graph()).graph.node
        assert "WebGPU" in entry["device"]
        assert entry["on_gpu"]["Conv"] == sum(node.op_type == "Conv" for node in nodes)
        assert [name for name in entry["left_to_cpu"] if re.search("Conv|MatMul|Gemm", name)] == []


def test_webgpu_agrees_with_the_cpu(environment, tmp_path):
    results = {}
    for device in ("cpu", "gpu"):
        # Half the true scale keeps the software adapter's work short.
        arguments = [sample_exams()[1] / "1-130.dcm", "--spacing", "0.025", "--device", device]
        command = [sys.executable, "main.py", "analyze", *arguments, "--out", tmp_path / device]
        subprocess.run(command, env=environment, check=True)
        results[device] = json.loads((tmp_path / device / "results.json").read_text())
    assert results["cpu"]["device"] == "CPU"
    assert "WebGPU" in results["gpu"]["device"]
    cpu, gpu = (result["images"][0]["findings"][0] for result in results.values())
    assert (gpu["x"], gpu["y"]) == pytest.approx((cpu["x"], cpu["y"]), abs=45)
    assert (gpu["score"], gpu["malignancy"]) == pytest.approx(
        (cpu["score"], cpu["malignancy"]), abs=0.04
    )
