"""The results as CSV: one row for each answer and grader, and then the case's fields.

Each attempt's cost is in exactly one row, so the column can be summed. An answer's own cost is in
its first row, and each grader's is in that grader's row.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from ...engine.files.jsontext import field_text
from ...projections.folds.texts import as_text
from ...projections.grades.agreement import PANEL
from ...projections.views.details.show import AnswerDetail, CaseDetail, GradeDetail, VoteDetail
from ...projections.views.spending.result_costs import AnswerKey
from ...projections.views.spending.row_costs import RowCost, RowCosts
from . import words
from .layout.spreadsheet import csv_lines

_LONGEST_CELL = 32_000
"""In UTF-16 units. Excel holds 32,767, and spills a longer cell into the rows below."""
_START_OF_DATA_URL = 64


class _GraderColumns(Struct, kw_only=True):
    """What one grader, or the panel, made of an answer. The fields' names are the headings."""

    grader: str | None = None
    result: str | None = None
    ungraded: str | None = None
    score: float | None = None
    outcome: str | None = None
    rechecked: bool = False
    reason: str = ""


_HEADINGS = (
    *("case", "repeat", "arm"),
    *_GraderColumns.__struct_fields__,
    *("answer", "cost_usd", "ms", "simulated", "experiment"),
    *("arm_usd", "grading_usd", "unsettled_usd", "unmeasured"),
)


def results_csv(
    experiment: str, field_names: Sequence[str], cases: Iterable[CaseDetail], costs: RowCosts
) -> Iterator[bytes]:
    # Where there were no batches, the cases' fields stay in the columns that they always had.
    ours = (*_HEADINGS, "batched") if costs.has_batches else _HEADINGS
    header = [*ours, *_field_headings(field_names, ours)]
    return csv_lines(header, _rows(experiment, field_names, cases, costs))


def _field_headings(names: Sequence[str], ours: Sequence[str]) -> Iterator[str]:
    """A field that is named like one of our columns, in any case of letters, gets a prefix."""
    taken = {name.casefold() for name in (*ours, *names)}
    for name in names:
        heading = name
        if name.casefold() in ours:
            while heading.casefold() in taken:
                heading = f"case.{heading}"
            taken.add(heading.casefold())
        yield _fitted(heading)


def _rows(
    experiment: str, field_names: Sequence[str], cases: Iterable[CaseDetail], costs: RowCosts
) -> Iterator[list[object]]:
    for case in cases:
        fields = [_field_cell(case.fields.get(name)) for name in field_names]
        for answer in case.answers:
            text = None if answer.answer is None else _fitted(as_text(answer.answer))
            before = [_fitted(case.case), answer.repeat, answer.arm]
            after = [answer.ms, case.simulated, experiment]
            of_graders = list(_grader_columns(answer))
            key = AnswerKey(case.case, answer.repeat, answer.arm)
            row_costs = costs.of_rows(key, [columns.grader for columns in of_graders])
            for columns, cost in zip(of_graders, row_costs, strict=True):
                columns.reason = _fitted(columns.reason)
                released = [*before, *astuple(columns), text, cost.settled_usd, *after]
                batched = [cost.batched] if costs.has_batches else []
                yield [*released, *_cost_parts(cost), *batched, *fields]


def _cost_parts(cost: RowCost) -> list[object]:
    return [cost.arm_usd, cost.grading_usd, cost.unsettled_usd, ", ".join(cost.unmeasured)]


def _field_cell(value: Any) -> object:
    # A number is left as one, so that its minus sign is not taken for a formula's.
    return value if isinstance(value, int | float) else _fitted(field_text(value))


def _fitted(text: str) -> str:
    # A character takes two units at most.
    if 2 * len(text) <= _LONGEST_CELL:
        return text
    encoded = text.encode("utf-16-le")
    if len(encoded) <= 2 * _LONGEST_CELL:
        return text
    # Part of an image is of no use to anyone, and would be repeated in every row of its case.
    kept = _START_OF_DATA_URL if text.startswith("data:") else _LONGEST_CELL
    start = encoded[: 2 * kept].decode("utf-16-le", errors="ignore")
    return f"{start}... [cut from {len(text):,} characters]"


def _grader_columns(answer: AnswerDetail) -> Iterator[_GraderColumns]:
    # An answer that nothing graded still gets a row.
    if answer.skipped or not (answer.grades or answer.panel):
        result = "skipped" if answer.skipped else None
        yield _GraderColumns(result=result, ungraded=answer.ungraded, reason=answer.detail)
    for grade in answer.grades:
        yield _GraderColumns(
            grader=grade.grader,
            result=_result(grade),
            ungraded=grade.ungraded,
            score=grade.score,
            outcome=grade.outcome,
            rechecked=bool(grade.ruling),
            reason=grade.ruling or grade.detail or _reasons(grade.votes) or answer.detail,
        )
    if pair := answer.panel:
        yield _GraderColumns(
            grader=PANEL,
            result=pair.result or "ungraded",
            ungraded=pair.ungraded,
            reason=_reasons(pair.votes),
        )


def _result(grade: GradeDetail) -> str:
    if grade.skipped:
        return "skipped"
    if grade.passed is None:
        return "ungraded"
    return words.pass_or_fail(grade.passed)


def _reasons(votes: Sequence[VoteDetail]) -> str:
    return "\n".join(f"{vote.judge}, {vote.part}: {vote.reason}" for vote in votes)
