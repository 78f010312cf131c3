"""The rule that turns a comparison with the baseline into pass, fail or inconclusive.

The question is whether an arm can take the baseline's place. Finding no significant difference does
not answer it, since a small enough experiment never finds one. So the arm has to show that it is
not worse by `margin` or more (a test of non-inferiority). With (low, high) as the interval for the
arm's rate minus the baseline's, the first rule that applies decides:

    any case is pending                             inconclusive
    its cost or time is above the allowed ratio     fail
    too many pairs are ungraded                     inconclusive
    low > -margin                                   pass, unless something below objects
    high < 0, and the mean is -margin or less       fail
    otherwise                                       inconclusive

With a margin of 0, only an arm that is shown to be better passes. An interval that lies wholly
between -margin and 0 passes: the arm is worse, but by less than matters. Such an arm must not fail
on the way there, which is why a fail needs the mean too.

Neither pending nor ungraded results are missing at random: files are sorted, and the hard cases are
the ones that break. And a pass rate is blind to whatever stays on one side of its threshold. So a
pass becomes inconclusive if:

- it would not hold with every ungraded answer, on either side, counted as failed;
- the scores behind the passes would fail by the same rule;
- a limited ratio is not shown to hold.

Scores between 0 and 1 can decide in place of pass rates, by the same rule. Other scores have an
interval of their own, and no worst case, so with them no pass can rest on an ungraded pair.

A false pass and a false fail are each an error at one end of the interval, so each is meant to
happen at most `alpha` / 2 of the time. The p value plays no part.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from ...journal.design import Measure
from ..formatting import counted
from ..grades.scores import MOST_UNGRADED
from ..stats.decisions import Decision, by_estimate, is_beyond
from ..stats.intervals import DIGITS, Sums, difference_interval
from ..stats.looks import MOST_GROWTH, Look, growth_needed
from ..stats.unbounded import FEWEST_UNBOUNDED
from .figures import gap_text, margin_text, meets
from .guards import Guard, why_fail, why_not_pass
from .pairing import Pairing

Finding = Literal["better", "not worse", "worse", "hangs on ungraded", "unsettled"]
"""What the pass rates show."""

_FALL_BESIDE_A_GAIN = 0.10
"""An arm that is shown to pass more often may lose this much of its mean score."""


class ArmDecision(Struct, frozen=True):
    decision: Decision
    reason: str
    more_cases: int | None = None
    """About how many might settle an inconclusive decision."""


def decide(
    pairing: Pairing, look: Look, margin: float, guards: Sequence[Guard] = (), pending: int = 0
) -> ArmDecision:
    """`pending` counts the experiment's unfinished cases, under any arm and grader."""
    if decision := whatever_the_grades(pairing, guards, pending):
        return decision
    if not pairing.bounded:
        return _by_unbounded_scores(pairing, look.alpha, margin, guards)

    finding = by_rates(pairing.sums, pairing.strict_sums, look.alpha, margin)
    if finding == "worse":
        return failing(margin, pairing.measure)
    if finding == "hangs on ungraded":
        return hangs_on_ungraded(pairing, pairing.strict_sums.mean)
    rates_show_a_fall = finding == "unsettled" and round(pairing.sums.mean, DIGITS) < -margin
    if not rates_show_a_fall and scores_fell(pairing.score_sums, finding, look.alpha, margin):
        return _blind_to_scores(pairing.score_sums)
    if finding == "unsettled":
        return _unsettled(pairing.sums, look, margin)
    return passing(finding == "better", margin_text(margin, pairing.measure), guards)


def _by_unbounded_scores(
    pairing: Pairing, alpha: float, margin: float, guards: Sequence[Guard]
) -> ArmDecision:
    interval = pairing.interval(alpha)
    if interval is None:
        return ArmDecision("inconclusive", why_no_interval(pairing.sums, "difference"))
    low, high = interval
    if low <= -margin:
        if high < 0 and meets(-pairing.sums.mean, margin):
            return failing(margin, "score")
        wider = f"a decide.margin wider than {margin_text(margin, 'score')}"
        advice = f"more cases, added in one step, or {wider} may settle it"
        return ArmDecision("inconclusive", advice)
    if pairing.failed:
        pairs = f"{pairing.failed:,} of {counted(pairing.planned, 'pair')}"
        reason = f"failures left {pairs} ungraded, and scores outside 0 to 1 have no worst case"
        return ArmDecision("inconclusive", reason)
    return passing(low > 0, margin_text(margin, "score"), guards)


def why_no_interval(sums: Sums, noun: str) -> str:
    """For unbounded numbers, each of which is a `noun`."""
    unit = "cluster" if sums.clusters < sums.cases else "case"
    if sums.clusters < FEWEST_UNBOUNDED:
        needed = counted(FEWEST_UNBOUNDED, f"graded {unit}")
        return (
            f"scores outside 0 to 1 need {needed} for an interval, and it has {sums.clusters:.0f}"
        )
    return f"every {unit} has the same {noun}, so nothing shows how far another might stray"


