"""The revisions and rounds that were run, as the terminal and the page word them."""

from collections.abc import Iterator, Sequence

from ...journal.money import dollars
from ...projections.formatting import first_of
from ...projections.views.history import ArmInHistory, HistoryRow
from . import words
from .layout.blocks import GAP, Block, Paragraph
from .report import measured

ROWS_IN_STATUS = 6
_ARMS_IN_STATUS = 4
_EDITS_NAMED = 3


def history_blocks(rows: Sequence[HistoryRow], left_out: int) -> Iterator[Block]:
    """Nothing for a first revision, of which the rest of the status speaks."""
    if len(rows) < 2 and not any(row.round for row in rows):
        return
    yield GAP
    if left_out:
        yield Paragraph(f"The latest of {len(rows) + left_out:,}; --json has them all.", "quiet")
    width = max(len(str(row.revision)) for row in rows)
    for row in rows:
        round_name = f"round {row.round}" if row.round else None
        facts = words.joined(", ", round_name, f"{started(row)} UTC", state(row))
        edits = f"edited {edited(row)}" if row.edited else None
        results = words.joined("; ", _figures(row), words.spent(row.spend))
        lines = words.joined("\n", facts, edits, results)
        yield Paragraph(lines, "title", lead=f"revision {row.revision:<{width}}")
    if note := uncorrected_note(rows):
        yield Paragraph(note, "quiet")


def uncorrected_note(rows: Sequence[HistoryRow]) -> str:
    if not any(row.has_labels for row in rows):
        return ""
    return "These rates are the grader's own, not corrected by decide.labels."


def _figures(row: HistoryRow) -> str:
    figures: list[str] = []
    for arm in row.arms[:_ARMS_IN_STATUS]:
        if result := arm.result:
            figure = f"{arm.arm} {measured.bare_figure(result)}"
            if is_partial(arm):
                eligible = result.planned - result.skipped
                figure += f" ({measured.counted_answers(result):,} of {eligible:,} graded)"
            figures.append(figure)
    if len(row.arms) > _ARMS_IN_STATUS:
        figures.append(f"and {len(row.arms) - _ARMS_IN_STATUS:,} more")
    return f"{row.grader}: {', '.join(figures)}" if row.grader else ""


def is_partial(arm: ArmInHistory) -> bool:
    """Its figure leaves out some answers that were planned."""
    result = arm.result
    if result is None:
        return False
    return measured.counted_answers(result) < result.planned - result.skipped


def started(row: HistoryRow) -> str:
    return words.to_the_minute(row.started).replace("T", " ")


def state(row: HistoryRow) -> str:
    return "stopped early" if row.stopped_early and row.state == "complete" else row.state


def cost_per_case(arm: ArmInHistory) -> str:
    if not arm.unmetered:
        return words.UNKNOWN if arm.cost_per_case_usd is None else dollars(arm.cost_per_case_usd)
    if arm.cost_per_case_usd:
        return f"at least {dollars(arm.cost_per_case_usd)}"
    return words.NOT_MEASURED


def edited(row: HistoryRow) -> str:
    return first_of(len(row.edited), row.edited[:_EDITS_NAMED])
