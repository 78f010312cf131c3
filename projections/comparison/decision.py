"""The rule that turns a comparison with the baseline into pass, fail or inconclusive.

The question is whether an arm can take the baseline's place. Finding no significant difference does
not answer it, since a small enough experiment never finds one. So the arm has to show that it is
not worse by `margin` or more (a test of non-inferiority). With (low, high) as the interval for the
arm's rate minus the baseline's, the first rule that applies decides:

    its cost or time is above the allowed ratio     fail
    too many pairs are ungraded                     inconclusive
    low > -margin                                   pass, if each limited ratio could be measured
    high < 0                                        fail
    otherwise                                       inconclusive

With a margin of 0, only an arm that is shown to be better passes. An interval that lies wholly
between -margin and 0 passes: the arm is worse, but by less than matters. Ungraded pairs come before
the interval because they are seldom missing at random, so those that are left may mislead.

A false pass and a false fail are each an error at one end of the interval, so each is meant to
happen at most `alpha` / 2 of the time. The p value plays no part.
"""

import math
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from ...journal.design import DecisionRule
from ..formatting import counted
from ..grades.scores import MOST_UNGRADED
from ..stats.intervals import Sums, difference_interval
from .pairing import Pairing

Decision = Literal["pass", "fail", "inconclusive"]

_MOST_CASES = 1_000_000
"""The search for enough cases gives up once it has passed this many."""


class Ratios(Struct, frozen=True):
    """The median over cases of the arm's figure divided by the baseline's. It may be infinite."""

    cost: float | None
    time: float | None


class ArmDecision(Struct, frozen=True):
    decision: Decision
    reason: str
    more_cases: int | None = None
    """About how many would settle an inconclusive decision."""


class _Guard(Struct, frozen=True):
    """A limit that the rule puts on one of the ratios."""

    measure: str
    ratio: float | None
    allowed: float


def decide(pairing: Pairing, alpha: float, rule: DecisionRule, ratios: Ratios) -> ArmDecision:
    guards = _guards(rule, ratios)
    for guard in guards:
        if guard.ratio is not None and guard.ratio > guard.allowed:
            reason = (
                f"its median {guard.measure} is {_multiple(guard.ratio)} the baseline's, "
                f"above the allowed {guard.allowed:g}"
            )
            return ArmDecision("fail", reason)

    if not pairing.planned:
        return ArmDecision("inconclusive", "skip leaves no case that both answer")
    if too_sparse(pairing):
        reason = f"{pairing.ungraded:,} of {counted(pairing.planned, 'pair')} are ungraded"
        return ArmDecision("inconclusive", reason)

    match by_interval(pairing.sums, alpha, rule.margin):
        case "pass":
            return _passed_by_interval(pairing.sums, alpha, rule.margin, guards)
        case "fail":
            return ArmDecision("fail", "it is worse than the baseline")
        case "inconclusive":
            return _unsettled(pairing.sums, alpha, rule.margin)


def _guards(rule: DecisionRule, ratios: Ratios) -> list[_Guard]:
    guards: list[_Guard] = []
    if rule.max_cost_ratio is not None:
        guards.append(_Guard("cost", ratios.cost, rule.max_cost_ratio))
    if rule.max_time_ratio is not None:
        guards.append(_Guard("time", ratios.time, rule.max_time_ratio))
    return guards


def _multiple(ratio: float) -> str:
    return "more than any multiple of" if math.isinf(ratio) else f"{ratio:.3g} times"


def _passed_by_interval(
    sums: Sums, alpha: float, margin: float, guards: Iterable[_Guard]
) -> ArmDecision:
    for guard in guards:
        if guard.ratio is None:
            reason = f"its {guard.measure} cannot be compared, since one side's is not known"
            return ArmDecision("inconclusive", reason)
    low, _ = difference_interval(sums, alpha)
    if low > 0:
        return ArmDecision("pass", "it is better than the baseline")
    reason = f"it is not worse than the baseline by {margin * 100:g} points or more"
    return ArmDecision("pass", reason)


def _unsettled(sums: Sums, alpha: float, margin: float) -> ArmDecision:
    if more := more_cases(sums, alpha, margin):
        reason = f"about {counted(more, 'more case')} would settle it"
        return ArmDecision("inconclusive", reason, more_cases=more)
    reason = "more cases are unlikely to settle it; a wider decide.margin could"
    return ArmDecision("inconclusive", reason)


def too_sparse(pairing: Pairing) -> bool:
    return not pairing.differences or pairing.ungraded / pairing.planned > MOST_UNGRADED


def by_interval(sums: Sums, alpha: float, margin: float) -> Decision:
    low, high = difference_interval(sums, alpha)
    if low > -margin:
        return "pass"
    if high < 0:
        return "fail"
    return "inconclusive"


def more_cases(sums: Sums, alpha: float, margin: float) -> int | None:
    """About how many more would settle it, if they went as these did.

    None if no likely number would.
    """

    def settled_by(cases: int) -> bool:
        return by_interval(sums.scaled(cases / sums.cases), alpha, margin) != "inconclusive"

    # Double the cases until there are enough, and then bisect.
    cases = int(sums.cases)
    too_few = cases
    enough = cases * 2
    while not settled_by(enough):
        if enough > _MOST_CASES:
            return None
        too_few = enough
        enough *= 2
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if settled_by(middle):
            enough = middle
        else:
            too_few = middle
    return _round_up(enough - cases)


def _round_up(number: int) -> int:
    """To two significant digits, since it is only a forecast."""
    step = 10 ** max(len(str(number)) - 2, 0)
    return math.ceil(number / step) * step


def overall(decisions: Iterable[Decision]) -> Decision:
    """One arm that fails is a fail. A pass needs at least one arm, and all of them to pass."""
    found = set(decisions)
    if "fail" in found:
        return "fail"
    if found == {"pass"}:
        return "pass"
    return "inconclusive"
