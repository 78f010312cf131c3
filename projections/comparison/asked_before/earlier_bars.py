"""Whether an arm has been given more cases since it first ended inconclusive at a confident bar.

Each finished run of the same arm, under the same grader, is decided again as it stood at its end.
A new bar does not make the earlier look unseen. An ending on too few cases for even a perfect arm
to pass is not counted, so the number of cases that the plan asks for stays enough.
"""

from msgspec import Struct
from msgspec.structs import replace

from ....journal.design import Design, FrozenArm, joint_spec
from ...folds.past_units import PastUnits
from ...folds.state import State
from ...grades.table import GradeTable
from ...stats.looks import FEWEST_UNITS, Look
from ..bars import ArmAtBar, decide_bar
from .endings import (
    Ending,
    Widening,
    cases_left,
    endings_before,
    grading_of,
    units_among,
    widening_since,
)


class _Setting(Struct, frozen=True):
    """The arm as one revision has it."""

    design: Design
    arm: FrozenArm
    units: int


def bar_widening(state: State, design: Design, arm: FrozenArm) -> Widening | None:
    now = _setting(state, design, design, arm)
    grader = design.deciding_grader
    if now is None or grader is None:
        return None
    endings = endings_before(state, lambda then: _setting(state, then, design, arm), now.units)
    if not endings:
        return None
    in_each_round = {ending.setting.arm.spec for ending in endings}
    past = _Past(state, in_each_round | {joint_spec(spec, grader.spec) for spec in in_each_round})
    return widening_since(endings, past.ended_inconclusive, now.units)


def _setting(state: State, then: Design, now: Design, arm: FrozenArm) -> _Setting | None:
    """None if `then` did not hold the same arm to a confident bar, by the same grader."""
    if then.decide is None or not then.decide.confident or grading_of(then) != grading_of(now):
        return None
    for gated in then.gated_arms:
        if gated.plain_spec == arm.plain_spec:
            return _Setting(then, gated, units_among(then, cases_left(state, then, gated)))
    return None


class _Past:
    """Decides endings in order."""

    def __init__(self, state: State, specs: set[str]) -> None:
        self._units = PastUnits(state.units, specs)
        self._state = replace(state, units=self._units.units)
        self._last: _Setting | None = None

    def ended_inconclusive(self, ending: Ending[_Setting]) -> bool:
        changed = self._units.advance_to(ending.position)
        if not changed and ending.setting is self._last:
            return False
        self._last = ending.setting

        design = ending.setting.design
        grader = design.deciding_grader
        assert design.decide is not None and grader is not None
        table = GradeTable(self._state, design)
        results = ArmAtBar(table, ending.setting.arm, grader, design.decide)
        alpha = Look(len(design.gated_arms)).alpha
        if results.graded.sums.clusters < FEWEST_UNITS or not results.could_pass(alpha):
            return False
        return decide_bar(results, alpha).decision == "inconclusive"
