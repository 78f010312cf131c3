"""A grader that is a user's function."""

from typing import Any

from msgspec.structs import asdict, replace

from ....journal.design import FrozenGrader
from ....journal.events import Purpose, UnitWritten
from ....journal.units import Grade
from ....journal.value import digest
from ...errors import Place
from ...experiment.settings import GraderSettings
from ...files.jsontext import as_dict, as_str
from ..context import Context, RunContext
from ..python_step import PythonStep, StepResult
from ..reasoning import names_a_mark
from .extract import NOTHING_EXTRACTED, Extract
from .grader import AnswerToGrade, Columns, Grader
from .kept_grades import KeptGrades
from .patterns import PatternError
from .returned import (
    NOT_FINITE,
    has_null_score,
    is_not_applicable,
    read_measured,
    read_returned,
    says_not_applicable,
    what_to_return,
)


class PythonGrader(Grader):
    def __init__(self, place: Place, name: str, settings: GraderSettings, step: PythonStep) -> None:
        self.name = name
        self._settings = settings
        self._extract = Extract(place, settings)
        self._step = step
        self._kept = KeptGrades()
        self._measures = settings.threshold is not None
        self.with_reasoning = settings.with_reasoning or names_a_mark(settings.extract)

    def freeze(self, columns: Columns) -> FrozenGrader:
        settings = self._settings
        decided_by = [self.name, settings.extract, settings.version, self._step.identity]
        if settings.with_reasoning:
            decided_by.append("with_reasoning")
        if self._measures:
            decided_by.append("threshold")  # Not its value, which the projections apply.
        return FrozenGrader(self.name, digest(*decided_by, length=12), threshold=settings.threshold)

    async def grade(self, context: Context, answer: AnswerToGrade) -> None:
        earlier = self._from_earlier_edition(context, answer) or self._kept.find(context, answer)
        if earlier:
            context.write(earlier)
            return
        purpose = Purpose("judge", answer.case.id, answer.repeat, answer.arm, self.name)
        run_context = context.require_run(
            self._step.likely_calls(context.state, answer.spec, purpose)
        )
        context.write(await self._grade(run_context, purpose, answer))

    def _from_earlier_edition(self, context: Context, answer: AnswerToGrade) -> UnitWritten | None:
        """The function may spend money unseen, so it is not run again on the same answer."""
        grade = context.state.units.get(Grade, answer.spec, answer.case.content, answer.repeat)
        if grade is None or grade.retry or answer.had_reasoning:
            return None
        if is_not_applicable(grade.outcome) and not grade.passed:
            grade = replace(grade, passed=None, score=None, cause="not_applicable")
        grade = replace(grade, sdk=self._step.sdk)
        return UnitWritten(grade, detail=context.texts.written(grade).detail)

    async def _grade(
        self, run_context: RunContext, purpose: Purpose, answer: AnswerToGrade
    ) -> UnitWritten:
        value = answer.value
        if self._settings.extract:
            try:
                value = self._extract.last_match(answer.text)
            except PatternError as error:
                grade = answer.grade(self.name, cause="error", retry=True)
                return UnitWritten(grade, detail=str(error))
            if value is None:
                score = None if self._measures else 0.0
                grade = answer.grade(self.name, passed=False, score=score)
                return UnitWritten(grade, detail=NOTHING_EXTRACTED)
        result = await self._step.run(run_context, purpose, answer.case, value)
        return self._unit_for(answer, result)

    def _unit_for(self, answer: AnswerToGrade, result: StepResult) -> UnitWritten:
        def unit(detail: str, **fields: Any) -> UnitWritten:
            grade = answer.grade(
                self.name, attempts=result.attempts, from_python=True, sdk=self._step.sdk, **fields
            )
            return UnitWritten(grade, detail=detail)

        if result.cause:
            return unit(result.error, cause=result.cause, retry=True)
        reason = as_str(as_dict(result.value).get("reason")) or ""
        if self._measures and result.not_finite and has_null_score(result.value):
            return unit(NOT_FINITE, cause="error", retry=True)
        if says_not_applicable(result.value):
            return unit(reason, cause="not_applicable")
        read = read_measured if self._measures else read_returned
        returned = read(result.value)
        if returned is None:
            return unit(what_to_return(result.value, self._measures), cause="error", retry=True)
        return unit(reason, **asdict(returned))
