"""A case's answers and calls, as `assets/answers.js` and `assets/calls.js` read them.

They are worded here, and partly in lists, which halves a large page.
"""

from collections.abc import Sequence

from ....engine.queries.transcripts import Transcript
from ....journal.money import dollars
from ....projections.folds.texts import as_text
from ....projections.grades.agreement import PANEL
from ....projections.views.details.answer_detail import CheckDetail, GradeDetail
from ....projections.views.details.case_against import CaseAgainst
from ....projections.views.details.show import AnswerDetail, VoteDetail
from .. import details, transcripts, values, words


def earlier_data(against: CaseAgainst, answers: Sequence[AnswerDetail]) -> dict[str, object]:
    """By arm, the answers that it is compared with. Left out if they are the present ones."""
    by_arm: dict[str, object] = {}
    for arm, counterpart in against.counterparts.items():
        theirs = [each for each in against.answers if each.arm == counterpart]
        if theirs != [each for each in answers if each.arm == arm]:
            by_arm[arm] = list(map(answer_data, theirs))
    fields = against.fields or {}
    return {
        "answers": list(by_arm.items()),
        "edited": against.edited,
        "fields": [[name, values.field_text(value)] for name, value in fields.items()],
    }


def transcript_data(transcript: Transcript) -> dict[str, object]:
    """Each call is its facts, its lines and its number."""
    lines = [list(transcripts.call_lines(call)) for call in transcript.calls]
    numbers = [call.number for call in transcript.calls]
    return {
        "arm": transcript.arm,
        "repeat": transcript.repeat,
        "calls": list(zip(transcripts.call_facts(transcript), lines, numbers, strict=True)),
    }


def answer_data(answer: AnswerDetail) -> dict[str, object]:
    facts: list[str] = []
    if answer.cost_usd is not None:
        facts.append(dollars(answer.cost_usd))
    if answer.batched:
        facts.append("batched")
    elif answer.ms is not None:
        facts.append(words.milliseconds(answer.ms))
    notes = [answer.detail, *values.tool_notes(answer)]
    if answer.approval:
        notes += [f"Refused: {as_text(action)}" for action in answer.approval.refused]
    return {
        "arm": answer.arm,
        "repeat": answer.repeat,
        "state": "skipped" if answer.skipped else answer.ungraded,
        "facts": ", ".join(facts),
        "text": values.answer_text(answer),
        "note": words.joined("\n", *notes),
        "results": _results_data(answer),
    }


def _results_data(answer: AnswerDetail) -> list[object]:
    """Each is a grader's name, its result, a note, its votes, and a case's own checks if any."""
    results: list[object] = []
    for grade in answer.grades:
        result = "skipped" if grade.skipped else _result(grade)
        data = [grade.grader, result, details.grade_note(grade), _votes_data(grade.votes)]
        if grade.checks:
            data.append(list(map(_check_data, grade.checks)))
        results.append(data)
    if pair := answer.panel:
        results.append([PANEL, pair.result or pair.ungraded, "", _votes_data(pair.votes)])
    return results


def _check_data(check: CheckDetail) -> list[object]:
    return [check.check, _result(check), details.check_note(check), _votes_data(check.votes)]


def _result(of: GradeDetail | CheckDetail) -> str:
    return of.ungraded or words.pass_or_fail(of.passed)


def _votes_data(votes: Sequence[VoteDetail]) -> list[object]:
    return [[vote.judge, vote.part, vote.verdict, vote.score, vote.reason] for vote in votes]
