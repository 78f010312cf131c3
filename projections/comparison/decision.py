"""The rule that turns an interval into pass, fail or inconclusive."""

import math
from collections.abc import Iterable
from typing import Literal

from ...journal.design import DecisionRule
from ..formatting import counted
from ..grades.scores import MOST_UNGRADED
from ..stats.intervals import Sums, difference_interval
from .pairing import Pairing

Decision = Literal["pass", "fail", "inconclusive"]
_MOST_CASES = 1_000_000


def by_interval(sums: Sums, alpha: float, margin: float) -> Decision:
    low, high = difference_interval(sums, alpha)
    if low > -margin:
        return "pass"
    return "fail" if high < 0 else "inconclusive"


def too_sparse(pairing: Pairing) -> bool:
    return not pairing.differences or pairing.ungraded / pairing.planned > MOST_UNGRADED


def more_cases(sums: Sums, alpha: float, margin: float) -> int | None:
    """About how many more would settle it, if they went as these did. None if no likely number would."""

    def settled(cases: int) -> bool:
        return by_interval(sums.scaled(cases / sums.n), alpha, margin) != "inconclusive"

    low, high = int(sums.n), int(sums.n) * 2
    while not settled(high):
        if high > _MOST_CASES:
            return None
        low, high = high, high * 2
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if settled(middle) else (middle, high)
    extra = high - int(sums.n)
    step = 10 ** max(len(str(extra)) - 2, 0)
    return math.ceil(extra / step) * step


def decide(
    pairing: Pairing,
    alpha: float,
    rule: DecisionRule,
    cost_ratio: float | None,
    time_ratio: float | None,
) -> tuple[Decision, str, int | None]:
    """The decision, its reason, and how many more cases would settle an inconclusive one."""
    guards = [("cost", cost_ratio, rule.max_cost_ratio), ("time", time_ratio, rule.max_time_ratio)]
    for what, found, most in guards:
        if most is not None and found is not None and found > most:
            times = "more than any multiple of" if math.isinf(found) else f"{found:.3g} times"
            return (
                "fail",
                f"its median {what} is {times} the baseline's, above the allowed {most:g}",
                None,
            )
    if not pairing.planned:
        return "inconclusive", "skip leaves no case that both answer", None
    if too_sparse(pairing):
        return (
            "inconclusive",
            f"{pairing.ungraded:,} of {counted(pairing.planned, 'pair')} are ungraded",
            None,
        )
    decision = by_interval(pairing.sums, alpha, rule.margin)
    if decision == "fail":
        return decision, "it is worse than the baseline", None
    if decision == "inconclusive":
        if more := more_cases(pairing.sums, alpha, rule.margin):
            return decision, f"about {counted(more, 'more case')} would settle it", more
        return decision, "more cases are unlikely to settle it; a wider decide.margin could", None
    for what, found, most in guards:
        if most is not None and found is None:
            return (
                "inconclusive",
                f"its {what} cannot be compared, since one side's is not known",
                None,
            )
    if difference_interval(pairing.sums, alpha)[0] > 0:
        return decision, "it is better than the baseline", None
    return (
        decision,
        f"it is not worse than the baseline by {rule.margin * 100:g} points or more",
        None,
    )


def overall(decisions: Iterable[Decision]) -> Decision:
    found = set(decisions)
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "inconclusive"
