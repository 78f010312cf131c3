"""The experiment as last run, laid out as arms by cases by repeats, with nothing left out.

The layout comes from the design, and not from the units that happen to exist. So work that has not
been done shows as pending, and units from other revisions do not show at all. Here a `case` is a
case's number, counted from 0 in the file's order.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

from msgspec import Struct

from ...journal.design import Design, FrozenArm, FrozenGrader, joint_spec
from ...journal.events import Rechecked
from ...journal.units import Answer, Cause, Grade
from ..folds.state import State
from ..folds.units import FiledUnit
from ..stats.stopping import alpha_after_stop
from .rubrics import GradeResult, rubric_result
from .thresholds import measured_result, score_beside


class Cell(Struct, frozen=True, gc=False):
    """One answer under one grader: passed, failed, skipped, or ungraded with a cause."""

    passed: bool | None = None
    score: float | None = None
    cause: Cause | None = None
    skipped: bool = False
    filed: FiledUnit | None = None
    """Its grade, as the fold keeps it."""
    rechecked: bool = False
    """A person's ruling gave the result, in place of the grade."""

    @property
    def grade(self) -> Grade | None:
        return _grade_in(self.filed)


def _grade_in(filed: FiledUnit | None) -> Grade | None:
    unit = filed.unit if filed else None
    return unit if isinstance(unit, Grade) else None


SKIPPED = Cell(skipped=True)
PENDING = Cell(cause="pending")

Rows = list[list[Cell]]
"""For each case, a cell for each repeat."""


class Cut(Struct, frozen=True):
    """What an early stop leaves of an arm."""

    left_out: frozenset[str]
    """Ids of the cases after the stop. They count as skipped."""
    share: float
    """Of the clusters or cases, that which came before it."""
    cases: int


