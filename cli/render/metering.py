"""The summary that the meter ends with."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...journal.money import dollars, dollars_left, to_usd
from ...projections.formatting import counted
from . import words
from .layout.blocks import Block, Paragraph
from .shared_budget import room_left

if TYPE_CHECKING:
    from ...engine.meter.summary import Summary


def summary_blocks(summary: "Summary", journal: Path) -> Iterator[Block]:
    spent = words.marked(f"{_calls(summary)}; {_cost(summary)}.", summary.spent.simulated)
    yield Paragraph(spent, "title", lead="meter")
    yield Paragraph(f"{_left(summary)} The ledger is in {journal}.", "title", lead="meter")
    yield from words.warning_paragraphs(summary.warnings)


def _calls(summary: "Summary") -> str:
    sent = summary.spent.attempts - summary.tally.unsent
    parts = [f"{counted(sent, 'call')} sent"]
    if summary.tally.replayed:
        parts.append(f"{summary.tally.replayed:,} replayed")
    if summary.tally.refused:
        parts.append(f"{summary.tally.refused:,} refused")
    return ", ".join(parts)


def _cost(summary: "Summary") -> str:
    spent = summary.spent
    if not summary.tally.arrived:
        return f"the cost was {words.NOT_MEASURED}"
    text = f"{dollars(spent.settled)} settled"
    if spent.unknown_attempts:
        text += f", {dollars(spent.unknown)} unknown"
    return text


def _left(summary: "Summary") -> str:
    spent = summary.spent
    if not spent.left and not summary.shared:
        total = dollars(spent.whole_journal)
        if spent.whole_journal_has_unknown:
            total = f"up to {total}, as some costs are unknown"
        return f"There is no limit on dollars. All launches have spent {total}."
    sentences: list[str] = []
    for limit, left in spent.left:
        name = summary.wording.limits.get(limit.name, limit.name)
        sentences.append(
            f"{dollars_left(to_usd(left))} of {dollars(limit.value)} is left under {name}."
        )
    if summary.shared:
        sentences.append(f"{room_left(summary.shared)}.")
    return " ".join(sentences)
