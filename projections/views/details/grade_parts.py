"""The parts of a grade: a judge's vote, and one of a case's own checks."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from ....journal.design import FrozenAssertion, FrozenGrader
from ....journal.units import Grade
from ...folds.texts import Texts
from ...formatting import counted
from ...grades.causes import is_failure
from ...grades.own_checks import votes_on
from ...grades.rubrics import category


class VoteDetail(Struct, frozen=True):
    part: str
    """An assertion, or the order in which a seat read a pair."""
    judge: str
    verdict: str
    score: float | None
    reason: str


class CheckDetail(Struct, frozen=True, kw_only=True):
    """One of a case's own checks."""

    check: str
    passed: bool | None
    score: float | None
    ungraded: str | None
    reason: str
    votes: list[VoteDetail]


def own_checks(texts: Texts, grader: FrozenGrader, grade: Grade) -> Iterator[CheckDetail]:
    written = texts.written(grade)
    reasons = dict(zip(grade.votes, written.reasons, strict=True))
    for number, (check, text) in enumerate(zip(grade.checks, written.checks, strict=True)):
        assertion = FrozenAssertion("", 1.0, check.threshold or 0)
        votes = [
            VoteDetail(
                part="assertion",
                judge=grader.judges[vote.judge],
                verdict=vote.cause or category(vote, assertion),
                score=vote.score,
                reason=reasons[vote],
            )
            for vote in votes_on(number, grade.votes)
        ]
        yield CheckDetail(
            check=text.check,
            passed=check.passed,
            score=check.score,
            ungraded=check.cause,
            reason=text.reason,
            votes=votes,
        )


def first_fault(checks: Sequence[CheckDetail]) -> str:
    """One line for the whole list, for where there is no room for each check."""
    failed = [check for check in checks if check.passed is False]
    faults = failed or [check for check in checks if is_failure(check.ungraded)]
    if not faults:
        return ""
    outcome = "failed" if failed else "gave no result"
    first = faults[0]
    reason = first.reason or " ".join(vote.reason for vote in first.votes)
    return f"{len(faults)} of {counted(len(checks), 'check')} {outcome}. {first.check}; {reason}"
