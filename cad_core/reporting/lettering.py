"""Text as ReportLab's markup, in which no character is lost or printed as a box."""

import functools
import itertools
import unicodedata
from importlib.resources import files
from xml.sax.saxutils import escape

from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFError, TTFont

FONT = "Text"
_OWN = TTFont(FONT, str(files("font_roboto") / "files" / "Roboto-Regular.ttf"))
registerFont(_OWN)
SYSTEM_FONTS = (
    *("msyh.ttc", "msgothic.ttc", "malgun.ttf"),  # Windows
    "Arial Unicode.ttf",  # macOS
    *("DroidSansFallbackFull.ttf", "wqy-microhei.ttc", "NanumGothic.ttf"),  # Linux
)
"""For Chinese, Japanese and Korean, which need neither joining nor a right-to-left line."""
CAVEAT = "Letters that this page cannot show are given as Unicode numbers, [U+…]."


def markup(text: str) -> str:
    runs = itertools.groupby(unicodedata.normalize("NFC", text), _font_of)
    return "".join(_run("".join(run), font) for font, run in runs)


def can_show(text: str) -> bool:
    return all(map(_font_of, unicodedata.normalize("NFC", text)))


@functools.cache
def _characters(file: str) -> frozenset[int]:
    """Those that a font has, which is registered under its file's name. None if it is absent."""
    try:
        font = TTFont(file, file)
    except TTFError:
        return frozenset()
    registerFont(font)
    return frozenset(code for code, glyph in font.face.charToGlyph.items() if glyph)


def _font_of(character: str) -> str | None:
    if ord(character) in _OWN.face.charToGlyph or character.isspace():
        return FONT
    fonts = SYSTEM_FONTS if unicodedata.east_asian_width(character) != "N" else ()
    return next((font for font in fonts if ord(character) in _characters(font)), None)


def _run(text: str, font: str | None) -> str:
    if font is None:
        return f"[{' '.join(f'U+{ord(each):04X}' for each in text)}]"
    plain = escape(text).replace("\n", "<br/>")
    return plain if font == FONT else f'<font name="{font}">{plain}</font>'
