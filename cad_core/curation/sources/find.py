"""Tells a folder's layout, and completes what it says from the images' own headers."""

import contextlib
from collections import Counter
from pathlib import Path

from cad_core.curation import tables, words
from cad_core.curation.sources import cbis, folders, listed, mias
from cad_core.curation.sources.source import Files, Found, Options, Origin, Source, mark_other_views
from cad_core.curation.words import patient_key
from cad_core.errors import MammoscopeError, Progress, UnreadableFile, no_progress
from cad_core.imaging.files import read_header
from cad_core.imaging.header import Header, Label
from cad_core.imaging.names import VIEWS, parse_cbis_id
from cad_core.imaging.studies import is_placeholder
from cad_core.inference.scope import excluded_by_header


def find_sources(
    path: Path,
    options: Options,
    read_records: folders.RecordReader,
    progress: Progress = no_progress,
) -> Found:
    """`path` is a folder, a table, MIAS's Info.txt or a TFRecord file."""
    if not path.exists():
        raise MammoscopeError(f"{path}: there is no such file or folder")
    found = _read_layout(path.resolve(), options, read_records, progress)
    return completed(found, options, progress)


def _read_layout(
    path: Path, options: Options, read_records: folders.RecordReader, progress: Progress
) -> Found:
    folder = path.parent if path.name in listed.DATA_FOLDER_TABLES else path
    if all((folder / name).is_file() for name in listed.DATA_FOLDER_TABLES):
        return listed.from_data_folder(folder, options)
    if path.suffix.lower() in tables.SUFFIXES and path.is_file():
        return listed.from_tables([path], options)
    if path.suffix.lower() in folders.RECORD_SUFFIXES:
        return folders.from_records([path], read_records, progress)
    files = Files(path if path.is_dir() else path.parent)
    if described := cbis.descriptions(files):
        return cbis.from_cbis(described, files, options, progress)
    if info := mias.description(files):
        return mias.from_mias(info, files)
    if path.is_file():
        if path.suffix.lower() == ".txt":
            return listed.from_tables([path], options)
        return Found("one image", [Source(str(path), is_crop=options.crops)])
    if records := [file for file in files.all if file.suffix.lower() in folders.RECORD_SUFFIXES]:
        return folders.from_records(records, read_records, progress)
    return _from_tables_or_folders(files, options, progress)


def _from_tables_or_folders(files: Files, options: Options, progress: Progress) -> Found:
    candidates = [
        file
        for file in files.all
        if file.suffix.lower() in tables.SUFFIXES and not file.name.startswith("~$")
    ]
    usable = []
    for table in candidates:
        with contextlib.suppress(tables.MissingColumn):
            tables.read_table(table, ["file"], bool)
            usable.append(table)
    usable = [table for table in usable if table.parent == files.root] or usable
    if len(usable) > 1 and any(tables.squeezed(t.stem) not in words.SPLIT_WORDS for t in usable):
        names = ", ".join(table.name for table in usable[:5])
        raise MammoscopeError(f"{files.root} holds several tables ({names}): choose one of them")
    if usable:
        return listed.from_tables(usable, options, files)
    if any(parse_cbis_id(folder.name) for folder in files.root.glob("**/*-T*_P_*/")):
        raise MammoscopeError(
            f"{files.root} holds CBIS-DDSM without its labels: put the case description"
            " CSV files from TCIA into that folder"
        )
    found = folders.from_folders(files.root, options, progress)
    if candidates:
        unread = words.counted(len(candidates), "table")
        found.notes.append(f"{unread} with no column 'file': not read.")
    return found


def completed(found: Found, options: Options, progress: Progress) -> Found:
    """With patients, sides and views, and without the images that cannot be used."""
    sources, left_out = {}, Counter[str]()
    for done, source in enumerate(found.sources):
        progress(done, len(found.sources))
        if source.split == words.UNUSED:
            left_out["it is marked unused, or is a test patient's training image"] += 1
            continue
        try:
            header = read_header(Path(source.file))
        except UnreadableFile as error:
            found.errors.append(error)
            continue
        if not _is_storable(source.file):
            found.errors.append(UnreadableFile(header.path, "its name is not in UTF-8: rename it"))
            continue
        if reason := excluded_by_header(header):
            left_out[reason] += 1
            continue
        source.patient = patient_key(
            source.patient or folders.patient_in(header) or _stand_in(header)
        )
        if not is_placeholder(header.patient.id):
            source.own_patient = patient_key(header.patient.id)
        source.side = source.side or header.side or ""
        source.view = next((view for view in (source.view, header.view) if view in VIEWS), "")
        source.is_crop |= Label.CROP in header.labels and not source.outlines
        sources[source.file] = source
    if not sources:
        cause = found.errors[0] if found.errors else next(iter(left_out), "there are none")
        raise MammoscopeError(f"no image in {found.layout} can be used: {cause}")
    found.sources = list(sources.values())
    _mark_breasts(found.sources)
    for source in found.sources:
        if source.label == words.UNLABELLED and source.origin is Origin.LAYOUT:
            source.origin = Origin.UNSTATED
        if source.label == words.UNLABELLED and options.all_normal and not source.has_other_lesions:
            source.label = words.NORMAL
    found.notes += [f"Left out because {why}: {count:,}." for why, count in left_out.items()]
    if count := sum(not words.is_known(each.patient) for each in found.sources):
        found.notes.append(
            f"{words.counted(count, 'image')} with no patient id: one woman may be"
            " in both the training and the test split, and test results may be too good."
        )
    if count := sum(each.label == words.UNLABELLED for each in found.sources):
        found.notes.append(f"{words.counted(count, 'image')} with no label: not taken as normal.")
    return found


def _is_storable(name: str) -> bool:
    return not any("\ud800" <= letter <= "\udfff" for letter in name)


def _stand_in(header: Header) -> str:
    """For a patient who has no id: her exam where the image shows which it is, else the file."""
    is_exam = header.study_uid and (header.is_dicom or (header.side and header.view))
    return words.UNKNOWN_PATIENT + (header.study_uid if is_exam else str(header.path))


def _mark_breasts(sources: list[Source]) -> None:
    """What one row says of a breast's other lesions holds for all its views."""
    marked = {
        (each.patient, each.side)
        for each in sources
        if each.side
        and each.has_other_lesions
        and (each.outlines or each.label not in words.LESIONS)
    }
    for source in sources:
        source.has_other_lesions |= (source.patient, source.side) in marked
    mark_other_views(sources)
