"""One case or one attempt in full."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...engine.providers.vectors import with_vectors_counted
from ...engine.queries.show import TranscribedCase
from ...projections.folds.texts import as_text
from ...projections.formatting import to_json
from ...projections.grades.thresholds import complement
from ...projections.views.details.answer_detail import CheckDetail
from ...projections.views.details.show import (
    AnswerDetail,
    AttemptDetail,
    AttemptRow,
    CaseDetail,
    GradeDetail,
    VoteDetail,
)
from . import values, words
from .layout.blocks import GAP, Block, Paragraph, TextTable
from .transcripts import charge, transcript_blocks

_NO_HEADER = ("", "")
_WORD = re.compile(r"\w+")
_SHOWN_ELSEWHERE = ("type", "attempt", "outcome", "cost_usd", "reply", "body")
"""The fields of a completion that the title, the first facts or the reply's text already give."""


def detail_blocks(detail: TranscribedCase | AttemptDetail) -> list[Block]:
    if isinstance(detail, TranscribedCase):
        return list(_case_blocks(detail))
    return list(_attempt_blocks(detail))


def _case_blocks(case: TranscribedCase) -> Iterator[Block]:
    yield words.titled("case", case.case, simulated=case.simulated)
    yield TextTable(_NO_HEADER, field_rows(case))
    has_repeats = any(answer.repeat for answer in case.answers)
    transcripts = {(each.arm, each.repeat): each for each in case.transcripts}
    for answer in case.answers:
        yield GAP
        yield answer_title(answer, has_repeats)
        yield from answer_paragraphs(answer)
        if transcript := transcripts.get((answer.arm, answer.repeat)):
            yield from transcript_blocks(transcript, indent=2)
    if case.attempts:
        yield GAP
        yield attempts_table(case.attempts)


def field_rows(case: CaseDetail) -> list[list[str]]:
    return [[name, values.field_text(value)] for name, value in case.fields.items()]


def attempts_table(attempts: Sequence[AttemptRow]) -> TextTable:
    rows = [[row.attempt, row.model, _purpose(row), _outcome(row), charge(row)] for row in attempts]
    return TextTable(["attempt", "model", "for", "outcome", "cost"], rows, numeric=(0, 4))


def _outcome(row: AttemptRow) -> str:
    return f"{row.outcome}, batched" if row.batch else row.outcome


def grade_note(grade: GradeDetail) -> str:
    parts = [grade.outcome]
    if (grade.votes or grade.checks) and grade.score is not None:
        parts.append(f"score {grade.score:.2f}")
    elif grade.threshold is not None and grade.score is not None and grade.negated:
        parts.append(f"negated, threshold {complement(grade.threshold):g}")
    elif grade.threshold is not None and grade.score is not None:
        parts.append(words.score_and_threshold(grade.score, grade.threshold))
    if not grade.checks:  # Those are listed, each with its own reason.
        parts.append(grade.detail.strip())
    if grade.ruling:
        parts.append(f"rechecked: {grade.ruling}")
    return words.joined("; ", *parts)


def check_note(check: CheckDetail) -> str:
    """Nothing, if the reason for a pass only repeats the check."""
    adds_nothing = set(_WORD.findall(check.reason)) <= set(_WORD.findall(check.check))
    found_one_of_several = "any: " in check.check
    if check.passed and adds_nothing and not found_one_of_several:
        return ""
    return check.reason


def _purpose(row: AttemptRow) -> str:
    return words.joined(" ", row.arm, row.grader, row.part)


def answer_title(answer: AnswerDetail, has_repeats: bool) -> Paragraph:
    parts = [answer.arm]
    if has_repeats:
        parts.append(f"repeat {answer.repeat}")
    if answer.skipped:
        parts.append("skipped")
    elif answer.ungraded:
        parts.append(f"ungraded: {answer.ungraded}")
    return Paragraph(words.joined(", ", *parts), "title")


