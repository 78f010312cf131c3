"""Whether a comparison has been given more cases since it first ended inconclusive.

Only an early stop records a decision. So each other finished run of the same comparison is
decided again, oldest first, from its own revision and from the units and rulings that there were at
its end. A retry, a regrade or a recheck since then does not change how it ended.

The comparison is the same while the two arms and the deciding grader are unedited. A new margin, a
new guard or another arm beside them does not make the earlier look unseen. Nor does a new round,
whose answers to the same cases are much the same.

Its size is the units that are not skipped, graded or not, so that trying failed calls again is
not taken for adding cases. That goes for a run that stopped early too, since it spoke for them all.
"""

from collections.abc import Sequence
from itertools import filterfalse

from msgspec import Struct
from msgspec.structs import replace

from ....journal.design import DecisionRule, Design, FrozenArm, joint_spec
from ...folds.past_units import PastUnits
from ...folds.state import State
from ...grades.arm_costs import ArmCosts
from ...grades.table import GradeTable
from ...stats.looks import FEWEST_UNITS, Look
from ..decision import decide
from ..guards import guards_of, why_fail
from ..measures import may_be_bounded
from ..paired_case import PairedCase
from ..pairing import Pairing, deciding_pairing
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
    """The comparison as one revision has it."""

    design: Design
    rule: DecisionRule
    arm: FrozenArm
    cases: Sequence[int]
    """The numbers of those that neither arm skips, nor the grader."""
    units: int

    def decides_as(self, other: "_Setting") -> bool:
        """Given the same units. Revisions often differ only in other arms and graders."""
        return (
            self.pairs_as(other)
            and self.rule == other.rule
            and self.design.deciding_grader == other.design.deciding_grader
            and len(self.design.arms) == len(other.design.arms)
            and self.cases == other.cases
            and self.design.cases == other.design.cases
            and self.design.clusters == other.design.clusters
        )

    def pairs_as(self, other: "_Setting") -> bool:
        return self.specs == other.specs and self.design.repeats == other.design.repeats

    @property
    def specs(self) -> tuple[str, str]:
        return self.arm.spec, self.design.arm(self.design.baseline).spec


def widening(state: State, design: Design, arm: FrozenArm) -> Widening | None:
    """For `arm` against the baseline, under the deciding grader."""
    now = _setting(state, design, design, arm)
    if now is None:
        return None
    endings = endings_before(state, lambda then: _setting(state, then, design, arm), now.units)
    if not endings:
        return None
    specs: set[str] = set()
    for ending in endings:
        specs |= specs_deciding(ending.setting.design, ending.setting.arm)
    past = _Past(state, specs)
    return widening_since(endings, past.ended_inconclusive, now.units)


def _setting(state: State, then: Design, now: Design, arm: FrozenArm) -> _Setting | None:
    """None if `then` did not decide between the same two arms, by the same grader."""
    if then.decide is None or then.decide.bars_alone or grading_of(then) != grading_of(now):
        return None
    specs = {arm.plain_spec, now.arm(now.baseline).plain_spec}
    baseline = then.arm(then.baseline)
    for challenger in then.arms:
        if {challenger.plain_spec, baseline.plain_spec} == specs:
            cases = cases_left(state, then, challenger, baseline)
            return _Setting(then, then.decide, challenger, cases, units_among(then, cases))
    return None


def specs_deciding(design: Design, arm: FrozenArm) -> set[str]:
    """Of the units that the comparison rests on, whichever arm is the baseline."""
    ours = arm.spec
    theirs = design.arm(design.baseline).spec
    specs = {ours, theirs}
    if grader := design.deciding_grader:
        specs |= {joint_spec(ours, grader.spec), joint_spec(theirs, grader.spec)}
    elif panel := design.panel:
        specs |= {joint_spec(theirs, ours, panel.spec), joint_spec(ours, theirs, panel.spec)}
    return specs


class _Past:
    """Decides endings in order. A case is paired again only if it has changed since the last."""

    def __init__(self, state: State, specs: set[str]) -> None:
        self._units = PastUnits(state.units, specs)
        self._state = replace(state, units=self._units.units)
        self._paired: dict[str, PairedCase] = {}
        """By content."""
        self._last: _Setting | None = None

    def ended_inconclusive(self, ending: Ending[_Setting]) -> bool:
        """It is asked only until it says yes."""
        setting = ending.setting
        changed = self._units.advance_to(ending.position)
        last = self._last
        self._last = setting
        if last and not changed and setting.decides_as(last):
            return False
        if last and not setting.pairs_as(last):
            self._paired.clear()
        for content in changed:
            self._paired.pop(content, None)
        if stop := self._state.stops.of_run(ending.run).get(setting.arm.name):
            return stop.decision == "inconclusive"
        return self._is_inconclusive(setting)

    def _is_inconclusive(self, setting: _Setting) -> bool:
        pairing = self._pairing(setting)
        if pairing.sums.clusters < FEWEST_UNITS:
            return False
        look = Look(arms_compared=len(setting.design.arms) - 1)
        # A pass that only a guard held back is left as one, since the cases had settled it.
        if decide(pairing, look, setting.rule.margin).decision != "inconclusive":
            return False
        table = GradeTable(self._state, setting.design)
        ours = ArmCosts(table, setting.arm)
        theirs = ArmCosts(table, table.baseline)
        return why_fail(guards_of(setting.rule, table, setting.arm, ours, theirs)) is None

    def _pairing(self, setting: _Setting) -> Pairing:
        design = setting.design
        contents = [design.cases[case] for case in setting.cases]
        unpaired = tuple(filterfalse(self._paired.__contains__, contents))
        table = GradeTable(self._state, replace(design, cases=unpaired, clusters=()))
        for case, paired in deciding_pairing(table, setting.arm).cases.items():
            self._paired[unpaired[case]] = paired
        results = [self._paired[content] for content in contents]
        cases = dict(zip(setting.cases, results, strict=True))
        grader = design.deciding_grader
        bounded = (
            setting.rule.measure == "pass_rate" or not grader or may_be_bounded(design, grader)
        )
        return Pairing(cases, design.clusters, setting.rule.measure, bounded)
