"""The data sets that were last opened."""

import json
from pathlib import Path

from PySide6.QtCore import QSettings

from cad_core.curation.dataset import DataSet

_SETTING = "curation/recent"
_KEPT = 8


def recent_data_sets(settings: QSettings) -> list[Path]:
    """Those that are still there, the latest first."""
    return list(filter(DataSet.is_in, map(Path, _stored(settings))))


def remember_data_set(settings: QSettings, folder: Path) -> None:
    folders = dict.fromkeys([str(folder), *_stored(settings)])
    settings.setValue(_SETTING, json.dumps(list(folders)[:_KEPT]))


def _stored(settings: QSettings) -> list[str]:
    return list(json.loads(str(settings.value(_SETTING, "[]"))))