def failing(margin: float, measure: Measure) -> ArmDecision:
    reason = "it is worse than the baseline"
    if margin:
        reason += f", and the gap is not within the margin of {margin_text(margin, measure)}"
    return ArmDecision("fail", reason)


def passing(better: bool, margin: str, guards: Sequence[Guard]) -> ArmDecision:
    if reason := why_not_pass(guards):
        return ArmDecision("inconclusive", reason)
    if better:
        return ArmDecision("pass", "it is better than the baseline")
    return ArmDecision("pass", f"it is not worse than the baseline by {margin} or more")


def whatever_the_grades(
    pairing: Pairing, guards: Sequence[Guard], pending: int
) -> ArmDecision | None:
    """The decision, if it is made before the passes and fails are looked at."""
    if pending:
        return while_pending(pending)
    if reason := why_fail(guards):
        return ArmDecision("fail", reason)
    if not pairing.planned:
        return ArmDecision("inconclusive", "skip leaves no case that both answer")
    if too_sparse(pairing):
        reason = f"{pairing.ungraded:,} of {counted(pairing.planned, 'pair')} are ungraded"
        return ArmDecision("inconclusive", reason)
    return None


def while_pending(cases: int) -> ArmDecision:
    reason = f"nothing is decided with {counted(cases, 'case')} still pending"
    return ArmDecision("inconclusive", reason)


def too_sparse(pairing: Pairing) -> bool:
    return not pairing.differences or pairing.ungraded / pairing.planned > MOST_UNGRADED


def by_interval(sums: Sums, alpha: float, margin: float) -> Decision:
    return by_estimate(sums.mean, difference_interval(sums, alpha), margin)


def by_rates(sums: Sums, strict_sums: Sums, alpha: float, margin: float) -> Finding:
    decision = by_interval(sums, alpha, margin)
    if decision == "fail":
        return "worse"
    if decision == "inconclusive":
        return "unsettled"
    low, _ = difference_interval(sums, alpha)
    strict_low, _ = difference_interval(strict_sums, alpha)
    if strict_low <= -margin:
        return "hangs on ungraded"
    return "better" if min(low, strict_low) > 0 else "not worse"


def scores_fell(score_sums: Sums, finding: Finding, alpha: float, margin: float) -> bool:
    """Whether the scores would fail, if they decided in place of the pass rates."""
    margin = margin_for_scores(margin, finding == "better")
    if not score_sums.cases or not is_beyond(score_sums.mean, margin):
        return False
    return by_interval(score_sums, alpha, margin) == "fail"


def margin_for_scores(margin: float, rates_are_better: bool) -> float:
    return max(margin, _FALL_BESIDE_A_GAIN) if rates_are_better else margin


def hangs_on_ungraded(pairing: Pairing, strict_difference: float) -> ArmDecision:
    pairs = f"{pairing.failed:,} of {counted(pairing.planned, 'pair')}"
    reason = (
        f"with its ungraded answers and the baseline's counted as failed ({pairs}), "
        f"it is {gap_text(strict_difference, pairing.measure)} and does not pass"
    )
    return ArmDecision("inconclusive", reason)


def _blind_to_scores(score_sums: Sums) -> ArmDecision:
    reason = (
        f"its mean score fell by {-score_sums.mean:.2g}, which the pass rates do not show. "
        'Decide on the scores, with "measure: score", or set the '
        "grader's threshold between a good score and a bad one"
    )
    return ArmDecision("inconclusive", reason)


def _unsettled(sums: Sums, look: Look, margin: float) -> ArmDecision:
    """The forecast rests on a gap that is itself unsure, so it never promises."""
    premise = "if the gap stays as it is"
    _, high = difference_interval(sums, look.alpha)
    if high < 0:
        premise = f"it is worse, but perhaps by less than the margin; {premise}"
    wider_margin = "consider a wider decide.margin"
    factor = growth_needed(sums, look, margin)
    if factor is None:
        outlook = f"settling it may take over {MOST_GROWTH} times the cases; {wider_margin}"
        return ArmDecision("inconclusive", f"{premise}, {outlook}")

    more = _round_up(math.ceil(sums.cases * (factor - 1)))
    cases = counted(more, "more case")
    if sums.clusters < sums.cases:
        cases += " in new clusters"
    grown = 1 + more / sums.cases
    if by_interval(sums.scaled(grown), look.next(sums, grown).alpha, margin) == "inconclusive":
        # The forecast takes no account of how few degrees of freedom some clusters give.
        outlook = f"even {cases} may not settle it; {wider_margin}"
    else:
        outlook = f"about {cases}, added in one step, may settle it"
    return ArmDecision("inconclusive", f"{premise}, {outlook}", more_cases=more)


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
