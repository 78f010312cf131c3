"""What the end of a run says of the edit, or the round, that came before it."""

from collections.abc import Collection

from ...projections.comparison.comparison_row import Comparison
from ...projections.comparison.figures import signed_score
from ...projections.formatting import counted
from ...projections.views.against_earlier import SinceEdit
from . import words
from .decision import difference_range

_MOST_LINES = 4


def in_order(since: SinceEdit, main_grader: str | None) -> list[Comparison]:
    """The main grader's, and any other's on which a case changed. Regressions come first."""
    rows = [row for row in since.comparisons if row.pairs or row.ungraded_pairs]
    telling = [row for row in rows if row.grader == main_grader or row.worse or row.better]

    def place(row: Comparison) -> tuple[bool, ...]:
        is_a_new_arm = row.arm != row.baseline
        return is_a_new_arm, not row.worse, row.grader != main_grader

    return sorted(telling or rows, key=place)


def change_lines(since: SinceEdit, rows: list[Comparison]) -> list[str]:
    other = f"{since.other}, which was unfinished" if since.was_unfinished else since.other
    if not rows:
        return [f"Against {other}: no case has a grade in both."]
    edited = set(since.edited_cases)
    lines = [f"Against {other}, {_change(row, edited)}." for row in rows[:_MOST_LINES]]
    if len(rows) > _MOST_LINES:
        lines.append(f"The report has {counted(len(rows) - _MOST_LINES, 'more comparison')}.")
    return lines


def _change(row: Comparison, edited: Collection[str]) -> str:
    subject = f'"{row.arm}"' if row.arm == row.baseline else f'"{row.arm}" v "{row.baseline}"'
    parts = [f"{subject} on {row.grader}: {_difference(row)}"]
    if row.pairs:
        regressed = f"{row.worse:,} regressed"
        if flagged := sum(case in edited for case in row.regressed):
            regressed += f" ({counted(flagged, 'edited case')})"
        parts.append(f"{regressed}, {row.better:,} improved")
    if row.ungraded_pairs:
        parts.append(f"{counted(row.ungraded_pairs, 'answer')} ungraded then or now")
    return "; ".join(parts)


def _difference(row: Comparison) -> str:
    if row.difference is None:
        return "no case has a grade in both"
    if row.measure == "score":
        size = f"{signed_score(row.difference)} in mean score"
    else:
        size = f"{words.points(row.difference)} points"
    interval = difference_range(row) if row.interval else "no interval"
    return f"{size} ({interval}) over {counted(row.pairs, 'case')}"


def case_to_read(since: SinceEdit, rows: list[Comparison]) -> str | None:
    """One that regressed, and if possible not for having been edited."""
    edited = set(since.edited_cases)
    regressed = [case for row in rows for case in row.regressed]
    return min(regressed, key=edited.__contains__, default=None)
