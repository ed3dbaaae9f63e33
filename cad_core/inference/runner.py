"""Runs a pack's graph on the GPU when one works, else on the CPU."""

import contextlib
import functools
import os
import threading
from collections import Counter
from typing import Any, Literal

import numpy as np
import onnx.parser

from cad_core.errors import MammoscopeError
from cad_core.inference.float_graph import without_activation_rounding
from cad_core.inference.narrow_graph import with_7_bit_weights
from cad_core.inference.pack import Pack
from cad_core.inference.tiling import BATCH_PIXELS
from cad_core.inference.vetting import vet

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime as ort

DeviceChoice = Literal["auto", "cpu", "gpu"]
CPU = "CPU"
_CUDA = "CUDAExecutionProvider"
_CPU_PROVIDER = "CPUExecutionProvider"
_FATAL_ONLY = 4
_GPU_TURN = threading.Lock()
"""Models may be loaded and run on several threads, but share one GPU and its provider."""
_PROBE = """<ir_version: 8, opset_import: ["": 18]>
probe (uint8[1, 4] a) => (int32[1, 1] sum) <int8[4, 1] b = {127, 127, 127, 127}> {
    sum = MatMulInteger(a, b)
}"""

ort.set_default_logger_severity(_FATAL_ONLY)


class Runner:
    """A `Scorer`. `device` is what runs it now; `notice` says why, if a GPU was passed over."""

    def __init__(self, pack: Pack, choice: DeviceChoice = "auto") -> None:
        self.pack = pack
        self.device, self.notice = CPU, ""
        graph = pack.graph()
        if not pack.is_bundled:
            try:
                vet(graph)
            except MammoscopeError as error:
                raise MammoscopeError(f"{pack.folder} is refused: {error}") from error
        with _GPU_TURN:
            gpus = [] if choice == "cpu" else _gpus()
        if choice == "gpu" and not gpus:
            self.notice = "No GPU was found, so the CPU is used."
        for name, gpu in gpus:
            try:
                side = pack.manifest.looks[0].tiling.side_step_px
                with _GPU_TURN:
                    self._session = _gpu_session(graph, gpu)
                    self._run(np.zeros((1, side, side, 1), np.float32))
            except Exception as error:  # drivers fail in every way
                self._note_failure(name, error)
            else:
                self.device, self.notice = name, ""
                return
        self._use_cpu(graph)

    def __call__(self, windows: np.ndarray) -> np.ndarray:
        device = self.device  # another thread may give the GPU up meanwhile
        try:
            with contextlib.nullcontext() if device == CPU else _GPU_TURN:
                return self._run(windows)
        except Exception as error:
            if device == CPU:
                raise MammoscopeError(f"the model failed: {_brief(error)}") from error
            self._note_failure(device, error)
        self._use_cpu(self.pack.graph())
        return self(windows)

    def prove(self) -> None:
        """Fails unless the graph answers a batch of each look's windows as the manifest says."""
        for look in self.pack.manifest.looks:
            side = look.tiling.side_step_px
            count = 2 if 2 * side**2 <= BATCH_PIXELS else 1
            try:
                self(np.random.default_rng(0).standard_normal((count, side, side, 1), np.float32))
            except MammoscopeError as error:
                raise MammoscopeError(f"{self.pack.folder}: in a trial run, {error}") from error

    def placement(self) -> tuple[Counter[str], Counter[str]]:
        """The operators that the GPU runs, and those that it leaves to the CPU. Empty with none."""
        on_gpu, on_cpu = Counter[str](), Counter[str]()
        if self.device != CPU:
            for part in self._session.get_provider_graph_assignment_info():
                operators = on_cpu if part.ep_name == _CPU_PROVIDER else on_gpu
                operators.update(node.op_type for node in part.get_nodes())
        return on_gpu, on_cpu

    def _run(self, windows: np.ndarray) -> np.ndarray:
        scores = self._session.run(None, {self._session.get_inputs()[0].name: windows})[0]
        manifest, (count, height, width, _) = self.pack.manifest, windows.shape
        cell_px, classes = manifest.looks[0].tiling.cell_px, len(manifest.classes)
        channels = classes * (1 + len(manifest.branches))
        scores = scores.reshape(count, height // cell_px, width // cell_px, channels)
        sums = scores.reshape(-1, classes).sum(-1)
        if scores.min() < 0 or not np.allclose(sums, 1, atol=0.02):
            raise ValueError("its scores are not probabilities")
        return np.asarray(scores)

    def _use_cpu(self, graph: bytes) -> None:
        options = _options()
        if _int8_sums_overflow():
            options.add_session_config_entry("session.x64quantprecision", "1")
            if self.pack.is_bundled:
                graph = with_7_bit_weights(graph)
        try:
            self._session = _session(graph, options, [_CPU_PROVIDER])
        except Exception as error:
            raise MammoscopeError(f"{self.pack.folder}: cannot load it: {_brief(error)}") from error
        self.device = CPU

    def _note_failure(self, name: str, error: Exception) -> None:
        self.notice = f"{name} failed ({_brief(error)}), so the CPU is used."


def _session(graph: bytes, options: Any, providers: list[str] | None) -> Any:
    session = ort.InferenceSession(graph, options, providers, enable_fallback=False)
    session._model_bytes = None  # only a fallback needs them, and they are as large as the pack
    return session


def _options() -> Any:
    options = ort.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.enable_mem_pattern = False  # every breast is another shape
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.load_model_format", "ONNX")  # the one that is vetted
    return options


@functools.cache
def _int8_sums_overflow() -> bool:
    """They do on processors without VNNI. The runtime's cure halves the speed of the others."""
    probe = onnx.parser.parse_model(_PROBE).SerializeToString()
    session = _session(probe, _options(), [_CPU_PROVIDER])
    return bool(session.run(None, {"a": np.full((1, 4), 255, np.uint8)})[0].item() != 4 * 255 * 127)


@functools.cache
def _gpus() -> list[tuple[str, Any]]:
    """Names and handles, best first."""
    gpus: list[tuple[str, Any]] = []
    if _CUDA in ort.get_available_providers():
        gpus.append(("GPU (CUDA)", _CUDA))
    try:
        import onnxruntime_ep_webgpu as webgpu

        ort.register_execution_provider_library("webgpu", webgpu.get_library_path())
    except Exception:  # there is no build for this platform, or its library does not load
        return gpus
    for each in ort.get_ep_devices():
        if each.ep_name == webgpu.get_ep_name():
            hardware = each.device
            if hardware.type == ort.OrtHardwareDeviceType.GPU:
                maker = hardware.metadata.get("Description") or hardware.vendor
            else:
                maker = "software adapter"
            gpus.append((f"GPU ({', '.join(filter(None, ('WebGPU', maker)))})", each))
    return gpus


def _gpu_session(graph: bytes, gpu: Any) -> Any:
    options = _options()
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    if gpu != _CUDA:
        options.add_provider_for_devices([gpu], {})
    providers = [_CUDA] if gpu == _CUDA else None
    session = _session(without_activation_rounding(graph), options, providers)
    if session.get_providers()[0] == _CPU_PROVIDER:
        raise RuntimeError("its provider did not start")
    return session


def _brief(error: Exception) -> str:
    """The runtime's messages end with the cause, after paths and C++ signatures."""
    line = str(error).strip().partition("\n")[0].rstrip(".")
    return line.rpartition(". ")[2][-160:] or type(error).__name__
