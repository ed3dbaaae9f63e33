import openpyxl
import pytest

from cad_core.curation.tables import read_table
from cad_core.errors import MammoscopeError

CLEAN = "file,patient,x\nä.png,Müller,1.5\nb.png,7,20\n"
EXPECTED = [("ä.png", "Müller", 1.5), ("b.png", "7", 20)]


def read(path):
    return read_table(path, ["file"], lambda row: (row["file"], row["patient"], row.number("x")))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("1.5", "\uff11\uff0e\uff15").replace("b.png", "b.png\0").encode(),
        CLEAN.replace(",x", ",x,note").replace("1.5", '1.5,"Two,\r\nlines"').encode(),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("1.5", "1,5").encode(),
        ("Study list, 2020\n\n" + CLEAN + ",,\n" + "file,patient,x\n").encode(),
        CLEAN.replace("file,patient,x", ' File Name , "Patient ID",X (px),,').encode(),
    ],
)
def test_a_table_as_people_save_it(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    assert read(tmp_path / "t.csv") == EXPECTED


def test_a_workbook_with_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in (["Title"], [], ["Image", "Patient", "x"], EXPECTED[0], ("b.png", 7, 20)):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('file,x\na,"1,234"\n', "line 2: x is '1,234', which may hold a decimal mark"),
        ("file,x\na,1,5\n", "line 2: it has more cells than headings"),
        ("file,x,X\na,1,2\n", "two columns are headed 'X'"),
        ("file,x\na,1\nb,inf\n", "line 3: x is 'inf', not a number"),
        ("file,x\na,1e99\n", "line 2: x is '1e99', which is too large"),
        ("file,x\na,NaN\n", "line 2: x is 'NaN': it needs a value"),
        ('file,x,note\na,1,"\nb,2,"\nc,3,\n', 'line 2: a " is not closed'),
        ('file,x,note\na,1,\nb,2,"5 cm\nc,3,\n', 'line 3: a " is not closed'),
        ("picture,x\na,1\n", "names a column 'file'"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, content, message):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(MammoscopeError, match=message):
        read(tmp_path / "t.csv")


def test_a_stray_cell_far_away_is_named(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["K1000000"] = "file", "stray"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(MammoscopeError, match="reaches row 1,000,000 and column 11"):
        read(tmp_path / "t.xlsx")


def test_in_a_spreadsheet_only_text_may_hide_a_thousands_point(tmp_path):
    def x_of(cell):
        book = openpyxl.Workbook()
        book.active.append(["file", "x"])
        book.active.append(["a.png", cell])
        book.save(tmp_path / "t.xlsx")
        return read_table(tmp_path / "t.xlsx", ["x"], lambda row: row.number("x"))

    assert x_of(1.234) == [1.234]
    with pytest.raises(MammoscopeError, match=r"line 2: x is '1\.200'"):
        x_of("1.200")
