"""Whether earlier runs left so little of a comparison to buy that a stop would be a loss."""

from msgspec.structs import replace

from ....journal.design import Design, FrozenArm
from ...folds.past_units import PastUnits
from ...folds.state import State
from ...grades.table import GradeTable
from ..asked_before.earlier_endings import specs_deciding
from ..asked_before.endings import cases_left
from ..pairing import is_pending

NEARLY_ALL = 0.9


def is_to_finish(state: State, design: Design, arm: FrozenArm, stretch_began: int) -> bool:
    """By the ordinary rule. Nothing that this stretch of runs has bought counts."""
    if _stands_stopped(state, design, arm):
        return False
    past = PastUnits(state.units, specs_deciding(design, arm))
    touched = past.advance_to(stretch_began)
    then = replace(state, units=past.units)
    cases = cases_left(state, design, arm, design.arm(design.baseline))
    needed = NEARLY_ALL * len(cases)
    contents = [design.cases[case] for case in cases if design.cases[case] in touched]
    if len(contents) < needed:
        return False
    bought = 0
    for content in contents:
        bought += _is_bought(GradeTable(then, replace(design, cases=(content,), clusters=())), arm)
    return bought >= needed


def _is_bought(one_case: GradeTable, arm: FrozenArm) -> bool:
    grader = one_case.design.deciding_grader
    if grader is None or grader.judges:
        return not is_pending(one_case, arm)
    # With no judge to pay, the answers are what a stop would save.
    for repeat in one_case.repeats:
        if not all(one_case.answer(each, 0, repeat) for each in (arm, one_case.baseline)):
            return False
    return True


def _stands_stopped(state: State, design: Design, arm: FrozenArm) -> bool:
    """Running an unedited file again keeps its stop, however late that came."""
    for run in reversed(state.runs.all):
        then = state.revisions.numbered(run.revision).design
        if not isinstance(then, Design):
            continue
        if then != design:
            return False
        if arm.name in state.stops.of_run(run.number):
            return True
        if run.finished:
            return False
    return False
