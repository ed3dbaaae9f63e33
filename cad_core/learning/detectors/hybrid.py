"""The ResNet50 + ViT hybrid of Al-Tam et al. (2022), scoring every cell of its input."""

from dataclasses import dataclass

import keras
from keras import layers, ops

from cad_core.learning.layers import EncoderBlock, FoldedConv, Tensor, gelu

CELL_PX = 16
TOKEN_PX = 32
LESION_PRIOR_LOGIT = -3.0


@dataclass(frozen=True)
class HybridShape:
    """How much of ResNet50 and ViT-B/16 is used. The defaults fit a 50 MB pack."""

    stage_blocks: tuple[int, ...] = (3, 4, 6)
    stem_filters: int = 64
    encoder_blocks: int = 2
    encoder_width: int = 768
    heads: int = 12
    reach_tokens: float = 4.0
    head_width: int = 256


def resnet(image: Tensor, stage_blocks: tuple[int, ...], stem_filters: int = 64) -> Tensor:
    """ResNet50's stages. Layers carry the names of the torchvision weights."""
    x = ops.relu(FoldedConv(stem_filters, 7, 2, name="conv1")(image))
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
    for stage, blocks in enumerate(stage_blocks):
        filters = stem_filters * 2**stage
        for block in range(blocks):
            name = f"layer{stage + 1}.{block}"
            stride = 2 if stage and not block else 1
            y = ops.relu(FoldedConv(filters, 1, name=f"{name}.conv1")(x))
            y = ops.relu(FoldedConv(filters, 3, stride, name=f"{name}.conv2")(y))
            y = FoldedConv(4 * filters, 1, name=f"{name}.conv3")(y)
            if not block:
                x = FoldedConv(4 * filters, 1, stride, name=f"{name}.downsample.0")(x)
            elif stage >= 2:  # stochastic depth
                y = layers.Dropout(0.1, noise_shape=(None, 1, 1, 1))(y)
            x = ops.relu(x + y)
    return x


def hybrid(shape: HybridShape, outputs: int) -> keras.Model:
    """A grey image with sides divisible by TOKEN_PX in; `outputs` logits for each cell out.

    The first logit is for a lesion, the second for its malignancy; any others are training aids.
    """
    image = keras.Input((None, None, 1))
    features = layers.SpatialDropout2D(0.1)(resnet(image, shape.stage_blocks, shape.stem_filters))
    cells = layers.Conv2D(shape.head_width, 1, name="head_cells")(features)
    if shape.encoder_blocks:
        pooled = layers.AveragePooling2D(TOKEN_PX // CELL_PX)(features)
        tokens = layers.Conv2D(shape.encoder_width, 1, name="head_tokens")(pooled)
        for block in range(shape.encoder_blocks):
            tokens = EncoderBlock(shape.heads, shape.reach_tokens, name=f"encoder.{block}")(tokens)
        tokens = layers.LayerNormalization(epsilon=1e-6, name="head_norm")(tokens)
        context = layers.Conv2D(shape.head_width, 1, name="head_context")(tokens)
        cells += layers.UpSampling2D(TOKEN_PX // CELL_PX, interpolation="bilinear")(context)
    cells = layers.Conv2D(shape.head_width, 3, padding="same", name="head_mix")(ops.relu(cells))
    logits = layers.Conv2D(
        outputs,
        1,
        kernel_initializer=keras.initializers.RandomNormal(stddev=0.01),
        dtype="float32",
        name="head_logits",
    )
    model = keras.Model(image, logits(layers.Dropout(0.2)(gelu(cells))), name="hybrid")
    logits.bias.assign([LESION_PRIOR_LOGIT] + [0.0] * (outputs - 1))
    return model
