"""A frozen calibration: the labels, and the candidate rubrics that are measured against them."""

from typing import Literal

from .design import FrozenGrader
from .value import Value

Split = Literal["train", "validation", "test"]


class Expectation(Value, frozen=True):
    passed: bool | None = None
    score: float | None = None


class FrozenLabel(Value, frozen=True):
    id: str
    content: str
    """Of the answer and the case's fields only, so that a corrected label keeps its units."""
    split: Split
    expected: Expectation
    assertions: dict[str, Expectation] = {}
    rubric: str = ""
    feedback: str = ""
    tags: tuple[str, ...] = ()


class FrozenCandidate(Value, frozen=True):
    name: str
    content: str
    """A digest of its rubrics."""
    rubric_bytes: int
    graders: dict[str, dict[str, FrozenGrader]]
    """By profile, then by the rubric that a label names."""


class Bound(Value, frozen=True):
    min: float | None = None
    max: float | None = None


class Calibration(Value, frozen=True, tag="calibration", tag_field="kind"):
    labels: tuple[FrozenLabel, ...]
    candidates: tuple[FrozenCandidate, ...]
    profiles: tuple[str, ...]
    repeats: int
    score_tolerance: float
    require: dict[str, Bound] = {}


class Selection(Value, frozen=True):
    """The labels that a calibration run covers."""

    split: Split
    tags: tuple[str, ...] = ()
    """If there are any, a label needs one of them."""

    def includes(self, label: FrozenLabel) -> bool:
        if label.split != self.split:
            return False
        return not self.tags or any(tag in label.tags for tag in self.tags)
