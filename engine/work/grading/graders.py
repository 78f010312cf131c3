"""What every grader does, and the two that need no judge: checks and users' Python."""

from abc import ABC, abstractmethod
from typing import Any

from msgspec import Struct

from ....journal.design import FrozenGrader
from ....journal.events import Purpose, UnitWritten
from ....journal.units import Grade
from ....journal.value import digest
from ....projections.folds.texts import as_text
from ...experiment.cases import Case
from ...files.jsontext import as_dict, as_str
from ...paying.planned_call import PlannedCall
from ..catalog import Catalog
from ..context import History, RunContext
from ..python_step import PythonStep
from .checks import Check, Extract
from .patterns import PatternError

_NOTHING_EXTRACTED = "extract found nothing"


class Target(Struct, frozen=True):
    """One answer to be graded, and where its grade is filed."""

    spec: str
    case: Case
    repeat: int
    arm: str | None
    answer: Any
    stand_ins: tuple[int, ...] = ()
    """In planning, the sizes of the answers that are only stand-ins."""

    @property
    def text(self) -> str:
        return as_text(self.answer)

    def grade(self, grader: str, **result: Any) -> Grade:
        case = self.case
        return Grade(
            spec=self.spec,
            content=case.content,
            case=case.id,
            repeat=self.repeat,
            arm=self.arm,
            grader=grader,
            **result,
        )


class Grader(ABC):
    name: str
    fields: list[str]
    """Of a case, that its templates use."""

    @property
    @abstractmethod
    def frozen(self) -> FrozenGrader: ...

    @abstractmethod
    def owed(self, books: History, target: Target) -> list[PlannedCall]:
        """The calls that grading would make. It also finds any mistake in the case, and raises InputError."""

    @abstractmethod
    async def grade(self, desk: RunContext, target: Target) -> UnitWritten: ...


class CheckGrader(Grader):
    def __init__(self, catalog: Catalog, name: str, kind: str) -> None:
        self.name, self._settings = name, catalog.experiment.settings.graders[name]
        self.check, self._extract = (
            Check(catalog.experiment, name, kind),
            Extract(catalog.experiment, name),
        )
        self.fields = self.check.fields

    @property
    def frozen(self) -> FrozenGrader:
        return FrozenGrader(
            self.name, digest(self.name, self._settings, self.check.mark, length=12)
        )

    def owed(self, books: History, target: Target) -> list[PlannedCall]:
        self.check.test_for(target.case)
        return []

    async def grade(self, desk: RunContext, target: Target) -> UnitWritten:
        try:
            text = self._extract.last_match(target.text)
            passed, why = (
                (False, _NOTHING_EXTRACTED)
                if text is None
                else self.check.test_for(target.case)(text)
            )
        except PatternError as error:
            return UnitWritten(
                target.grade(self.name, cause="error", retry=True), detail=str(error)
            )
        return UnitWritten(target.grade(self.name, passed=passed, score=float(passed)), detail=why)


class PythonGrader(Grader):
    def __init__(self, catalog: Catalog, name: str) -> None:
        self.name, self.fields = name, []
        self._settings = settings = catalog.experiment.settings.graders[name]
        self._extract = Extract(catalog.experiment, name)
        place = "graders", name, "python"
        self.step = PythonStep(
            catalog,
            place,
            settings.python or "",
            ("case", "answer"),
            settings.models,
            settings.timeout,
        )

    @property
    def frozen(self) -> FrozenGrader:
        parts = self.name, self._settings.extract, self._settings.version, self.step.identity
        return FrozenGrader(self.name, digest(*parts, length=12))

    def _purpose(self, target: Target) -> Purpose:
        return Purpose("judge", target.case.id, target.repeat, target.arm, self.name)

    def owed(self, books: History, target: Target) -> list[PlannedCall]:
        return self.step.owed(books, target.spec, self._purpose(target))

    async def grade(self, desk: RunContext, target: Target) -> UnitWritten:
        try:
            answer = (
                self._extract.last_match(target.text) if self._settings.extract else target.answer
            )
        except PatternError as error:
            return UnitWritten(
                target.grade(self.name, cause="error", retry=True), detail=str(error)
            )
        if answer is None and self._settings.extract:
            return UnitWritten(
                target.grade(self.name, passed=False, score=0.0), detail=_NOTHING_EXTRACTED
            )
        ran = await self.step.run(desk, self._purpose(target), target.case, answer)
        result, detail = {"cause": ran.cause, "retry": True}, ran.error
        if ran.cause is None:
            try:
                result, detail = (
                    _interpreted(ran.value),
                    as_str(as_dict(ran.value).get("reason")) or "",
                )
            except ValueError as error:
                result, detail = {"cause": "error", "retry": True}, str(error)
        return UnitWritten(
            target.grade(self.name, attempts=ran.attempts, from_python=True, **result),
            detail=detail,
        )


_PASSING_OUTCOMES = ("correct", "pass", "passed")
_PASSING_SCORE = 0.8


def _interpreted(value: Any) -> dict[str, Any]:
    """A grader returns true or false, a score, an outcome's name, or a dict of passed, score and outcome."""
    keys = {bool: "passed", int: "score", float: "score", str: "outcome"}
    given = as_dict(value) or {keys.get(type(value), ""): value}  # pyright: ignore[reportUnknownArgumentType]
    passed, score, outcome = given.get("passed"), given.get("score"), given.get("outcome")
    valid_score = score is None or (isinstance(score, int | float) and 0 <= score <= 1)
    if not (
        valid_score and passed in (None, True, False) and (outcome is None or as_str(outcome))
    ) or (passed is None and score is None and outcome is None):
        raise ValueError(
            f"The grader returned {as_text(value)[:200]}. Return True or False, a score from 0 to 1, the name "
            "of an outcome, or a dict with passed, score, outcome and reason."
        )
    if passed is None:
        passed = (
            str(outcome).casefold() in _PASSING_OUTCOMES
            if score is None
            else score >= _PASSING_SCORE
        )
    return {
        "passed": bool(passed),
        "score": float(passed if score is None else score),
        "outcome": outcome,
    }