def answer_paragraphs(answer: AnswerDetail) -> Iterator[Paragraph]:
    for text in filter(None, (values.answer_text(answer), answer.detail)):
        yield Paragraph(text.strip("\n"), indent=2)
    for note in values.tool_notes(answer):
        yield Paragraph(note, "warn", indent=2)
    if answer.approval:
        for action in answer.approval.approved:
            yield Paragraph(as_text(action), "good", lead="approved", indent=2)
        for action in answer.approval.refused:
            yield Paragraph(as_text(action), "bad", lead="refused", indent=2)
    # The grades of an ungraded answer would only repeat its cause.
    if not answer.ungraded:
        lines = _aligned(list(map(_grade_paragraph, answer.grades)))
        for grade, line in zip(answer.grades, lines, strict=True):
            yield line
            yield from map(_vote_paragraph, grade.votes)
            yield from _check_paragraphs(grade.checks)
    if pair := answer.panel:
        result = pair.result or pair.ungraded or ""
        yield Paragraph("before the panel", "title", lead=result, indent=2)
        yield from map(_vote_paragraph, pair.votes)


def _grade_paragraph(grade: GradeDetail) -> Paragraph:
    text = words.joined(": ", grade.grader, grade_note(grade))
    if grade.skipped:
        return Paragraph(text, "quiet", lead="skipped", indent=2)
    return _result_paragraph(text, grade, indent=2)


def _check_paragraphs(checks: Sequence[CheckDetail]) -> Iterator[Paragraph]:
    lines: list[Paragraph] = []
    for check in checks:
        text = words.joined("; ", check.check, check_note(check))
        lines.append(_result_paragraph(text, check, indent=4))
    for check, line in zip(checks, _aligned(lines), strict=True):
        yield line
        for vote in check.votes:
            yield _vote_paragraph(vote, indent=6)


def _aligned(results: Sequence[Paragraph]) -> list[Paragraph]:
    width = max((len(each.lead) for each in results), default=0)
    return [replace(each, lead=each.lead.ljust(width)) for each in results]


def _result_paragraph(text: str, result: GradeDetail | CheckDetail, indent: int) -> Paragraph:
    if result.ungraded:
        return Paragraph(text, "warn", lead=result.ungraded, indent=indent)
    if result.passed:
        return Paragraph(text, "good", lead="pass", indent=indent)
    return Paragraph(text, "bad", lead="fail", indent=indent)


def _vote_paragraph(vote: VoteDetail, indent: int = 4) -> Paragraph:
    verdict = vote.verdict if vote.score is None else f"{vote.verdict} {vote.score:g}"
    text = f"{vote.judge}, {vote.part}: {verdict}. {vote.reason}"
    return Paragraph(text, "quiet", indent=indent)


def _attempt_blocks(attempt: AttemptDetail) -> Iterator[Block]:
    yield words.titled("attempt", attempt.attempt, attempt.outcome, simulated=attempt.simulated)
    yield TextTable(_NO_HEADER, list(attempt_facts(attempt).items()))
    for heading, text in attempt_texts(attempt).items():
        yield GAP
        yield Paragraph(heading, "title")
        yield Paragraph(text, indent=2)


def attempt_facts(attempt: AttemptDetail) -> dict[str, str]:
    completion = dict(attempt.completion or {})
    exchange = completion.pop("exchange", {})
    facts = {
        "for": _full_purpose(attempt),
        "model": attempt.model,
        "started": f"{attempt.at}, in run {attempt.run} of revision {attempt.revision}",
        "hold": "unpriced" if attempt.hold_usd is None else f"${attempt.hold_usd}",
        "cost": charge(attempt) if attempt.cost_usd is None else f"${attempt.cost_usd}",
    }
    for name, value in (completion | exchange).items():
        if name not in _SHOWN_ELSEWHERE:
            facts[name] = _fact(value)
    if attempt.batch:
        facts |= {"batch": f"{attempt.batch}, at batch rates", "ms": "not known in a batch"}
    return facts


def attempt_texts(attempt: AttemptDetail) -> dict[str, str]:
    """Its request and its reply, if it has them."""
    exchange = (attempt.completion or {}).get("exchange", {})
    texts = {"request": attempt.request, "reply": with_vectors_counted(exchange.get("body", ""))}
    return {heading: text for heading, text in texts.items() if text}


def _full_purpose(attempt: AttemptDetail) -> str:
    """A program's call has no more than its role."""
    parts = [words.joined(" ", attempt.role, _purpose(attempt))]
    if attempt.case is not None:
        parts.append(f"case {attempt.case}")
    if attempt.repeat is not None:
        parts.append(f"repeat {attempt.repeat}")
    return ", ".join(parts)


def _fact(value: object) -> str:
    if isinstance(value, str):
        return value
    # JSON puts a decimal in quotes.
    return to_json(value, indent=0).strip('"')
