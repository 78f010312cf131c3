"""Events of answers and grades, and of what people make of them."""

from typing import Any

from ..units import Unit
from ..value import Value
from .base import EventBase


class CheckText(Value, frozen=True):
    check: str
    """As the case gives it, shortened."""
    reason: str


class UnitWritten(EventBase, frozen=True):
    unit: Unit
    value: Any = None
    """An answer that is not simply a reply."""
    detail: str = ""
    """A check's reason, an error message or a traceback."""
    reasons: tuple[str, ...] = ()
    """One for each vote or reading."""
    checks: tuple[CheckText, ...] = ()
    """One for each of a case's own checks."""


class AnswerLapsed(EventBase, frozen=True):
    """An image file that it was made from has changed. It and its grades count no longer."""

    spec: str
    content: str
    case: str
    repeat: int
    arm: str | None


class Rechecked(EventBase, frozen=True):
    """A person's ruling on a grade. It stands while `answer`, `content` and `grader_spec` do."""

    arm: str
    grader: str
    case: str
    repeat: int
    answer: str
    """The answer's digest."""
    content: str
    """Of the case."""
    grader_spec: str
    passed: bool
    reason: str
    by: str | None = None
    tool_calls: str = ""
    """As in the grade. The ruling lapses if these change too."""
    images: dict[str, str] = {}
    """The answer's."""


class DrawnAnswer(Value, frozen=True):
    """One row of a file to label."""

    id: str
    arm_spec: str
    """Without any round, so that a label lasts for as long as its answer is unchanged."""
    content: str
    """Of its case."""
    repeat: int
    identity: str
    """A digest of the answer, with any images that it was made from."""
    shown: str
    """The row's `answer_digest`."""


class CasesDrawn(EventBase, frozen=True):
    """A uniform draw of whole cases to label. Only the labels of such a draw correct a judge."""

    seed: int
    grader: str
    grading: str
    """A digest of that grader as it then was."""
    populations: dict[str, str]
    """By an arm's spec, a digest of the cases on which that grader grades it."""
    cases: tuple[str, ...]
    """Their contents."""
    answers: tuple[DrawnAnswer, ...]
    """All that those cases had."""
