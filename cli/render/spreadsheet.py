"""CSV. A cell of text is never left for a spreadsheet to run as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec.structs import astuple

from ...engine.files.formulas import guarded
from ...projections.folds.texts import as_text
from ...projections.views.show import AnswerDetail, CaseDetail, GradeDetail
from ...projections.views.spend import Attempts, Spend, Tokens


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    for row in chain([header], rows):
        csv.writer(line := io.StringIO()).writerow(map(_cell, row))
        yield line.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return guarded(value) if isinstance(value, str) else value


def spend_csv(spend: Spend) -> Iterator[bytes]:
    money = "settled_usd", "unknown_usd", "held_usd", "credits"
    counts = [f"attempts_{name}" for name in Attempts.__struct_fields__]
    counts += [f"tokens_{name}" for name in Tokens.__struct_fields__]
    rows = (
        [
            *(getattr(g, name) for name in (*spend.by, *money)),
            *astuple(g.attempts),
            *astuple(g.tokens),
            g.simulated,
        ]
        for g in spend.groups
    )
    return csv_lines([*spend.by, *money, *counts, "simulated"], rows)


def results_csv(cases: Iterable[CaseDetail]) -> Iterator[bytes]:
    header = "case repeat arm grader result ungraded score outcome rechecked reason answer cost_usd ms simulated"
    return csv_lines(
        header.split(),
        (
            [
                case.case,
                a.repeat,
                a.arm,
                *result,
                None if a.answer is None else as_text(a.answer),
                a.cost_usd,
                a.ms,
                case.simulated,
            ]
            for case in cases
            for a in case.answers
            for result in _results(a)
        ),
    )


def _results(answer: AnswerDetail) -> Iterator[list[object]]:
    if answer.skipped or not (answer.grades or answer.panel):
        yield [
            None,
            "skipped" if answer.skipped else None,
            answer.ungraded,
            None,
            None,
            False,
            answer.detail,
        ]
    for grade in answer.grades:
        result = "ungraded" if grade.passed is None else "pass" if grade.passed else "fail"
        reason = _reason(grade) or answer.detail
        yield [
            grade.grader,
            result,
            grade.ungraded,
            grade.score,
            grade.outcome,
            bool(grade.ruling),
            reason,
        ]
    if pair := answer.panel:
        reasons = "\n".join(f"{vote.judge}, {vote.part}: {vote.reason}" for vote in pair.votes)
        yield ["panel", pair.result or "ungraded", pair.ungraded, None, None, False, reasons]


def _reason(grade: GradeDetail) -> str:
    return (
        grade.ruling
        or grade.detail
        or "\n".join(f"{v.judge}, {v.part}: {v.reason}" for v in grade.votes)
    )
