"""Text as ReportLab's markup, in which no character is lost or printed as a box."""

from __future__ import annotations

import itertools
import unicodedata
from importlib.resources import files
from xml.sax.saxutils import escape

from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont

FONT = "Text"
_EMBEDDED = TTFont(FONT, str(files("font_roboto") / "files" / "Roboto-Regular.ttf"))
_EAST_ASIAN = {"STSong-Light": "gbk", "HeiseiMin-W3": "cp932", "HYSMyeongJo-Medium": "cp949"}
"""Fonts that PDF viewers supply themselves, each with the character set that it covers."""
for _font in (_EMBEDDED, *map(UnicodeCIDFont, _EAST_ASIAN)):
    registerFont(_font)


def markup(text: str) -> str:
    runs = itertools.groupby(unicodedata.normalize("NFC", text), _font_of)
    return "".join(_run("".join(run), font) for font, run in runs)


def caveat(text: str) -> str:
    """What whoever reads the page must be told about its lettering, if anything."""
    fonts = set(map(_font_of, unicodedata.normalize("NFC", text)))
    notes = []
    if fonts.intersection(_EAST_ASIAN):
        notes.append("Chinese, Japanese and Korean text needs a viewer that has fonts for it.")
    if None in fonts:
        notes.append("Letters that this page cannot show are given as Unicode numbers, [U+…].")
    return " ".join(notes)


def _font_of(character: str) -> str | None:
    if character.isspace() or ord(character) in _EMBEDDED.face.charToGlyph:
        return FONT
    covering = (font for font, codec in _EAST_ASIAN.items() if character.encode(codec, "ignore"))
    return next(covering, None) if character.isprintable() else None


def _run(text: str, font: str | None) -> str:
    if font is None:
        return f"[{' '.join(f'U+{ord(each):04X}' for each in text)}]"
    plain = escape(text).replace("\n", "<br/>")
    return plain if font == FONT else f'<font name="{font}">{plain}</font>'
