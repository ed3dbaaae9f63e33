"""Breast and study scores from the scores of their views."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cad_core.imaging.header import Header, Side
from cad_core.inference.scope import excluded_by_header


@dataclass(frozen=True)
class StudyScores:
    breasts: Mapping[Side | None, float | None]
    """The highest malignancy of each breast's views; None unless all that could be were scored."""

    @property
    def study(self) -> float | None:
        """None if any breast has no score: the other one's would pass for the whole."""
        return highest(self.breasts.values())


def study_scores(views: Mapping[Header, float | None]) -> StudyScores:
    """A view that the model is not meant for, such as a stack, neither counts nor is missed."""
    breasts: dict[Side | None, list[float | None]] = {image.side: [] for image in views}
    for image, score in views.items():
        if not excluded_by_header(image):
            breasts[image.side].append(score)
    return StudyScores({side: highest(scores) for side, scores in breasts.items()})


def highest(scores: Iterable[float | None]) -> float | None:
    """None unless all are known."""
    listed = list(scores)
    known = [score for score in listed if score is not None]
    return max(known) if known and len(known) == len(listed) else None
