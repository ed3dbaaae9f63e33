"""`mammoscope inspect`: what is there and how it hangs."""

from argparse import Namespace
from typing import Any

from app.cli.output import error_entries, finish, printable, say, to_json
from cad_core.curation.log import data_folder
from cad_core.imaging.hanging import in_hanging_order
from cad_core.imaging.header import Header
from cad_core.imaging.studies import Study, group_studies
from cad_core.workstation.listings import scan_remembering


def run(options: Namespace) -> int:
    found = scan_remembering(data_folder(), options.paths)
    studies = group_studies(found.headers)
    if options.json:
        entries = [_study_entry(study) for study in studies]
        print(to_json({"studies": entries, "errors": error_entries(found.errors)}))
    else:
        for study in studies:
            prior = "  (prior)" if study.is_prior else ""
            print(printable(f"{study.patient.title}  {study.date or 'no date'}{prior}"))
            for image in in_hanging_order(study.images):
                print(printable(_image_line(image)))
    if not studies and not found.errors:
        say("No images were found.")
    return finish(found.errors)


def _study_entry(study: Study) -> dict[str, Any]:
    return {
        "patient": study.patient.id or study.patient.name,
        "date": study.date.isoformat() if study.date else None,
        "prior": study.is_prior,
        "images": [
            {
                "file": str(image.path),
                "side": image.side,
                "view": image.view,
                "rows": image.rows,
                "columns": image.columns,
                "frames": image.frames,
                "spacing_mm": image.spacing.mm if image.spacing else None,
                "spacing_source": image.spacing.source if image.spacing else None,
                "labels": sorted(image.labels),
            }
            for image in in_hanging_order(study.images)
        ],
    }


def _image_line(image: Header) -> str:
    size = f"{image.columns} x {image.rows}" + (f" x {image.frames}" if image.frames > 1 else "")
    scale = f"{image.spacing.vertical_mm:.3g} mm" if image.spacing else "no scale"
    labels = "".join(f"  [{label}]" for label in sorted(image.labels))
    return f"  {image.title:<12} {size:<13} {scale:<10} {image.path}{labels}"
