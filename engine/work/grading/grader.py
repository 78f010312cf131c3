"""What every grader is given, and what it does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Protocol

from msgspec import Struct

from ....journal.design import FrozenGrader
from ....journal.units import Answer, Grade
from ....projections.folds.texts import as_text
from ....projections.formatting import Notice
from ...experiment.cases import INPUT_FIELDS, Case
from ...experiment.templates.template import Condition
from ...files.numbers import DecimalMark
from ..context import Context
from ..reasoning import without_reasoning


class Columns(Struct, frozen=True):
    """What is known of the cases only once their file is read.

    Graders say which fields that file must have, so they are built first, and are handed this.
    """

    names: Collection[str]
    judges_input: Sequence[str]
    """The fields that judges are shown, unless they have a `context` template."""
    decimal_marks: Mapping[str, DecimalMark] = {}
    """By check, that of the columns which hold its expected numbers."""
    decimal_mark_of: Callable[[Collection[str]], DecimalMark] = lambda _: "."
    """That of any columns."""
    cases: Sequence[Case] = ()


def judges_input(
    in_prompts: Sequence[str], as_answers: Collection[str], columns: Collection[str]
) -> list[str]:
    """The fields that the arms' prompts use, or else the first with a usual name for an input."""
    allowed = set(columns) - set(as_answers)
    # Sorted, so that reordering the arms buys nothing.
    if shown := sorted(allowed.intersection(in_prompts)):
        return shown
    return [name for name in INPUT_FIELDS if name in allowed][:1]


class AnswerToGrade(Struct, frozen=True):
    spec: str
    """What its grade is filed under."""
    case: Case
    columns: Columns
    repeat: int
    arm: str | None
    """None for a label's answer."""
    value: Any
    stand_ins: tuple[int, ...] = ()
    """In a plan, its size if it is only a stand-in."""
    had_reasoning: bool = False
    """Some was taken out of its value."""
    unit: Answer | None = None
    """None for a stand-in, and for a label's answer."""

    @property
    def text(self) -> str:
        return as_text(self.value)

    def grade(self, grader: str, **result: Any) -> Grade:
        return Grade(
            spec=self.spec,
            content=self.case.content,
            case=self.case.id,
            repeat=self.repeat,
            arm=self.arm,
            grader=grader,
            **result,
        )


class ReadsAnswers(Protocol):
    with_reasoning: bool
    """Whether the user asks that it read an answer's reasoning too."""


def as_read_by(reader: ReadsAnswers, answer: Any) -> Any:
    return answer if reader.with_reasoning else without_reasoning(answer)


class Grader(ABC):
    name: str
    with_reasoning: bool = False
    fields: Sequence[str] = ()
    """Those of a case that its templates use."""
    skip: Condition | None = None

    def notices(self) -> Iterable[Notice]:
        """What the plan should warn of."""
        return ()

    def skips(self, case: Case) -> bool:
        return self.skip is not None and self.skip.holds(case.fields, case.where)

    @abstractmethod
    def freeze(self, columns: Columns) -> FrozenGrader: ...

    @abstractmethod
    async def grade(self, context: Context, answer: AnswerToGrade) -> None:
        """Write the answer's grade. Raises InputError for a mistake in the case."""
