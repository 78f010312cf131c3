"""From judges' votes to an assertion's result, and from those to the case's.

The journal holds only the votes. Thresholds and weights are applied here, so that editing one buys
no call again.
"""

import math
from collections.abc import Iterable, Sequence

from msgspec import Struct

from ...journal.design import FrozenAssertion
from ...journal.units import Cause, Vote

# Scores are short decimals. Rounding takes out the binary noise, so 0.8 - 0.7 is 0.1.
DIGITS = 12


class GradeResult(Struct, frozen=True, gc=False):
    passed: bool | None = None
    score: float | None = None
    cause: Cause | None = None
    """Why it is ungraded."""


class RubricResult(GradeResult, frozen=True):
    assertions: dict[str, GradeResult] = {}


def category(vote: Vote, assertion: FrozenAssertion) -> str:
    if vote.score is None:
        return "n/a"
    return "pass" if vote.score >= assertion.threshold else "fail"


def assertion_result(assertion: FrozenAssertion, votes: Sequence[Vote]) -> GradeResult:
    """It passes by a strict majority of the judges that gave a score, and scores their mean."""
    scores = [vote.score for vote in votes if vote.score is not None]
    if not scores:
        cause = first_cause(vote.cause for vote in votes)
        return GradeResult(cause=cause or "not_applicable")
    passes = sum(score >= assertion.threshold for score in scores)
    return GradeResult(
        passed=2 * passes > len(scores),
        score=round(math.fsum(scores) / len(scores), DIGITS),
    )


def rubric_result(assertions: Sequence[FrozenAssertion], votes: Sequence[Vote]) -> RubricResult:
    """It passes if every assertion that applies does, and is ungraded if any of those is."""
    results: dict[str, GradeResult] = {}
    for assertion in assertions:
        its_votes = [vote for vote in votes if vote.assertion == assertion.id]
        results[assertion.id] = assertion_result(assertion, its_votes)

    passed = True
    weights: list[float] = []
    weighted_scores: list[float] = []
    for assertion in assertions:
        result = results[assertion.id]
        if result.cause == "not_applicable":
            continue
        if result.score is None:
            return RubricResult(cause=result.cause, assertions=results)
        if not result.passed:
            passed = False
        weights.append(assertion.weight)
        weighted_scores.append(assertion.weight * result.score)
    if not weights:
        return RubricResult(cause="not_applicable", assertions=results)

    score = None
    if total_weight := math.fsum(weights):
        score = round(math.fsum(weighted_scores) / total_weight, DIGITS)
    return RubricResult(passed=passed, score=score, assertions=results)


def first_cause(causes: Iterable[Cause | None]) -> Cause | None:
    return next(filter(None, causes), None)
