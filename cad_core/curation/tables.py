"""The one reader of tables: CSV or a spreadsheet, with its columns spelled as people spell them."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from cad_core.errors import MammoscopeError
from cad_core.text_files import check_file, read_text

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", *SPREADSHEETS)
MOST_LINES, MOST_COLUMNS, MOST_SHEET_CELLS = 1_000_000, 1_000, 10_000_000
_LARGEST_NUMBER = 1e6
_TITLE_ROWS = 20
_REMARK = r"(?i)# .*|totals?:?"
_NOTHING = {"", "-", "na", "n/a", "#n/a", "nan", "null"}
# Where a table has two spellings of one column, the earlier one here counts.
_SPELLINGS = {
    "file": "file filepath path imagefilepath imagepath imagefile filename imagename image imageid"
    " img files",
    "patient": "patient patientid patientnumber patientno subject subjectid mrn pid case caseid"
    " patientname patients",
    "label": "pathology label diagnosis severity class classification category cancer target",
    "kind": "kind abnormalitytype lesiontype abnormality findingtype",
    "split": "split set subset partition",
    "side": "side laterality leftorrightbreast imagelaterality",
    "view": "view imageview viewposition",
    "x": "x xmin x1 left boxx bboxx",
    "y": "y ymin y1 top boxy bboxy",
    "width": "boxwidth bboxwidth bboxw width w",
    "height": "boxheight bboxheight bboxh height h",
    "right": "xmax x2 right",
    "bottom": "ymax y2 bottom",
    "center_x": "centerx centrex xcenter xcentre cx",
    "center_y": "centery centrey ycenter ycentre cy",
    "radius": "radius",
    "box": "box bbox boundingbox",
    "mask": "mask maskfile maskpath maskfilepath roimask roimaskfilepath",
    "spacing_mm": "spacingmm spacing pixelspacing pixelspacingmm pixelsizemm",
    "other_lesions": "otherlesions breasthasotherlesions breasthascalcification",
    "burned_in_text": "burnedintext burnedinannotation",
}


class MissingColumn(MammoscopeError):
    """The file may be a table of something else."""


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]
    separator: str

    def __contains__(self, column: str) -> bool:
        """Whether the table has that column, empty here or not."""
        return squeezed(column) in self.cells

    def __getitem__(self, column: str) -> str:
        text = self.cells.get(squeezed(column), "")
        return "" if text.lower() in _NOTHING else text

    def needed(self, column: str) -> str:
        if not self[column]:
            typed = self.cells.get(squeezed(column))
            raise ValueError(f"{column} is {repr(typed) if typed else 'empty'}: it needs a value")
        return self[column]

    def number(self, column: str) -> float:
        unit = "mm" if column.endswith("_mm") else "px"
        text = re.sub(r"\s", "", unicodedata.normalize("NFKC", self.needed(column)))
        text = text.removesuffix(unit)
        mark = "[.,]" if self.separator in (";", "") else ","
        if re.fullmatch(rf"[1-9]\d{{0,2}}{mark}\d{{3}}", text):
            raise ValueError(
                f"{column} is {text!r}, which may hold a decimal mark or a thousands separator:"
                " write thousands without one, and decimals to two or four places"
            )
        if "," in text and "." in text:
            text = text.replace(min(",.", key=text.index), "")
        if not re.fullmatch(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d\d?)?", text):
            raise ValueError(f"{column} is {self[column]!r}, not a number")
        if abs(number := float(text.replace(",", "."))) > _LARGEST_NUMBER:
            raise ValueError(f"{column} is {self[column]!r}, which is too large for any image")
        return number


def squeezed(text: str) -> str:
    """Without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def read_table[T](path: Path, needed: Sequence[str], convert: Callable[[Row], T]) -> list[T]:
    """Every row below the headings. A `ValueError` from `convert` is reported with its line."""
    converted, line = [], 1
    try:
        separator, rows = _find_table(path, needed)
        line, headings = next(rows)
        columns = _columns(headings := _tidy(headings))
        for line, typed in rows:  # noqa: B007
            cells = _tidy(typed)
            if not any(cells) or cells == headings or re.fullmatch(_REMARK, cells[0]):
                continue
            if any(cells[len(headings) :]):
                raise ValueError(f"it has more cells than headings: is a {separator!r} unquoted?")
            if separator and any(_holds_a_row(cell, separator, len(headings)) for cell in typed):
                raise ValueError('a " is not closed, so the lines below were taken for one cell')
            cells += [""] * (len(headings) - len(cells))
            converted.append(convert(Row({n: cells[i] for n, i in columns.items()}, separator)))
    except ValueError as error:
        raise MammoscopeError(f"{path}, line {line}: {error}") from error
    except (CalamineError, csv.Error, OSError) as error:
        raise MammoscopeError(f"{path} cannot be read as a table: {error}") from error
    return converted


