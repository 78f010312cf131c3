"""The limits that a decision rule puts on an arm's cost and time, as ratios to the baseline's."""

import math
from collections.abc import Sequence

from msgspec import Struct

from ...journal.design import DecisionRule, FrozenArm
from ..grades.arm_costs import ArmCosts, median_ratio
from ..grades.table import GradeTable


class Guard(Struct, frozen=True):
    measure: str
    allowed: float
    ratio: float | None
    """The median over cases of the arm's figure divided by the baseline's. It may be infinite."""
    strict_ratio: float | None
    """The same, if each case that a failure left unmeasured was above any limit."""
    rests_on_batches: bool = False
    """Whether it holds depends on the times of batched answers, which have none."""


def guards_of(
    rule: DecisionRule, table: GradeTable, arm: FrozenArm, ours: ArmCosts, theirs: ArmCosts
) -> list[Guard]:
    """`ours` are the arm's costs, and `theirs` the baseline's."""
    if rule.max_cost_ratio is None and rule.max_time_ratio is None:
        return []
    failed_cases: list[int] = []
    for case, answers in enumerate(table.answers(arm)):
        if any(answer.cause for answer in answers):
            failed_cases.append(case)

    guards: list[Guard] = []
    if (allowed := rule.max_cost_ratio) is not None:
        guards.append(_guard("cost", allowed, ours.case_costs(), theirs.case_costs(), failed_cases))
    if (allowed := rule.max_time_ratio) is not None:
        guards.append(_time_guard(allowed, ours, theirs, failed_cases))
    return guards


def _time_guard(
    allowed: float, ours: ArmCosts, theirs: ArmCosts, failed_cases: Sequence[int]
) -> Guard:
    """A few direct calls, such as a pilot's, do not speak for the many that were batched."""
    our_times = ours.case_times()
    their_times = theirs.case_times()
    guard = _guard("time", allowed, our_times, their_times, failed_cases)
    untimed = _left_untimed(ours, our_times) | _left_untimed(theirs, their_times)
    if not untimed:
        return guard

    def holds_if_those_had(ratio: float) -> bool:
        filled = [ratio if case in untimed else time for case, time in enumerate(our_times)]
        against = [1 if case in untimed else time for case, time in enumerate(their_times)]
        return (median_ratio(filled, against) or 0) <= allowed

    if holds_if_those_had(0) == holds_if_those_had(math.inf):
        return guard
    return Guard("time", allowed, None, None, rests_on_batches=True)


def _left_untimed(costs: ArmCosts, times: Sequence[float | None]) -> set[int]:
    batched = costs.batched_cases()
    return {case for case, time in enumerate(times) if time is None and batched[case]}


def _guard(
    measure: str,
    allowed: float,
    ours: Sequence[float | None],
    theirs: Sequence[float | None],
    failed_cases: Sequence[int],
) -> Guard:
    # The cases that time out or overflow are the slow and dear ones.
    at_worst = list(ours)
    for case in failed_cases:
        if at_worst[case] is None:
            at_worst[case] = math.inf
    return Guard(measure, allowed, median_ratio(ours, theirs), median_ratio(at_worst, theirs))


def why_fail(guards: Sequence[Guard]) -> str | None:
    for guard in guards:
        if guard.ratio is not None and guard.ratio > guard.allowed:
            return (
                f"its median {guard.measure} is {_multiple(guard.ratio)} the baseline's, "
                f"above the allowed {guard.allowed:g}"
            )
    return None


def why_not_pass(guards: Sequence[Guard]) -> str | None:
    """A guard may be neither broken nor shown to hold."""
    for guard in guards:
        if guard.rests_on_batches:
            return "its time cannot be compared, since batched answers have none"
        if guard.ratio is None or guard.strict_ratio is None:
            return f"its {guard.measure} cannot be compared, since one side's is not known"
        if guard.strict_ratio > guard.allowed:
            return (
                f"its median {guard.measure} is within the allowed {guard.allowed:g} times the "
                "baseline's only if its ungraded answers are left out"
            )
    return None


class Ratios(Struct, frozen=True):
    """The median over cases of the arm's figure divided by the baseline's, at direct rates."""

    cost: float | None
    time: float | None


def ratios_of(ours: ArmCosts, theirs: ArmCosts) -> Ratios:
    return Ratios(
        cost=_if_finite(median_ratio(ours.case_costs(), theirs.case_costs())),
        time=_if_finite(median_ratio(ours.case_times(), theirs.case_times())),
    )


def _if_finite(ratio: float | None) -> float | None:
    """JSON has no infinity."""
    if ratio is None or math.isinf(ratio):
        return None
    return ratio


def _multiple(ratio: float) -> str:
    return "more than any multiple of" if math.isinf(ratio) else f"{ratio:.3g} times"
