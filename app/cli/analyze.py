"""`mammoscope analyze`: findings, masks and heatmaps for every image."""

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from app.cli.models import chosen_runner
from app.cli.output import error_entries, finish, say, to_json
from cad_core.curation.storage import staged
from cad_core.errors import UnreadableFile
from cad_core.imaging.files import OUTPUT_MARKER, Scan, scan
from cad_core.imaging.header import Header
from cad_core.imaging.mammogram import load
from cad_core.imaging.pictures import write_png
from cad_core.imaging.studies import group_studies, without_copies
from cad_core.inference.analysis import Analysis, analyze
from cad_core.inference.heatmap import over_picture
from cad_core.inference.manifest import Manifest
from cad_core.inference.runner import Runner
from cad_core.patches.mask import find_breast

_RESULTS = "results.json"
_AT_ONCE = 2
"""One image is decoded or written while another is in the model."""


def run(options: Namespace) -> int:
    runner = chosen_runner(options)
    found, images, analyses = scan(options.paths), [], {}
    pictures = options.out / "pictures"
    pictures.mkdir(parents=True, exist_ok=True)
    (pictures / OUTPUT_MARKER).touch()
    (options.out / _RESULTS).unlink(missing_ok=True)  # an earlier run's would name new pictures
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        # Pictures are numbered because a source file's name may be the patient's.
        futures = [
            pool.submit(_analyze_one, header, runner, options, f"pictures/{number:04}")
            for number, header in enumerate(found.headers, 1)
        ]
        for number, (header, future) in enumerate(zip(found.headers, futures, strict=True), 1):
            try:
                entry, analysis = future.result()
                images.append(entry)
                if analysis:
                    analyses[header] = analysis
                say(f"[{number}/{len(futures)}] {images[-1]['file']}: {images[-1]['summary']}")
            except UnreadableFile as error:
                found.errors.append(error)
    finally:
        pool.shutdown(cancel_futures=True)
    manifest = runner.pack.manifest
    dicom = {"dicom": _write_dicom(found, analyses, manifest, options.out)} if options.dicom else {}
    results = {
        "model": {"name": manifest.name, "version": manifest.version},
        "device": runner.device,
        "images": images,
        **dicom,
        "errors": error_entries(found.errors),
    }
    with staged(options.out / _RESULTS) as draft:
        draft.write_text(to_json(results) + "\n")
    if runner.notice:
        say(runner.notice)
    say(f"Ran {runner.pack.title} on {runner.device}." if images else "No images were analyzed.")
    return finish(found.errors)


def _write_dicom(
    found: Scan, analyses: dict[Header, Analysis], model: Manifest, out: Path
) -> list[str]:
    from cad_core.reporting.dicom.objects import dicom_files
    from cad_core.reporting.dicom.source import CannotBeReferenced
    from cad_core.reporting.results import model_results
    from cad_core.workstation.disk import write_safely

    names = []
    for study in group_studies(without_copies(found.headers)):
        own = {image: analyses[image] for image in study.images if image in analyses}
        try:
            for name, content in dicom_files(model_results(study, own, model), own):
                names.append(f"dicom/{name}")
                write_safely(out / names[-1], content)
        except CannotBeReferenced as error:
            say(f"No DICOM results for the study of {error}")
        except UnreadableFile as error:
            found.errors.append(error)
    return names


def _analyze_one(
    header: Header, runner: Runner, options: Namespace, stem: str
) -> tuple[dict[str, Any], Analysis | None]:
    """The maps come back only for DICOM, and without the branches': a large folder's add up."""
    mammogram = load(header)
    mask = find_breast(mammogram.grey)
    analysis = analyze(mammogram, mask, runner, runner.pack.manifest, options.spacing)
    write_png(options.out / f"{stem}-mask.png", mask.at_size(header.rows, header.columns))
    if analysis.maps:
        write_png(options.out / f"{stem}-heatmap.png", over_picture(mammogram.grey, analysis.maps))
    entry = {
        "file": str(header.path),
        "status": "out of scope" if analysis.out_of_scope else "analyzed",
        "reason": analysis.out_of_scope,
        "summary": analysis.summary,
        "not_examined": analysis.not_examined,
        "spacing_mm": analysis.spacing.mm,
        "spacing_source": analysis.spacing.source,
        "mask": f"{stem}-mask.png",
        "mask_problem": mask.problem,
        "heatmap": f"{stem}-heatmap.png" if analysis.maps else None,
        "malignancy": round(analysis.malignancy, 5) if analysis.maps else None,
        "findings": [
            {
                "x": finding.x,
                "y": finding.y,
                "box": finding.box_px,
                "kind": finding.kind,
                "score": round(finding.score, 5),
                "malignancy": round(finding.malignancy, 5),
                "shown": finding.shown,
            }
            for finding in analysis.findings
        ],
    }
    return entry, Analysis.joined([analysis]) if options.dicom else None
