"""The results against others: what was edited, the differences, and the cases that changed."""

from collections.abc import Collection, Iterator, Sequence

from ....projections.comparison.comparison_row import Comparison
from ....projections.comparison.earlier.setting_edits import Edit
from ....projections.comparison.other_experiment import Against
from ....projections.formatting import first_of, to_json
from ....projections.views.report import Report
from .. import words
from ..layout.blocks import GAP, Block, Paragraph, TextTable, Tone
from . import corrected
from .decision import difference, difference_range

_EDITS_SHOWN = 20
_DIFF_TONES: dict[str, Tone] = {"-": "bad", "+": "good"}


def against_blocks(report: Report) -> Iterator[Block]:
    against = report.against
    if against is None:
        return
    if against.edits:
        yield GAP
        yield Paragraph(f"edited since {against.other}", "title")
        for edit in against.edits[:_EDITS_SHOWN]:
            yield from _edit_paragraphs(edit)
        if len(against.edits) > _EDITS_SHOWN:
            more = len(against.edits) - _EDITS_SHOWN
            yield Paragraph(f"and {more:,} more, which --json and --html list", "quiet", indent=2)
    yield GAP
    yield _table(against, len(report.arms))
    if changes := list(_changed_cases(against)):
        yield GAP
        yield from changes


def edit_text(edit: Edit) -> str:
    """Empty for one that has a diff."""
    if edit.note:
        return edit.note
    return "" if edit.diff else f"{_value(edit.old)} -> {_value(edit.new)}"


def _value(value: object) -> str:
    return "not set" if value is None else to_json(value, indent=0)


def diff_parts(line: str) -> tuple[str, str, Tone]:
    """Its sign, its text and its tone. The line that counts the rest has no sign."""
    if line[0] in _DIFF_TONES:
        return line[0], line[2:], _DIFF_TONES[line[0]]
    return "", line, "quiet"


def _edit_paragraphs(edit: Edit) -> Iterator[Paragraph]:
    yield Paragraph(words.joined(": ", edit.key, edit_text(edit)), indent=2)
    for sign, text, tone in map(diff_parts, edit.diff):
        yield Paragraph(text, tone, lead=sign, indent=4)


def _table(against: Against, arms_compared: int) -> TextTable:
    header = [f"against {against.other}", "grader", "cases", "difference", "interval"]
    rows = [
        [
            _arms(row, against),
            row.grader,
            _pairs(row, against),
            difference(row, arms_compared),
            difference_range(row),
        ]
        for row in against.comparisons
    ]
    if any(row.corrected for row in against.comparisons):
        header.append("corrected")
        for cells, row in zip(rows, against.comparisons, strict=True):
            cells.append(corrected.difference(row))
    return TextTable(header, rows, numeric=(2,))


def _arms(row: Comparison, against: Against) -> str:
    if against.revision is not None and row.arm == row.baseline:
        return row.arm
    return f"{row.arm} v {row.baseline}"


def _pairs(row: Comparison, against: Against) -> str:
    if row.pairs == against.shared_cases:
        return words.count(row.pairs)
    return f"{row.pairs:,} of {against.shared_cases:,}"


def _changed_cases(against: Against) -> Iterator[Paragraph]:
    edited = set(against.edited_cases)
    for row in against.comparisons:
        if row.regressed:
            yield Paragraph(_named(row, row.regressed, edited), "bad", lead="regressed")
    for row in against.comparisons:
        if row.improved:
            yield Paragraph(_named(row, row.improved, edited), "good", lead="improved ")


def _named(row: Comparison, cases: Sequence[str], edited: Collection[str]) -> str:
    names = [_marked(case, row, edited) for case in cases[: words.CASES_NAMED]]
    return f"{len(cases):,} for {row.arm} on {row.grader}: {first_of(len(cases), names)}"


def _marked(case: str, row: Comparison, edited: Collection[str]) -> str:
    marks: list[str] = []
    if case in edited:
        marks.append("case edited")
    if case in row.uneven:
        marks.append("uneven repeats")
    return f"{case} ({', '.join(marks)})" if marks else case
