"""From the options of `train` and `tune` to settings."""

import os
from argparse import Namespace
from typing import Any

import msgspec

from app.cli.output import WrongCall
from cad_core.learning.catalogue import ARCHITECTURES, PRESETS, Settings, defaults
from cad_core.learning.runs import read_json

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def given_settings(options: Namespace) -> dict[str, Any]:
    names = Settings.__struct_fields__
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def chosen_settings(options: Namespace, architecture: str) -> Settings:
    """`architecture` serves when the options name none."""
    if options.preset and options.preset not in PRESETS:
        raise WrongCall(f"there is no preset {options.preset!r}: see `mammoscope train --list`")
    if options.settings:
        start = read_json(options.settings, Settings)
    else:
        start = PRESETS.get(options.preset) or defaults(options.architecture or architecture)
    given = given_settings(options)
    given |= {name: None for name in ("minutes", "patience") if given.get(name) == 0}
    if given.keys() & {"epochs", "steps"}:  # A length that was asked for is not cut short.
        given = {"steps": None, "minutes": None} | given
    if given.get("from_scratch") == []:
        given["from_scratch"] = ARCHITECTURES[start.architecture].pretrained
    try:
        return msgspec.convert(msgspec.to_builtins(start) | given, Settings)
    except msgspec.ValidationError as error:
        cause, _, name = str(error).replace("`", "").partition(" - at $.")
        raise WrongCall(f"--{name.removesuffix('_px').replace('_', '-')}: {cause}") from error


def weights_folder(options: Namespace) -> str | None:
    return str(options.weights.resolve()) if options.weights else None
