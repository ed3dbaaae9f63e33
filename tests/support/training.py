"""Settings that train in seconds."""

from msgspec.structs import replace

from cad_core.learning.catalogue import Shape, defaults

TINY = replace(
    defaults("scratch-cnn"),
    shapes={"scratch-cnn": Shape((16,), (0, 0, 0, 0), (8,) * 6, (4, 3, 4))},
    size_px=84,
    batch=16,
    steps=150,
    learning_rate=0.01,
    precision="float32",
)
