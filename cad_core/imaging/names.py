"""Patient, side and view as file names and CBIS-DDSM's patient ids spell them."""

import re
from dataclasses import dataclass

from cad_core.imaging.header import Side

VIEWS = ("CC", "MLO", "ML", "LM", "LMO", "XCCL", "XCCM", "XCC", "FB", "SIO", "ISO")
CBIS_ISSUER = "CBIS-DDSM"

_SIDES: dict[str, Side] = {"L": "L", "LT": "L", "LEFT": "L", "R": "R", "RT": "R", "RIGHT": "R"}
_JOINED = re.compile(
    rf"(?P<before>\d*)(?:(?P<side>{'|'.join(_SIDES)})?(?P<view>{'|'.join(VIEWS)})"
    rf"(?P<side_after>{'|'.join(_SIDES)})??)",
    re.IGNORECASE,
)
_CBIS = re.compile(
    r"(?:(?:Mass|Calc)-(?:Training|Test)_)?(P_\d{5})_(LEFT|RIGHT)_(CC|MLO)(_\d+)?(?:\.dcm)?"
)


@dataclass(frozen=True)
class Name:
    rest: str
    """The name without its side and view, which the views of one exam have in common."""
    side: Side | None
    view: str | None
    is_crop: bool = False


def parse_cbis_id(text: str) -> Name | None:
    match = _CBIS.fullmatch(text)
    return Name(match[1], _SIDES[match[2]], match[3], bool(match[4])) if match else None


def parse_name(stem: str) -> Name:
    """Reads `P12_L_CC`, `case 7 right-mlo` or `0042RCC`. Of two sides or views, neither counts."""
    if cbis := parse_cbis_id(stem):
        return cbis
    sides: set[Side] = set()
    views, rest = set(), []
    for word in re.findall(r"[^\W_]+", stem):
        if word.upper() in _SIDES:
            sides.add(_SIDES[word.upper()])
        elif match := _JOINED.fullmatch(word):
            views.add(match["view"].upper())
            sides.update(_SIDES[side.upper()] for side in match.group("side", "side_after") if side)
            rest += [match["before"]] if match["before"] else []
        else:
            rest.append(word)
    return Name(
        "_".join(rest),
        sides.pop() if len(sides) == 1 else None,
        views.pop() if len(views) == 1 else None,
    )
