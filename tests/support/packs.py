"""A small pack in the shape of the triple CNN, from hand-made filters for blobs and specks."""

import hashlib

import cv2
import numpy as np
import onnx.parser
from onnx import numpy_helper

from cad_core.inference.manifest import Look, Manifest, ScoreClass, Tiling
from cad_core.inference.pack import GRAPH_FILE, Pack
from tests.support.images import phantom, write_dicom

BRANCHES = ("scratch CNN", "InceptionResNetV2", "Xception")
SPECKS_AT = (400, 1080)
"""In the stored pixels of `write_calcified`."""
_LEVELS = ((0.55, 1.6), (0.7, 1.9), (0.65, 9))
"""Each branch's threshold for blobs and for specks. The last is blind to specks."""
_GRAPH = """<ir_version: 8, opset_import: ["": 18]>
filters (float[N, H, W, 1] windows) => (float[N, R, C, 20] scores) {
    x = Transpose<perm = [0, 3, 1, 2]>(windows)
    small = AveragePool<kernel_shape = [4, 4], strides = [4, 4]>(x)
    round = Conv<pads = [16, 16, 16, 16]>(small, blob)
    blobs = AveragePool<kernel_shape = [4, 4], strides = [4, 4]>(round)
    sharp = Conv<pads = [4, 4, 4, 4]>(x, speck)
    specks = MaxPool<kernel_shape = [16, 16], strides = [16, 16]>(sharp)
    features = Concat<axis = 1>(blobs, specks)
    logits = Conv(features, weights, biases)
    cells = Transpose<perm = [0, 2, 3, 1]>(logits)
    voices = Reshape(cells, apart)
    chances = Softmax<axis = -1>(voices)
    scores = Reshape(chances, together)
}"""


def _spot(side, inner, outer):
    near, far = (cv2.getGaussianKernel(side, sigma) for sigma in (inner, outer))
    return (near @ near.T - far @ far.T)[None, None]


def stand_in_graph():
    levels = [np.median(_LEVELS, axis=0), *_LEVELS]
    weights = np.array([(0, 0), (12, 0), (13, 0), (0, 6), (0, 6.5)])
    constants = {
        "blob": _spot(33, 3, 9),
        "speck": 0.45 * _spot(9, 0.8, 3),
        "weights": np.tile(weights, (4, 1))[..., None, None],
        "biases": np.concatenate([-weights @ each for each in levels]),
    }
    constants = {name: value.astype(np.float32) for name, value in constants.items()}
    constants |= {"apart": np.int64([0, 0, 0, 4, 5]), "together": np.int64([0, 0, 0, 20])}
    model = onnx.parser.parse_model(_GRAPH)
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
    return model


def write_pack(folder, name="triple", graph=None, **fields):
    content = (graph or stand_in_graph()).SerializeToString()
    classes = [ScoreClass("normal")] + [
        ScoreClass(f"{grade} {kind}", kind, grade == "malignant")
        for kind in ("mass", "calcification")
        for grade in ("benign", "malignant")
    ]
    defaults = {
        "version": "1",
        "description": "Filters for blobs and specks.",
        "classes": tuple(classes),
        "branches": BRANCHES,
        "looks": (
            Look(("mass",), Tiling(0.3, 1024, 896, 16, 32)),
            Look(("calcification",), Tiling(0.1, 1024, 896, 16, 32), "fine detail"),
        ),
        "sha256": hashlib.sha256(content).hexdigest(),
    }
    folder.mkdir(parents=True)
    (folder / GRAPH_FILE).write_bytes(content)
    Pack(folder, Manifest(name=name, **defaults | fields)).write_manifest()
    return folder


def write_calcified(path, side="L", view="CC", **attributes):
    """A phantom at 0.1 mm a pixel with its mass, and a cluster of specks at `SPECKS_AT`."""
    grey = _calcified()[:, :: -1 if side == "R" else 1]
    return _write(path, grey, ImageLaterality=side, ViewPosition=view, **attributes)


def write_close_up(path, **attributes):
    """The 14 mm around the specks, paler, so that the tissue does not pass for background."""
    x, y = SPECKS_AT
    return _write(path, _calcified()[y - 70 : y + 70, x - 70 : x + 70] // 2 + 100, **attributes)


def _calcified():
    grey = cv2.resize(phantom()[0], None, fx=2, fy=2)
    grain = np.random.default_rng(0).normal(0, 2, grey.shape) * (grey > 20)
    grey = (grey + grain).clip(0, 255).astype(np.uint8)
    for offset in ((0, 0), (14, 9), (-11, 13), (6, -15), (-15, -7)):
        cv2.circle(grey, np.add(SPECKS_AT, offset).tolist(), 2, 220, cv2.FILLED)
    return grey


def _write(path, grey, **attributes):
    defaults = {"ImagerPixelSpacing": [0.1, 0.1], "WindowCenter": 128, "WindowWidth": 256}
    return write_dicom(path, grey, **defaults | attributes)
