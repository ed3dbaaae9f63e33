"""The words on a viewport: corner text, the models' outcomes, and a tile's statistics."""

from app import theme
from app.reading.arrangement import Slot
from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.lettering import Line
from app.reading.models.outcomes import outcome_lines
from cad_core.imaging.geometry import Box
from cad_core.imaging.names import CBIS_ISSUER
from cad_core.inference.opinions import opinions
from cad_core.inference.preprocess import ASSUMED


def identity_lines(exam: Exam, slot: Slot, film: Film) -> list[Line]:
    """What an image is stays on screen when the corner text is hidden; whose it is does not."""
    header, patient = film.header, film.header.patient
    known = header.side and header.view
    lines = [Line(header.title, theme.TEXT if known else theme.CAUTION, large=True)]
    if exam.arrangement.is_doubled:
        lines.append(Line(exam.models.chosen[slot.is_second].name, theme.MARK, large=True))
    is_named = not exam.preferences.now.teaching
    if slot.is_prior or (exam.study and exam.study.is_prior):
        lines.append(Line("PRIOR", theme.CAUTION, large=True))
    if slot.is_prior and exam.study and exam.study.date and header.study_date:
        months = round((exam.study.date - header.study_date).days / 30.44)
        lines.append(Line(f"{months} month{'s' * (months != 1)} earlier", theme.CAUTION))
    if exam.is_partial and not slot.is_prior:
        lines.append(Line("Partial study", theme.FAULT))
    lines += [Line(label, theme.CAUTION) for label in sorted(header.labels)]
    if header.frames > 1:
        lines.append(Line(f"Frame {film.mammogram.frame + 1} of {header.frames}", theme.TEXT))
    if exam.study and any(late.id == header.id for late in exam.draft.came_late(exam.study)):
        lines.append(Line("Arrived after signing: needs an addendum", theme.CAUTION))
    if slot.alternatives:
        lines.append(Line(f"{slot.alternatives} more of this view", theme.CAUTION))
    if header != film.mammogram.header:
        lines.append(Line("View set by reader"))
    if not known:
        lines.append(Line("Right-click to set it"))
    if exam.display.corner_text and is_named:
        born = f"Born {patient.birth_date}" if patient.birth_date else ""
        date = f"Study {header.study_date}" if header.study_date else ""
        source = CBIS_ISSUER if patient.issuer == CBIS_ISSUER else ""
        lines += [Line(text) for text in (patient.name, source, patient.id, born, date) if text]
    return lines


def technical_lines(exam: Exam, slot: Slot, film: Film, zoom: float, heat_note: str) -> list[Line]:
    display, lines = exam.display, []
    if (display.grid or display.mask.value) and film.mask.problem:
        lines.append(Line(f"Mask failed: {film.mask.problem}", theme.FAULT))
    if display.model and exam.is_current(film):
        lines += outcome_lines(exam, [film.header], exam.sweeps_in(slot))
    if heat_note:
        lines.append(Line(heat_note, theme.CAUTION))
    if display.local_contrast:
        lines.append(Line("Local contrast enhanced", theme.CAUTION))
    if not display.corner_text:
        return lines
    if display.technique:
        lines += [Line(text) for text in film.mammogram.technique or ("No technique stated",)]
    if spacing := film.mammogram.spacing:
        sizes = " x ".join(dict.fromkeys(f"{mm:.3g}" for mm in spacing.mm))
        lines.append(Line(f"{sizes} mm, {spacing.source}"))
    else:
        assumed = display.model and any(a.spacing.source == ASSUMED for a in film.analyses.values())
        lines.append(Line("Scale assumed for the model" if assumed else "No scale stated"))
    windowing = display.windowing
    window = windowing.window(film)
    name = f"C {window.center:.0f} W {window.width:.0f}" if windowing.is_dragged else window.name
    return [*lines, Line(f"{name}{', inverted' if windowing.invert else ''} · {zoom:.0%}")]


def tile_lines(exam: Exam, slot: Slot, film: Film, box_px: Box) -> list[Line]:
    tiles = film.tiles.get(exam.display.grid_px, [])
    lines = []
    if reason := film.flags.get(box_px):
        lines.append(Line(f"Flagged: {reason.lower()}", theme.FAULT))
    if tile := next((tile for tile in tiles if tile.box_px == box_px), None):
        lines += [
            Line(f"Rejected: {tile.rejection}" if tile.rejection else "Kept", theme.TEXT),
            Line(f"Tissue {tile.tissue_share:.0%}"),
            Line(f"Mean {tile.mean:.0f}, SD {tile.spread:.1f}"),
            Line(f"Range {tile.darkest} to {tile.brightest}"),
        ]
    sweeps = exam.sweeps_in(slot)
    if not (exam.display.model and exam.is_current(film)):
        return lines
    for each in opinions(film.analyses_of(sweeps), box_px):
        who = f"   {each.branch}" if each.branch else f"{each.sweep.pack.name}: {each.kind}"
        text = f"{who} {each.score:.2f}, malignancy {each.malignancy:.2f}"
        lines.append(Line(text, theme.QUIET if each.branch else theme.TEXT))
    unscored = outcome_lines(exam, [film.header], sweeps)
    return lines + [line for line in unscored if line.colour != theme.TEXT]
