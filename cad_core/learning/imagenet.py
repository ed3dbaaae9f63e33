"""ImageNet weights from Hugging Face or a folder, loaded into the Keras layers."""

from pathlib import Path

import keras
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from cad_core.errors import MammoscopeError
from cad_core.learning.layers import EncoderBlock, FoldedConv

RESNET50 = "timm/resnet50.tv_in1k"
VIT_B16 = "google/vit-base-patch16-224"
_FILE = "model.safetensors"

Weights = dict[str, np.ndarray]


def download(repository: str, folder: str | None = None) -> Weights:
    """From Hugging Face, or from a folder that holds NAME.safetensors or NAME/model.safetensors."""
    name = repository.partition("/")[2]
    try:
        if folder is None:
            return load_file(hf_hub_download(repository, _FILE))
        single = Path(folder, f"{name}.safetensors")
        return load_file(single if single.exists() else Path(folder, name, _FILE))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise MammoscopeError(
            f"cannot get the ImageNet weights {repository} ({cause}). Give a folder that holds"
            f" {name}.safetensors with --weights, or do without them with --from-scratch."
        ) from error


def load_resnet(model: keras.Model, weights: Weights) -> None:
    for layer in model.layers:
        if not isinstance(layer, FoldedConv):
            continue
        kernel = weights[f"{layer.name}.weight"].transpose(2, 3, 1, 0)
        if layer.kernel.shape[2] == 1:
            kernel = kernel.sum(2, keepdims=True)  # as if the grey were fed to all three colours
        norm = layer.name.replace("conv", "bn").replace("downsample.0", "downsample.1")
        scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        layer.kernel.assign(kernel)
        layer.scale.assign(scale)
        layer.bias.assign(weights[f"{norm}.bias"] - scale * weights[f"{norm}.running_mean"])


def load_encoder(model: keras.Model, weights: Weights) -> None:
    blocks = (layer for layer in model.layers if isinstance(layer, EncoderBlock))
    for index, block in enumerate(blocks):
        parts = {
            "layernorm_before": block.norm_before,
            "attention.attention.query": block.query,
            "attention.attention.key": block.key,
            "attention.attention.value": block.value,
            "attention.output.dense": block.merge,
            "layernorm_after": block.norm_after,
            "intermediate.dense": block.expand,
            "output.dense": block.contract,
        }
        for name, part in parts.items():
            prefix = f"vit.encoder.layer.{index}.{name}"
            part.set_weights([weights[f"{prefix}.weight"].T, weights[f"{prefix}.bias"]])
