"""The report as one page that needs no network or server.

The templates in `page/` lay the report out. The cases follow as lines of JSON, which the page's
script turns into a browser of cases. They are streamed, since they may run to many megabytes.
"""

from collections.abc import Iterator, Sequence

from ...engine.queries.show import Showing, TranscribedCase
from ...engine.queries.transcripts import Transcript
from ...journal.money import dollars
from ...projections.folds.texts import as_text
from ...projections.formatting import to_json
from ...projections.views.answer_detail import CheckDetail, GradeDetail
from ...projections.views.report import Report
from ...projections.views.show import AnswerDetail, VoteDetail
from ...projections.views.timeline import Timeline
from . import (
    arm_costs,
    calibration,
    charts,
    corrected,
    decision,
    details,
    measured,
    pass_k,
    ranking,
    slices,
    spend,
    transcripts,
    values,
    words,
)
from . import report as experiment
from .page_files import TEMPLATES, joined_files, script_hash
from .results_spend import results_spend_paragraphs

_PLACE_OF_CASES = "<!--cases-->"
_MOST_CHARACTERS_OF_IMAGES = 100_000_000
"""A browser cannot hold much more in one text."""
_CASE_FLAGS = ("changed", "failed", "ungraded")


def page(report: Report, timeline: Timeline, showing: Showing) -> Iterator[bytes]:
    before, _, after = _page_without_cases(report, timeline).partition(_PLACE_OF_CASES)
    yield before.encode()
    images = _Images(showing)
    for case in showing.cases():
        for data in (*images.new_in(case), _case_data(case)):
            # Without "<", no text can end the element that holds it.
            line = to_json(data, indent=0).replace("<", "\\u003c")
            yield f"{line}\n".encode()
    yield after.encode()


class _Images:
    """Each is in the page once, until there is no more room."""

    def __init__(self, showing: Showing) -> None:
        self._showing = showing
        self._seen: set[str] = set()
        self._room = _MOST_CHARACTERS_OF_IMAGES

    def new_in(self, case: TranscribedCase) -> Iterator[dict[str, str]]:
        for transcript in case.transcripts:
            for call in transcript.calls:
                for digest in filter(None, (part.image for part in call.sent)):
                    yield from self._if_new(digest)

    def _if_new(self, digest: str) -> Iterator[dict[str, str]]:
        if digest in self._seen or self._room <= 0:
            return
        self._seen.add(digest)
        if image := self._showing.image(digest):
            self._room -= len(image.base64)
            yield {"image": digest, "url": f"data:{image.media_type};base64,{image.base64}"}


def _page_without_cases(report: Report, timeline: Timeline) -> str:
    script = joined_files("cases.js")
    return TEMPLATES.get_template("report.html").render(
        report=report,
        scatter=charts.cost_against_quality(report),
        curve=charts.cumulative_spend(timeline),
        results_spend=results_spend_paragraphs(report),
        case_flags=_CASE_FLAGS,
        style=joined_files("theme.css", "report.css"),
        script=script,
        script_hash=script_hash(script),
        # The wording that the page shares with the terminal.
        arm_costs=arm_costs,
        calibration=calibration,
        charts=charts,
        corrected=corrected,
        decision=decision,
        dollars=dollars,
        experiment=experiment,
        measured=measured,
        pass_k=pass_k,
        ranking=ranking,
        slices=slices,
        spend=spend,
        words=words,
    )


def _case_data(case: TranscribedCase) -> dict[str, object]:
    """As `cases.js` reads it: worded here, and partly in lists, which halves a large page."""
    data: dict[str, object] = {
        "id": case.case,
        "flags": [flag for flag in _CASE_FLAGS if getattr(case, flag)],
        "fields": details.field_rows(case),
        "answers": [_answer_data(answer) for answer in case.answers],
        "attempts": details.attempts_table(case.attempts).rows,
    }
    if case.transcripts:
        data["transcripts"] = list(map(_transcript_data, case.transcripts))
    return data


def _transcript_data(transcript: Transcript) -> dict[str, object]:
    """Each call is its facts and its lines."""
    lines = [list(transcripts.call_lines(call)) for call in transcript.calls]
    return {
        "arm": transcript.arm,
        "repeat": transcript.repeat,
        "calls": list(zip(transcripts.call_facts(transcript), lines, strict=True)),
    }


def _answer_data(answer: AnswerDetail) -> dict[str, object]:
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
        results.append(["panel", pair.result or pair.ungraded, "", _votes_data(pair.votes)])
    return results


def _check_data(check: CheckDetail) -> list[object]:
    return [check.check, _result(check), details.check_note(check), _votes_data(check.votes)]


def _result(of: GradeDetail | CheckDetail) -> str:
    return of.ungraded or words.pass_or_fail(of.passed)


def _votes_data(votes: Sequence[VoteDetail]) -> list[object]:
    return [[vote.judge, vote.part, vote.verdict, vote.score, vote.reason] for vote in votes]
