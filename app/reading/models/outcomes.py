"""What became of each model's search, in words that let only a finished one pass for clear."""

from collections.abc import Sequence

from app import theme
from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.lettering import Line
from cad_core.imaging.header import Header
from cad_core.inference.analysis import PLURALS, marked, not_examined
from cad_core.inference.findings import Finding
from cad_core.inference.lineup import Sweep, packs_of

_MOST_NAMED = 4


def outcome_lines(exam: Exam, images: Sequence[Header], sweeps: Sequence[Sweep]) -> list[Line]:
    """Accounts for every image and kind of lesion. Images that fared alike share a line."""
    lines: dict[Line, list[Header]] = {}
    # Side by side, a viewport's heading names its model, and there is little room for more.
    is_headed = exam.arrangement.is_doubled and len(packs_of(sweeps)) == 1
    for sweep in sweeps:
        scored, findings = [], list[Finding]()
        for image in images:
            film = exam.films.get(image.path)
            if film and (analysis := film.analyses.get(sweep)) and analysis.maps:
                scored.append(image)
                findings += analysis.findings
            elif image not in (alike := lines.setdefault(_unscored(exam, image, film, sweep), [])):
                alike.append(image)
        if scored:
            counts = ", ".join(marked(kind, findings) for kind in sweep.look.kinds)
            text = counts.capitalize() if is_headed else f"{sweep.pack.name}: {counts}"
            lines[Line(text, theme.TEXT)] = scored
    sought = {kind for sweep in sweeps for kind in sweep.look.kinds}
    for kind in (kind for kind in PLURALS if kind not in sought):
        lines[Line(not_examined([kind]).capitalize(), theme.CAUTION)] = list(images)
    return [
        line if len(own) == len(images) else line._replace(text=f"{_named(own)} · {line.text}")
        for line, own in lines.items()
    ]


def _unscored(exam: Exam, image: Header, film: Film | None, sweep: Sweep) -> Line:
    name, kinds = sweep.pack.name, " and ".join(PLURALS[kind] for kind in sweep.look.kinds)
    if film and (analysis := film.analyses.get(sweep)):
        misfit = not_examined(analysis.misfits, analysis.out_of_scope).capitalize()
        return Line(misfit if analysis.misfits else analysis.summary, theme.CAUTION)
    if film and (cause := film.failures.get(sweep)):
        return Line(f"{name} failed, {kinds} not examined: {cause}", theme.FAULT)
    is_at_hand = film or image.path in exam.decoding
    if is_at_hand and exam.display.model and not exam.analyst.is_stopped:
        return Line(f"{name}: still looking for {kinds}…", theme.ACCENT)
    return Line(f"{name} not run, {kinds} not examined", theme.CAUTION)


def _named(images: Sequence[Header]) -> str:
    if len(images) > _MOST_NAMED:
        return f"{len(images)} images"
    return ", ".join(image.title for image in images)