class GradeTable:
    def __init__(self, state: State, design: Design, cuts: Mapping[str, Cut] | None = None) -> None:
        """`cuts` are by arm."""
        self.cuts = cuts or {}
        self.state = state
        self.design = design
        self.repeats = range(design.repeats)
        self._skipped_ids = {arm.name: frozenset(arm.skipped) for arm in design.arms}
        for name, cut in self.cuts.items():
            self._skipped_ids[name] |= cut.left_out
        self._ids_not_graded = {each.name: frozenset(each.skipped) for each in design.graders}
        self._rows: dict[tuple[str, str], Rows] = {}
        self._odd_answers: dict[str, list[Answer]] = {}
        self._rubric_results: dict[object, GradeResult] = {}

    @cached_property
    def ids(self) -> list[str]:
        """Each case's id, by its number."""
        return self.state.revisions.case_ids(self.design)

    @property
    def cases(self) -> range:
        return range(len(self.design.cases))

    @property
    def baseline(self) -> FrozenArm:
        return self.design.arm(self.design.baseline)

    @property
    def challengers(self) -> list[FrozenArm]:
        """Every arm but the baseline."""
        return [arm for arm in self.design.arms if arm.name != self.design.baseline]

    def skips(self, arm: FrozenArm, case: int) -> bool:
        return self.ids[case] in self._skipped_ids[arm.name]

    def whole(self) -> "GradeTable":
        """With whatever came after an early stop."""
        return GradeTable(self.state, self.design) if self.cuts else self

    def is_after_stop(self, arm: str, case: int) -> bool:
        return arm in self.cuts and self.ids[case] in self.cuts[arm].left_out

    def alpha_for(self, alpha: float, *arms: FrozenArm) -> float:
        """For an interval on these arms. It is smaller if one of them stopped early."""
        shares = [self.cuts[arm.name].share for arm in arms if arm.name in self.cuts]
        return alpha_after_stop(alpha, min(shares, default=1))

    def grader_skips(self, grader: FrozenGrader, case: int) -> bool:
        return self.ids[case] in self._ids_not_graded.get(grader.name, ())

    def answer(self, arm: FrozenArm, case: int, repeat: int) -> Answer | None:
        return self.state.units.get(Answer, arm.spec, self.design.cases[case], repeat)

    def answers(self, arm: FrozenArm) -> Iterator[list[Answer]]:
        """For each case, the answers that exist. A case that the arm skips has none."""
        return (self._case_answers(arm, case) for case in self.cases)

    def odd_answers(self, arm: FrozenArm) -> list[Answer]:
        """Those with a cause, or that lost a secret. Warnings are about these."""
        if arm.name not in self._odd_answers:
            answers = chain.from_iterable(self.answers(arm))
            self._odd_answers[arm.name] = [each for each in answers if each.cause or each.redacted]
        return self._odd_answers[arm.name]

    def _case_answers(self, arm: FrozenArm, case: int) -> list[Answer]:
        if self.skips(arm, case):
            return []
        answers: list[Answer] = []
        for repeat in self.repeats:
            if answer := self.answer(arm, case, repeat):
                answers.append(answer)
        return answers

    def rows(self, arm: FrozenArm, grader: FrozenGrader) -> Rows:
        key = arm.name, grader.name
        if key not in self._rows:
            self._rows[key] = [self.row(arm, grader, case) for case in self.cases]
        return self._rows[key]

    def row(self, arm: FrozenArm, grader: FrozenGrader, case: int) -> list[Cell]:
        return [self.cell(arm, grader, case, repeat) for repeat in self.repeats]

    def cells(self, arm: FrozenArm, grader: FrozenGrader) -> list[Cell]:
        """The rows, end to end."""
        return list(chain.from_iterable(self.rows(arm, grader)))

    def cell(self, arm: FrozenArm, grader: FrozenGrader, case: int, repeat: int) -> Cell:
        if self.skips(arm, case) or self.grader_skips(grader, case):
            return SKIPPED
        answer = self.answer(arm, case, repeat)
        if answer is None:
            return PENDING
        if answer.cause:
            return Cell(cause=answer.cause)
        units = self.state.units
        filed = units.filed(joint_spec(arm.spec, grader.spec), self.design.cases[case], repeat)
        grade = _grade_in(filed)
        if ruling := units.ruling(arm.name, grader, answer, grade):
            score = score_beside(grader, grade, ruling.passed)
            return Cell(ruling.passed, score, filed=filed, rechecked=True)
        if grade is None:
            return PENDING
        result = self._result(grader, grade)
        return Cell(result.passed, result.score, result.cause, filed=filed)

    def _result(self, grader: FrozenGrader, grade: Grade) -> GradeResult | Grade:
        if grade.votes and not grade.checks:
            return self._rubric_result(grader, grade)
        if grader.threshold is not None:
            return measured_result(grader, grade)
        # Any other grade holds the result itself.
        return grade

    def _rubric_result(self, grader: FrozenGrader, grade: Grade) -> GradeResult:
        # Judges use few distinct scores, so most of a large run repeats an earlier pattern.
        key = grader.name, *[(vote.score, vote.cause) for vote in grade.votes]
        if key not in self._rubric_results:
            self._rubric_results[key] = rubric_result(grader.assertions, grade.votes)
        return self._rubric_results[key]

    def lapsed_rulings(self) -> list[Rechecked]:
        """Those on grades that this design still has, which an edit has since set aside."""
        arms = {arm.name: arm for arm in self.design.arms}
        graders = {grader.name: grader for grader in self.design.graders}
        lapsed: list[Rechecked] = []
        for ruling in self.state.units.last_rulings():
            if ruling.arm not in arms or ruling.grader not in graders:
                continue
            if ruling.case not in self.ids or ruling.repeat not in self.repeats:
                continue
            case = self.ids.index(ruling.case)
            cell = self.cell(arms[ruling.arm], graders[ruling.grader], case, ruling.repeat)
            if not cell.rechecked:
                lapsed.append(ruling)
        return lapsed


def case_rate(cells: Sequence[Cell]) -> float | None:
    """The share of a case's graded repeats that passed."""
    graded = [cell.passed for cell in cells if cell.passed is not None]
    return sum(graded) / len(graded) if graded else None
