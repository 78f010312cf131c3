"""Slices, with a table for each column and grader, and a line for each that is flagged."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from ....projections.comparison.slices import Slice
from ....projections.formatting import counted, cut_after
from ....projections.stats.unbounded import FEWEST_UNBOUNDED
from ....projections.views.report import Report
from .. import words
from ..layout.blocks import GAP, Block, Paragraph, TextTable
from . import measured
from .many_arms import arms_as_rows

_MOST_LINES = 200
"""For the slices of one column. The page and the JSON have them all."""
_MOST_ARMS_IN_FULL = 6
_MOST_FLAGS_NAMED = 10
_LONGEST_LABEL = 60
_FLAG = "*"
_IDLE_REACH = 0.5
"""An interval that reaches this far on both sides of zero is not worth printing."""


class Breakdown(Struct, frozen=True):
    """One column under one grader."""

    column: str
    grader: str
    values: list[list[Slice]]
    """For each value, a slice for each arm."""

    @property
    def lines(self) -> int:
        return sum(map(_lines, self.values))

    @property
    def flags(self) -> int:
        return sum(map(_flags, self.values))


def _lines(of_arms: Sequence[Slice]) -> int:
    """Several arms are listed under a heading."""
    return len(of_arms) + 1 if len(of_arms) > 1 else 1


def _flags(of_arms: Sequence[Slice]) -> int:
    return sum(row.flagged for row in of_arms)


def breakdowns(report: Report) -> list[list[Breakdown]]:
    """For each column, one under each grader. The main grader's is first."""
    by_column: dict[str, list[Breakdown]] = {}
    for (column, grader), rows in groupby(report.slices, key=lambda row: (row.column, row.grader)):
        values = [list(of_arms) for _, of_arms in groupby(rows, key=lambda row: row.value)]
        by_column.setdefault(column, []).append(Breakdown(column, grader, values))
    for of_column in by_column.values():
        of_column.sort(key=lambda breakdown: breakdown.grader != report.main_grader)
    return list(by_column.values())


def slice_blocks(report: Report) -> Iterator[Block]:
    for of_column in breakdowns(report):
        if sum(breakdown.lines for breakdown in of_column) > _MOST_LINES:
            yield from _shortened(of_column)
            continue
        for breakdown in of_column:
            yield from _tables(breakdown, breakdown.values)
    if paragraphs := flag_paragraphs(report):
        yield GAP
        yield from paragraphs


def _shortened(of_column: Sequence[Breakdown]) -> Iterator[Block]:
    """Only the main grader's, and of those the flagged and then the largest."""
    main = of_column[0]
    room = max(_MOST_LINES // _lines(main.values[0]), 1)
    by_interest = sorted(main.values, key=lambda rows: (not _flags(rows), -rows[0].cases))
    kept = {rows[0].value for rows in by_interest[:room]}
    yield from _tables(main, [rows for rows in main.values if rows[0].value in kept])

    left_out: list[str] = []
    if len(main.values) > room:
        left_out.append(counted(len(main.values) - room, "more slice"))
    if len(of_column) > 1:
        left_out.append(f"those under {counted(len(of_column) - 1, 'other grader')}")
    yield Paragraph(f"Not shown: {', and '.join(left_out)}. See --html or --json.", "quiet")


def _tables(breakdown: Breakdown, values: Sequence[Sequence[Slice]]) -> Iterator[Block]:
    title = f"{breakdown.grader} by {breakdown.column}"
    arms = [row.arm for row in values[0]]
    if len(arms) <= _MOST_ARMS_IN_FULL:
        yield GAP
        yield _table(title, values)
        return
    # A column for each value, with no room for intervals.
    figures = [["", _heading(of_arms[0]), *map(_in_brief, of_arms)] for of_arms in values]
    for table in arms_as_rows(title, arms, figures):
        yield GAP
        yield table
    heading = measured.heading(values[0][0])
    yield Paragraph(f"Each {heading} is of the answers graded, out of those in brackets.", "quiet")


def _heading(row: Slice) -> str:
    return f"{label(row)} ({row.planned:,})"


def _in_brief(row: Slice) -> str:
    text = f"{measured.bare_figure(row)} of {measured.counted_answers(row):,}"
    return f"{text} {_FLAG}" if row.flagged else text


def _table(title: str, values: Sequence[Sequence[Slice]]) -> TextTable:
    header = [title, "graded", measured.heading(values[0][0])]
    if len(values[0]) == 1:
        lone = [[label(row), *_own(row)] for [row] in values]
        return TextTable(header, lone, numeric=(2,), names=0)
    rows: list[list[str]] = []
    for of_arms in values:
        rows.append([f"{label(of_arms[0])}:", "", "", ""])
        for row in of_arms:
            rows.append([f"  {row.arm}", *_own(row), difference(row)])
    return TextTable([*header, "difference"], rows, numeric=(2, 3), names=0)


def _own(row: Slice) -> list[str]:
    return [measured.coverage(row), measured.figure(row)]


def label(row: Slice) -> str:
    if row.value is None:
        return "(other values)"
    text = " ".join(row.value.split()) or "(blank)"
    return cut_after(text, _LONGEST_LABEL)


def difference(row: Slice) -> str:
    if _says_nothing(row):
        return f"{measured.bare_gap(row)} (too few cases)"
    text = measured.gap(row)
    return f"{_FLAG} {text}" if row.flagged else text


def _says_nothing(row: Slice) -> bool:
    """On so few cases, a score has an interval only if it runs from 0 to 1, as a rate does."""
    is_a_share = row.measure != "score" or row.pairs < FEWEST_UNBOUNDED
    if row.difference_interval is None or not is_a_share:
        return False
    low, high = row.difference_interval
    return low <= -_IDLE_REACH and high >= _IDLE_REACH


def flag_paragraphs(report: Report) -> list[Paragraph]:
    """The worst falls come first."""
    if all(row.difference is None for row in report.slices):
        return []
    flagged = [row for row in report.slices if row.flagged]
    flagged.sort(key=lambda row: row.difference or 0)
    level = words.percent(report.slices[0].confidence, digits=2)
    found = "None excludes zero."
    if flagged:
        found = f"Those that exclude zero ({len(flagged):,}) are marked {_FLAG}."
    text = (
        f'differences are from "{report.comparisons[0].baseline}", with {level} intervals to allow '
        f"for the number of slices and arms. {found} Slices decide nothing."
    )
    if any(row.pairs and row.difference_interval is None for row in report.slices):
        text += f" {measured.WHY_NO_INTERVAL}"
    paragraphs = [Paragraph(text, "title", lead="slices")]
    paragraphs += map(_flag_paragraph, flagged[:_MOST_FLAGS_NAMED])
    if len(flagged) > _MOST_FLAGS_NAMED:
        paragraphs.append(Paragraph(f"and {len(flagged) - _MOST_FLAGS_NAMED:,} more", "quiet"))
    return paragraphs


def _flag_paragraph(row: Slice) -> Paragraph:
    text = (
        f'"{row.arm}" is {measured.gap_in_words(row)} under {row.grader} '
        f"on {counted(row.pairs, 'case')} where {row.column} is {label(row)}"
    )
    if row.difference is not None and row.difference < 0:
        return Paragraph(text, "bad", lead="worse")
    return Paragraph(text, "good", lead="better")
