"""A result as JSON and as one HTML page that needs no other file."""

import io
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any

from cad_core import INTENDED_USE
from cad_core.curation.storage import staged
from cad_core.learning.catalogue import TASKS
from cad_core.learning.evaluation.plots import draw
from cad_core.learning.evaluation.results import PAGE_FILE, RESULT_FILE, Result, Section, title_of
from cad_core.learning.runs import write_json

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: white;
  max-width: 72em; margin: 2em auto; padding: 0 1em }
h1 { margin: 0 } h2 { margin: 1.8em 0 0 }
h2 + p, h1 + p, footer { color: #57606a; margin-top: 0.2em }
.note { padding: 0.6em 1em; border-left: 4px solid #bf8700; background: #fff8e5 }
.note.test { border-color: #1a7f37; background: #eefbf1 }
.tables { display: flex; flex-wrap: wrap; gap: 1.5em 3em; align-items: start }
.tables .tables { flex: 1 }
table { min-width: 14em; border-collapse: collapse; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600 }
th, td { padding: 0.2em 0 0.2em 1.2em; border-bottom: 1px solid #d8dee4; text-align: right }
th { font-weight: 400; color: #57606a } th:first-child { text-align: left; padding-left: 0 }
svg { max-width: 100%; height: auto; margin-top: 1em }
"""


def write_result(result: Result, folder: Path) -> None:
    with staged(folder / PAGE_FILE) as draft:
        draft.write_text(page(result), encoding="utf-8")
    write_json(folder / RESULT_FILE, result)


def page(result: Result) -> str:
    heading = escape(result.heading)
    task = f". Each patch is called {TASKS[result.task]}." if result.task else ""
    return "\n".join(
        [
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{heading}</title>',
            f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>',
            f"<h1>{heading}</h1><p>{escape(result.data)}, {result.split} split{task}</p>",
            f'<p class="note{" test" * result.is_test}">{escape(result.note)}</p>',
            *map(_section, result.sections.values()),
            f"<footer>{INTENDED_USE}</footer></html>",
        ]
    )


def _section(section: Section) -> str:
    counts = "; ".join(f"{name}: {count:,}" for name, count in section.counts.items())
    figures = {title_of(name): section.shown(name) for name in section.figures}
    main = _table("Figures, with 95% intervals by patient", figures)
    tables = [_table(title_of(name), rows) for name, rows in section.tables.items() if rows]
    draw(section.charts).savefig(svg := io.StringIO(), format="svg")
    return (
        f"<h2>{escape(section.title)}</h2><p>{counts.capitalize()}</p>"
        f'<div class="tables">{main}<div class="tables">{"".join(tables)}</div></div>'
        f"<svg{svg.getvalue().partition('<svg')[2]}"
    )


def _table(caption: str, rows: Mapping[str, Any]) -> str:
    cells = {name: row if isinstance(row, dict) else {"": row} for name, row in rows.items()}
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    lines = [_line("", map(_column_title, columns), "th")] if any(columns) else []
    lines += [_line(name, (row.get(c, "") for c in columns), "td") for name, row in cells.items()]
    return f"<table><caption>{escape(caption)}</caption>{''.join(lines)}</table>"


def _column_title(name: str) -> str:
    return name.replace("_", " ").replace("auc", "AUC").replace("f1", "F1")


def _line(name: str, cells: Iterable[object], tag: str) -> str:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else escape(str(cell)) for cell in cells)
    return f"<tr><th>{escape(name)}</th>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"
