"""One case or one attempt in full."""

from collections.abc import Iterator, Sequence

from ...journal.money import dollars
from ...projections.folds.texts import as_text
from ...projections.formatting import to_json
from ...projections.views.show import (
    AnswerDetail,
    AttemptDetail,
    AttemptRow,
    CaseDetail,
    GradeDetail,
    VoteDetail,
)
from . import words
from .blocks import GAP, Block, Line, Table


def detail_blocks(detail: CaseDetail | AttemptDetail) -> list[Block]:
    return list(_case(detail) if isinstance(detail, CaseDetail) else _attempt(detail))


def _case(case: CaseDetail) -> Iterator[Block]:
    yield words.titled("case", case.case, simulated=case.simulated)
    yield Table(["", ""], [[name, as_text(value)] for name, value in case.fields.items()])
    for answer in case.answers:
        yield GAP
        yield from _answer(answer, repeated=any(each.repeat for each in case.answers))
    if case.attempts:
        yield from (GAP, attempts_table(case.attempts))


def attempts_table(attempts: Sequence[AttemptRow]) -> Table:
    rows = [
        [each.attempt, each.model, _purpose(each), each.outcome, _charge(each)] for each in attempts
    ]
    return Table(["attempt", "model", "for", "outcome", "cost"], rows, numeric=(0, 4))


def grade_note(grade: GradeDetail) -> str:
    score = f"score {grade.score:.2f}" if grade.votes and grade.score is not None else None
    ruling = grade.ruling and f"rechecked: {grade.ruling}"
    return "; ".join(filter(None, (grade.outcome, score, grade.detail.strip(), ruling)))


def _purpose(row: AttemptRow) -> str:
    return " ".join(filter(None, (row.arm, row.grader, row.part)))


def _charge(row: AttemptRow) -> str:
    if row.outcome in ("settled", "void") or row.hold_usd is None:
        return dollars(row.cost_usd)
    return f"up to {dollars(row.hold_usd)}"


def _answer(answer: AnswerDetail, repeated: bool) -> Iterator[Block]:
    state = "skipped" if answer.skipped else answer.ungraded and f"ungraded: {answer.ungraded}"
    yield Line(
        ", ".join(filter(None, (answer.arm, f"repeat {answer.repeat}" * repeated, state))), "title"
    )
    for text in (answer.answer, answer.detail):
        if text is not None and text != "":
            yield Line(as_text(text).strip("\n"), indent=2)
    if answer.approval:
        yield from (Line(as_text(each), "good", "approved", 2) for each in answer.approval.approved)
        yield from (Line(as_text(each), "bad", "refused", 2) for each in answer.approval.refused)
    for grade in answer.grades if not answer.ungraded else ():
        text = ": ".join(filter(None, (grade.grader, grade_note(grade))))
        if grade.ungraded:
            yield Line(text, "warn", grade.ungraded, 2)
        else:
            yield Line(
                text, "good" if grade.passed else "bad", "pass" if grade.passed else "fail", 2
            )
        yield from _votes(grade.votes)
    if answer.panel:
        yield Line(
            "before the panel", "title", answer.panel.result or answer.panel.ungraded or "", 2
        )
        yield from _votes(answer.panel.votes)


def _votes(votes: Sequence[VoteDetail]) -> Iterator[Line]:
    for vote in votes:
        score = "" if vote.score is None else f" {vote.score:g}"
        yield Line(
            f"{vote.judge}, {vote.part}: {vote.verdict}{score}. {vote.reason}", "quiet", indent=4
        )


def _attempt(attempt: AttemptDetail) -> Iterator[Block]:
    yield words.titled("attempt", attempt.attempt, attempt.outcome, simulated=attempt.simulated)
    completion = dict(attempt.completion or {})
    exchange = completion.pop("exchange", {})
    facts = {
        "for": f"{attempt.role} {_purpose(attempt)}, case {attempt.case}, repeat {attempt.repeat}",
        "model": attempt.model,
        "started": f"{attempt.at}, in run {attempt.run} of revision {attempt.revision}",
        "hold": "unpriced" if attempt.hold_usd is None else f"${attempt.hold_usd}",
        "cost": _charge(attempt) if attempt.cost_usd is None else f"${attempt.cost_usd}",
    }
    for key, value in (completion | exchange).items():
        if key not in ("type", "attempt", "outcome", "cost_usd", "reply", "body"):
            facts[key] = value if isinstance(value, str) else to_json(value, indent=0).strip('"')
    yield Table(["", ""], list(facts.items()))
    for name, text in (("request", attempt.request), ("reply", exchange.get("body"))):
        if text:
            yield from (GAP, Line(name, "title"), Line(text, indent=2))
