"""`mammoscope data`: upkeep of the data folder."""

from argparse import Namespace
from pathlib import Path

from app.cli.output import OK, WrongCall, finish, say
from cad_core.curation.log import data_folder
from cad_core.errors import MammoscopeError
from cad_core.imaging.files import scan
from cad_core.imaging.studies import group_studies
from cad_core.workstation.backup import back_up, restore
from cad_core.workstation.retention import received_studies, remove_patient, trim
from cad_core.workstation.settings import load_settings


def run(options: Namespace) -> int:
    home = data_folder()
    if options.action == "where":
        print(home)
    elif options.action == "backup":
        back_up(home, options.archive)
        say(f"Wrote {options.archive}. It holds patient data and is not encrypted.")
    elif options.action == "restore":
        former = restore(home, options.archive)
        say(f"Restored. What was there before is in {former}." if former else "Restored.")
    elif options.action == "trim":
        trim(home, load_settings(home).retention)
    else:
        return _remove_patient(home, options)
    return OK


def _remove_patient(home: Path, options: Namespace) -> int:
    found = scan(options.paths)
    named = [image for image in found.headers if image.patient.id == options.patient_id]
    received = [image for study in received_studies(home) for image in study.images]
    studies = group_studies(named or [i for i in received if i.patient.id == options.patient_id])
    if not studies:
        raise MammoscopeError("no images of that patient were found: name a folder that has some")
    if len({study.key[0] for study in studies}) > 1:
        raise WrongCall("several patients have that id: name a folder with the images of one")
    for study in studies:
        say(f"{study.patient.title}, {study.date or 'no date'}")
    if options.yes:
        for line in remove_patient(home, studies):
            say(line)
    say("Removed." if options.yes else "Nothing was removed. Add --yes to remove this patient.")
    return finish(found.errors)
