"""From judges' votes to an assertion's result, and from those to the case's."""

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


class RubricResult(GradeResult, frozen=True):
    assertions: dict[str, GradeResult] = {}


def category(vote: Vote, assertion: FrozenAssertion) -> str:
    if vote.score is None:
        return "n/a"
    return "pass" if vote.score >= assertion.threshold else "fail"


def assertion_result(assertion: FrozenAssertion, votes: Sequence[Vote]) -> GradeResult:
    scores = [vote.score for vote in votes if vote.score is not None]
    if not scores:
        return GradeResult(cause=first_cause(vote.cause for vote in votes) or "not_applicable")
    passes = sum(score >= assertion.threshold for score in scores)
    return GradeResult(2 * passes > len(scores), round(math.fsum(scores) / len(scores), DIGITS))


def rubric_result(assertions: Sequence[FrozenAssertion], votes: Sequence[Vote]) -> RubricResult:
    results = {
        a.id: assertion_result(a, [v for v in votes if v.assertion == a.id]) for a in assertions
    }
    counted = [
        (a.weight, results[a.id]) for a in assertions if results[a.id].cause != "not_applicable"
    ]
    cause = first_cause(result.cause for _, result in counted) if counted else "not_applicable"
    if cause:
        return RubricResult(cause=cause, assertions=results)
    weights = math.fsum(weight for weight, _ in counted)
    weighted = math.fsum(weight * (result.score or 0) for weight, result in counted)
    score = round(weighted / weights, DIGITS) if weights else None
    return RubricResult(all(result.passed for _, result in counted), score, assertions=results)


def first_cause(causes: Iterable[Cause | None]) -> Cause | None:
    return next((cause for cause in causes if cause), None)
