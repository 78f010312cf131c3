"""The deciding grader's results, beside the labels of the cases that were drawn.

Every label counts, even where the judge gave no verdict: which answers it abstains on, or breaks
on, may be its bias. There the judge is taken to have said "fail", on the drawn cases and on all the
others. Any fixed value would keep the correction unbiased. Only an answer that never came, and so
has no label, stays ungraded.

Rulings are left out. People overrule the mistakes that they meet, which are those on the drawn
cases, and the judge would then look better there than it is on the rest.
"""

from collections.abc import Mapping
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import FrozenArm
from ...journal.events import CasesDrawn, DrawnAnswer
from ..formatting import counted
from .drawn import Obstacle, identity_of, why_outdated
from .table import Cell, GradeTable, Rows

_NO_VERDICT = Cell(passed=False)


class LabelledArm(Struct, frozen=True):
    judged: Rows
    labelled: Mapping[int, list[Cell]]
    """By case. It is empty if there is a `problem`."""
    problem: Obstacle | None = None
    """Why the labels do not speak for this arm."""


class Labelled:
    def __init__(self, table: GradeTable) -> None:
        """The table's design must decide by labels."""
        design = table.design
        rule = design.decide
        grader = design.deciding_grader
        assert rule is not None and rule.labels is not None and grader is not None
        self.rule = rule
        self.grader = grader
        self.draw: CasesDrawn | None = table.state.draws.by_position.get(rule.labels.draw or 0)
        self._passed = rule.labels.passed
        self.table = table
        if table.state.units.rulings:
            units = replace(table.state.units, rulings={})
            self.table = GradeTable(replace(table.state, units=units), design)
        self._arms: dict[str, LabelledArm] = {}

    @classmethod
    def of(cls, table: GradeTable) -> "Labelled | None":
        rule = table.design.decide
        return cls(table) if rule and rule.labels is not None else None

    def arm(self, arm: FrozenArm) -> LabelledArm:
        if arm.name not in self._arms:
            judged = self._verdicts(arm)
            problem = self._problem(arm, judged)
            labelled = {} if problem else self._labelled_rows(arm, judged)
            self._arms[arm.name] = LabelledArm(judged, labelled, problem)
        return self._arms[arm.name]

    def _verdicts(self, arm: FrozenArm) -> Rows:
        """The judge's, with one for every answer that can be labelled."""
        rows = [list(row) for row in self.table.rows(arm, self.grader)]
        for case, row in enumerate(rows):
            for repeat, cell in enumerate(row):
                is_ungraded = cell.passed is None and not cell.skipped and cell.cause != "pending"
                if is_ungraded and identity_of(self.table.answer(arm, case, repeat)):
                    row[repeat] = _NO_VERDICT
        return rows

    @cached_property
    def _drawn_cases(self) -> list[int]:
        drawn = set(self.draw.cases if self.draw else ())
        return [case for case, content in enumerate(self.table.design.cases) if content in drawn]

    @cached_property
    def _drawn_answers(self) -> dict[tuple[str, str, int], DrawnAnswer]:
        answers = self.draw.answers if self.draw else ()
        return {(each.arm_spec, each.content, each.repeat): each for each in answers}

    def _drawn_answer(self, arm: FrozenArm, case: int, repeat: int) -> DrawnAnswer | None:
        return self._drawn_answers.get((arm.plain_spec, self.table.design.cases[case], repeat))

    def _problem(self, arm: FrozenArm, judged: Rows) -> Obstacle | None:
        if problem := why_outdated(self.draw, self.table.design, self.table.ids, arm):
            return problem
        if any(cell.cause == "pending" for row in judged for cell in row):
            return Obstacle(f'some results of "{arm.name}" are pending', "Finish the run")
        changed = 0
        for case in self._drawn_cases:
            if not judged[case][0].skipped:
                changed += sum(self._has_changed(arm, case, each) for each in self.table.repeats)
        if changed:
            answers = counted(changed, "new answer")
            return Obstacle(f'the drawn cases have {answers} from "{arm.name}"')
        return None

    def _has_changed(self, arm: FrozenArm, case: int, repeat: int) -> bool:
        drawn = self._drawn_answer(arm, case, repeat)
        then = drawn.identity if drawn else None
        return identity_of(self.table.answer(arm, case, repeat)) != then

    def _labelled_rows(self, arm: FrozenArm, judged: Rows) -> dict[int, list[Cell]]:
        rows: dict[int, list[Cell]] = {}
        for case in self._drawn_cases:
            rows[case] = list(judged[case])
            for repeat, cell in enumerate(judged[case]):
                drawn = self._drawn_answer(arm, case, repeat)
                if drawn and not cell.skipped:
                    rows[case][repeat] = Cell(self._passed[drawn.id])
        return rows
