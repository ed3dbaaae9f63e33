"""The BI-RADS mammography lexicon, fifth edition."""

from collections.abc import Iterable
from typing import Literal

LesionKind = Literal["mass", "calcification", "distortion", "asymmetry"]

KINDS: dict[LesionKind, str] = {
    "mass": "Mass",
    "calcification": "Calcifications",
    "distortion": "Architectural distortion",
    "asymmetry": "Asymmetry",
}
DESCRIPTORS: dict[LesionKind, dict[str, tuple[str, ...]]] = {
    "mass": {
        "Shape": ("Oval", "Round", "Irregular"),
        "Margin": ("Circumscribed", "Obscured", "Microlobulated", "Indistinct", "Spiculated"),
        "Density": ("High", "Equal", "Low", "Fat-containing"),
    },
    "calcification": {
        "Morphology": (
            *("Amorphous", "Coarse heterogeneous", "Fine pleomorphic", "Fine linear or branching"),
            *("Skin", "Vascular", "Popcorn-like", "Large rod-like", "Round", "Rim", "Dystrophic"),
            *("Milk of calcium", "Suture"),
        ),
        "Distribution": ("Diffuse", "Regional", "Grouped", "Linear", "Segmental"),
    },
    "distortion": {},
    "asymmetry": {"Type": ("One view", "Global", "Focal", "Developing")},
}
CLOCK = (*(f"{hour} o'clock" for hour in range(1, 13)), "Central", "Retroareolar", "Axillary tail")
DEPTHS = ("Anterior", "Middle", "Posterior")
COMPOSITIONS = {
    "a": "Almost entirely fatty",
    "b": "Scattered fibroglandular density",
    "c": "Heterogeneously dense",
    "d": "Extremely dense",
}
ASSESSMENTS = {
    "0": "Incomplete",
    "1": "Negative",
    "2": "Benign",
    "3": "Probably benign",
    "4": "Suspicious",
    "4A": "Low suspicion",
    "4B": "Moderate suspicion",
    "4C": "High suspicion",
    "5": "Highly suggestive of malignancy",
    "6": "Known biopsy-proven malignancy",
}
RECOMMENDATIONS = (
    "Routine screening",
    "Additional imaging",
    "Comparison with prior examinations",
    "Follow-up in 6 months",
    "Tissue diagnosis",
    "Surgical excision when clinically appropriate",
)
_BY_URGENCY = ("1", "2", "3", "6", "0", "4A", "4", "4B", "4C", "5")


def overall(assessments: Iterable[str]) -> str:
    """The one that most calls for action, which is not always the highest number."""
    return max(filter(None, assessments), key=_BY_URGENCY.index, default="")