def _holds_a_row(cell: str, separator: str, columns: int) -> bool:
    return "\n" in cell and any(
        line.count(separator) >= max(2, columns - 1) for line in cell.split("\n")[1:]
    )


_Rows = Iterator[tuple[int, list[Any]]]
"""Each with the line on which it starts."""


def _find_table(path: Path, needed: Sequence[str]) -> tuple[str, _Rows]:
    """The separator or the sheet that gives the needed headings, and the rows from them on."""
    found, missing = [], list(needed)
    for separator, rows in _readings(path):
        best: tuple[int, int] | None = None
        top = list(itertools.islice(rows, _TITLE_ROWS))
        for index, (_, cells) in enumerate(top):
            columns = _columns(list(dict.fromkeys(map(_column_name, _tidy(cells)))))
            lacking = [name for name in needed if squeezed(name) not in columns]
            missing = min(missing, lacking, key=len)
            known = sum(squeezed(name) in columns for name in _SPELLINGS)
            if not lacking and (best is None or known > best[0]):
                best = known, index
        if best:
            found.append((best[0], separator, itertools.chain(top[best[1] :], rows)))
    if not found:
        raise MissingColumn(f"{path}: no line of headings names a column {missing[0]!r}")
    if len(found) > 1 and path.suffix.lower() in SPREADSHEETS:
        raise MammoscopeError(f"{path}: {len(found)} sheets list images: put them on one sheet")
    return max(found, key=lambda each: each[0])[1:]


def _readings(path: Path) -> Iterator[tuple[str, _Rows]]:
    if path.suffix.lower() not in SPREADSHEETS:
        text = read_text(path)
        if max(map(text.count, "\r\n")) > MOST_LINES:
            raise MammoscopeError(f"{path} has more than {MOST_LINES:,} lines")
        content = text.encode()  # shared by the four readings, where `StringIO` would copy it
        yield from ((separator, _separated(content, separator)) for separator in ",;\t|")
        return
    check_file(path)
    with CalamineWorkbook.from_path(path) as book:
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows, columns = (last + 1 for last in sheet.end or (0, 0))
            if rows * columns > MOST_SHEET_CELLS:
                raise MammoscopeError(
                    f"{path}: sheet {name!r} reaches row {rows:,} and column {columns:,}, which is"
                    f" over {MOST_SHEET_CELLS:,} cells: clear any stray ones"
                )
            yield "", enumerate(sheet.to_python(skip_empty_area=False), 1)


def _separated(content: bytes, separator: str) -> _Rows:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8")
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    for cells in reader:
        yield line, cells
        line = reader.line_num + 1


def _tidy(cells: Sequence[object]) -> list[str]:
    texts = (
        _spelled(cell) if isinstance(cell, float) else str(cell) for cell in cells[:MOST_COLUMNS]
    )
    return [unicodedata.normalize("NFC", text).strip("\0 \t\r\n\xa0\ufeff\u200b") for text in texts]


def _spelled(number: float) -> str:
    """Never to three places: unlike the text `1.234`, a spreadsheet's number is not in doubt."""
    return re.sub(r"(\.\d{3})$", r"\g<1>0", f"{number:.15g}")


def _column_name(heading: str) -> str:
    return squeezed(re.sub(r"\((px|pixels?)\)|_px$", "", heading, flags=re.IGNORECASE))


def _columns(headings: Sequence[str]) -> dict[str, int]:
    """Where each column is, under its own heading and under our name for it."""
    columns: dict[str, int] = {}
    for index, heading in enumerate(headings):
        name = _column_name(heading)
        if name in columns and any(name in each.split() for each in _SPELLINGS.values()):
            raise ValueError(f"two columns are headed {heading!r}")
        columns[name] = index
    for name, spellings in _SPELLINGS.items():
        if places := [columns[each] for each in spellings.split() if each in columns]:
            columns[squeezed(name)] = places[0]
    return columns
