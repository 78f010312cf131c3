"""The kinds of check, what every kind shares, and the grader that is one check."""

from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from .....journal.design import FrozenGrader
from .....journal.events import Purpose, UnitWritten
from .....journal.value import digest
from .....projections.formatting import Notice
from .....projections.grades.thresholds import complement
from ....errors import Place
from ....experiment.cases import Case
from ....experiment.rules.kinds import GRADER_KINDS, kind_of
from ....files.numbers import DecimalMark
from ...context import Context
from ...reasoning import names_a_mark
from ..extract import NOTHING_EXTRACTED, Extract
from ..grader import AnswerToGrade, Columns, Grader
from ..patterns import PatternError
from .check import Check, Checked, CheckResult, CheckSetup, Test
from .field_data import data_identity
from .json_check import Json
from .number_check import Number
from .schema_check import JsonSchema
from .similar_check import Similar
from .text_checks import Contains, Equals, Regex
from .tool_call_check import ToolCall


def _math(setup: CheckSetup) -> Check:
    from .math_check import Math  # It takes longer to load than all the others.

    return Math(setup)


KINDS: Mapping[str, Callable[[CheckSetup], Check]] = {
    "equals": Equals,
    "contains": Contains,
    "regex": Regex,
    "number": Number,
    "json": Json,
    "json_schema": JsonSchema,
    "tool_call": ToolCall,
    "similar": Similar,
    "math": _math,
}


class WholeCheck:
    """A check of any kind, with its `extract` and its `negate`."""

    def __init__(self, setup: CheckSetup, leaves_threshold: bool = False) -> None:
        """With `leaves_threshold`, what it measures gets no verdict until the grade is read."""
        self._leaves_threshold = leaves_threshold
        settings = setup.settings
        self._kind = kind_of(settings, GRADER_KINDS)
        self.check = KINDS[self._kind](setup)
        self._place = setup.place
        self._extract = Extract(setup.place, settings, setup.matcher)
        self.negate = settings.negate
        names_one = names_a_mark(self.check.words, settings.extract)
        self.with_reasoning = settings.with_reasoning or names_one

    def test_for(self, case: Case, decimal_mark: DecimalMark, place: Place | None = None) -> Test:
        """Raises InputError if the case gives nothing usable to compare with."""
        try:
            return self.check.test_for(case, decimal_mark)
        except ValueError as error:
            cure = ' Set cases.decimal to "." or ",".' if "ambiguous" in str(error) else ""
            place = (place or self._place).at(self._kind)
            raise place.error(f"on {case.where}, {error}.{cure}") from None

    async def result(
        self, context: Context, answer: AnswerToGrade, purpose: Purpose, decimal_mark: DecimalMark
    ) -> CheckResult:
        test = self.test_for(answer.case, decimal_mark)
        if not self.check.makes_calls:
            context.require_run()
        try:
            # Nothing can be extracted from a stand-in, but its calls must still be planned.
            text = answer.text if answer.stand_ins else self._extract.last_match(answer.text)
            if text is None:
                return CheckResult(False, NOTHING_EXTRACTED)
            result = await test(Checked(context, answer, text, purpose))
        except PatternError as error:
            return CheckResult(None, str(error), cause="error")
        is_measured = self.check.threshold is not None and result.score is not None
        if is_measured and self._leaves_threshold:
            return replace(result, passed=None)
        return negated(result) if self.negate else result


def negated(result: CheckResult) -> CheckResult:
    if result.passed is None or result.when_negated == "same":
        return result
    if result.when_negated == "unreadable":
        return replace(result, passed=None, score=None, cause="unreadable")
    score = None if result.score is None else 1 - result.score
    reason = f"{result.reason}, which negate rules out" if result.passed else result.reason
    return replace(result, passed=not result.passed, score=score, reason=reason)


class CheckGrader(Grader):
    def __init__(self, name: str, setup: CheckSetup) -> None:
        self.name = name
        self._settings = setup.settings
        self._whole = WholeCheck(setup, leaves_threshold=True)
        self.check = self._whole.check
        self.fields = self.check.fields
        self.with_reasoning = self._whole.with_reasoning

    def notices(self) -> Iterator[Notice]:
        for doubt in self.check.doubts:
            yield Notice("doubtful_check", f'For "{self.name}", {doubt}')

    def freeze(self, columns: Columns) -> FrozenGrader:
        settings = replace(self._settings, skip=None, threshold=None, timeout=None)
        decimal_mark = columns.decimal_marks[self.name]
        identity = self.check.identity
        # `json` passes either reading, and its released specs have no such part.
        if self.check.takes_json and settings.json is None:
            identity += data_identity(columns.cases, self.fields)
        spec = digest(self.name, settings, decimal_mark, *identity, length=12)
        threshold = self.check.threshold
        if threshold is not None and settings.negate:
            return FrozenGrader(self.name, spec, threshold=complement(threshold), negated=True)
        return FrozenGrader(self.name, spec, threshold=threshold)

    async def grade(self, context: Context, answer: AnswerToGrade) -> None:
        purpose = Purpose("judge", answer.case.id, answer.repeat, answer.arm, self.name)
        decimal_mark = answer.columns.decimal_marks[self.name]
        result = await self._whole.result(context, answer, purpose, decimal_mark)
        grade = answer.grade(
            self.name,
            passed=result.passed,
            score=result.score_to_file if self.check.threshold is None else result.score,
            cause=result.cause,
            retry=result.cause == "error",
            attempts=result.attempts,
            tool_calls=result.tool_calls,
        )
        needs_no_reason = result.passed and result.score is None
        context.write(UnitWritten(grade, detail="" if needs_no_reason else result.reason))
