"""The experiment as last run, laid out as arms by cases by repeats, with nothing left out."""

from functools import cached_property

from msgspec import Struct

from ...journal.design import Design, FrozenArm, FrozenGrader, joint_spec
from ...journal.events import Rechecked
from ...journal.units import Answer, Cause, Grade
from ..folds.state import State
from .rubrics import GradeResult, rubric_result


class Cell(Struct, frozen=True, gc=False):
    """One answer under one grader: passed, failed, skipped, or ungraded with a cause."""

    passed: bool | None = None
    score: float | None = None
    cause: Cause | None = None
    skipped: bool = False
    grade: Grade | None = None
    rechecked: bool = False


SKIPPED = Cell(skipped=True)
Rows = list[list[Cell]]
"""For each case, a cell for each repeat."""


class GradeTable:
    def __init__(self, state: State, design: Design) -> None:
        self.state = state
        self.design = design
        self.repeats = range(design.repeats)
        self._rows: dict[tuple[str, str], Rows] = {}
        self._skipped = {arm.name: frozenset(arm.skipped) for arm in design.arms}
        self._rubric_results: dict[object, GradeResult] = {}

    @cached_property
    def ids(self) -> list[str]:
        return self.state.revisions.case_ids(self.design)

    @property
    def challengers(self) -> list[FrozenArm]:
        return [arm for arm in self.design.arms if arm.name != self.design.baseline]

    @property
    def baseline(self) -> FrozenArm:
        return self.design.arm(self.design.baseline)

    def skips(self, arm: FrozenArm, case: int) -> bool:
        return self.ids[case] in self._skipped[arm.name]

    def answer(self, arm: FrozenArm, case: int, repeat: int) -> Answer | None:
        return self.state.units.get(Answer, arm.spec, self.design.cases[case], repeat)

    def answers(self, arm: FrozenArm) -> list[list[Answer]]:
        """For each case, the answers that exist."""
        return [
            [
                a
                for r in self.repeats
                if not self.skips(arm, case) and (a := self.answer(arm, case, r))
            ]
            for case in range(len(self.ids))
        ]

    def rows(self, arm: FrozenArm, grader: FrozenGrader) -> Rows:
        if (arm.name, grader.name) not in self._rows:
            self._rows[arm.name, grader.name] = [
                [self.cell(arm, grader, case, repeat) for repeat in self.repeats]
                for case in range(len(self.ids))
            ]
        return self._rows[arm.name, grader.name]

    def cell(self, arm: FrozenArm, grader: FrozenGrader, case: int, repeat: int) -> Cell:
        if self.skips(arm, case):
            return SKIPPED
        answer = self.answer(arm, case, repeat)
        if answer is None or answer.cause:
            return Cell(cause=answer.cause if answer else "pending")
        results = self.state.units
        grade = results.get(Grade, joint_spec(arm.spec, grader.spec), answer.content, repeat)
        if ruling := results.ruling(arm.name, grader, answer):
            return Cell(ruling.passed, float(ruling.passed), grade=grade, rechecked=True)
        if grade is None:
            return Cell(cause="pending")
        result = self._rubric_result(grader, grade) if grade.votes else grade
        return Cell(result.passed, result.score, result.cause, grade=grade)

    def lapsed_rulings(self) -> list[Rechecked]:
        """Those on grades that this design still has, which an edit has since set aside."""
        arms, graders = (
            {a.name: a for a in self.design.arms},
            {g.name: g for g in self.design.graders},
        )
        return [
            ruling
            for ruling in self.state.units.last_rulings()
            for arm, grader, case, repeat in [
                (ruling.arm, ruling.grader, ruling.case, ruling.repeat)
            ]
            if arm in arms and grader in graders and case in self.ids and repeat in self.repeats
            if not self.cell(arms[arm], graders[grader], self.ids.index(case), repeat).rechecked
        ]

    def _rubric_result(self, grader: FrozenGrader, grade: Grade) -> GradeResult:
        # Judges use few distinct scores, so most of a large run repeats an earlier pattern.
        key = grader.name, *[(vote.score, vote.cause) for vote in grade.votes]
        if key not in self._rubric_results:
            self._rubric_results[key] = rubric_result(grader.assertions, grade.votes)
        return self._rubric_results[key]


def case_rate(cells: list[Cell]) -> float | None:
    """The share of a case's graded repeats that passed."""
    graded = [cell.passed for cell in cells if cell.passed is not None]
    return sum(graded) / len(graded) if graded else None
