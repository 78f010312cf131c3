"""What the end of a run says of the edit, or the round, that came before it."""

from ...projections.comparison.comparison_row import Comparison
from ...projections.comparison.figures import signed_score
from ...projections.formatting import counted, some_of
from ...projections.grades.panel import PanelResult
from ...projections.views.against_earlier import about_a_changed_grader
from ...projections.views.since_edit import PanelChange, SinceEdit
from . import words
from .report.decision import difference_range

_MOST_LINES = 4


def in_order(since: SinceEdit, main_grader: str | None) -> list[Comparison]:
    """The main grader's, and any other's on which a case changed. Regressions come first."""
    rows = [row for row in since.comparisons if row.pairs or row.ungraded_pairs]
    telling = [row for row in rows if row.grader == main_grader or row.worse or row.better]

    def place(row: Comparison) -> tuple[bool, ...]:
        return row.arm in since.new_arms, not row.worse, row.grader != main_grader

    return sorted(telling or rows, key=place)


def change_lines(since: SinceEdit, rows: list[Comparison]) -> list[str]:
    other = f"{since.other}, which was unfinished" if since.was_unfinished else since.other
    if since.panel:
        return _panel_lines(since)
    if not rows:
        return [f"Against {other}: no case has a grade in both."]
    shown = rows[:_MOST_LINES]
    lines = [f"Against {other}, {_change(row, since)}." for row in shown]
    if len(rows) > _MOST_LINES:
        lines.append(f"The report has {counted(len(rows) - _MOST_LINES, 'more comparison')}.")
    for grader in since.changed_graders:
        if any(row.grader == grader for row in shown):
            lines.append(about_a_changed_grader(grader, since.other))
    return lines


def _panel_lines(since: SinceEdit) -> list[str]:
    lines = [f"Edited since {since.other}: {some_of(since.edited)}."] if since.edited else []
    lines += [_panel_change(change, since.other) for change in since.panel]
    return [*lines, "These counts are not paired, so they do not say which cases got worse."]


def _panel_change(change: PanelChange, other: str) -> str:
    now = change.now
    then = _tally(change.then) if change.then else "they did not meet"
    return f'Before the panel, "{now.arm}" v "{now.baseline}": {_tally(now)}. In {other}: {then}.'


def _tally(result: PanelResult) -> str:
    text = f"{result.wins:,} won, {result.losses:,} lost, {result.ties:,} tied"
    if result.both_bad:
        text += f", {result.both_bad:,} both bad"
    if result.ungraded:
        text += f", {result.ungraded:,} ungraded"
    return text


def _change(row: Comparison, since: SinceEdit) -> str:
    parts = [f"{_subject(row, since)} on {row.grader}: {_difference(row)}"]
    if row.pairs and row.arm in since.new_arms:
        parts.append(f"worse on {row.worse:,}, better on {row.better:,}")
    elif row.pairs:
        regressed = f"{row.worse:,} regressed"
        if flagged := len(set(since.edited_cases).intersection(row.regressed)):
            regressed += f" ({counted(flagged, 'edited case')})"
        parts.append(f"{regressed}, {row.better:,} improved")
    if row.uneven:
        parts.append(f"{len(row.uneven):,} of them only by repeats that one side has no grade for")
    if row.ungraded_pairs:
        parts.append(f"{counted(row.ungraded_pairs, 'answer')} ungraded then or now")
    return "; ".join(parts)


def _subject(row: Comparison, since: SinceEdit) -> str:
    if row.arm in since.new_arms:
        return f'the new arm "{row.arm}" v "{row.baseline}"'
    if row.arm != row.baseline:
        return f'"{row.arm}" (then "{row.baseline}")'
    return f'"{row.arm}"'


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
    """One that regressed, and if possible not for having been edited or for uneven repeats."""
    rows = [row for row in rows if row.arm not in since.new_arms]
    in_doubt = set(since.edited_cases).union(*(row.uneven for row in rows))
    regressed = [case for row in rows for case in row.regressed]
    return min(regressed, key=in_doubt.__contains__, default=None)
