"""Open batches, and what came of cancelling them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...journal.money import dollars
from ...projections.views.open_batches import OpenBatchView
from . import words
from .layout.blocks import GAP, Block, Paragraph, TextTable

if TYPE_CHECKING:
    from ...engine.runner.cancelling import Cancellation

_OUTCOMES = {
    "cancelling": "is being cancelled",
    "ended": "has ended already",
    "not_running": "is not running at any provider",
    "abandoned": "is booked as unknown, and the next run buys its calls again",
    "failed": "was not cancelled",
}


def open_batch_blocks(batches: Sequence[OpenBatchView]) -> list[Block]:
    if not batches:
        return []
    rows = [_row(batch) for batch in batches]
    table = TextTable(["open batch", "model", "calls", "held", "sent"], rows, (2, 3), names=0)
    advice = "`evalledger run` collects them, and `evalledger cancel` stops them."
    return [GAP, table, Paragraph(advice, "quiet")]


def _row(batch: OpenBatchView) -> list[str]:
    held = dollars(batch.held_usd)
    return [batch.id or batch.label, batch.model, f"{batch.calls:,}", held, _sent(batch)]


def _sent(batch: OpenBatchView) -> str:
    if batch.sent is None:
        return "not yet"
    when = f"{words.to_the_minute(batch.sent)}Z"
    return when if batch.id else f"{when}, unconfirmed"


def cancellation_blocks(cancellation: "Cancellation") -> list[Block]:
    if not cancellation.batches:
        return [Paragraph("No batch is open.")]
    blocks: list[Block] = []
    for each in cancellation.batches:
        said = f'{each.batch} of "{each.model}" {_OUTCOMES[each.outcome]}'
        if each.problem:
            blocks.append(Paragraph(f"{said}: {each.problem.removesuffix('.')}.", "warn"))
        else:
            blocks.append(Paragraph(f"{said}."))
    if any(each.outcome == "cancelling" for each in cancellation.batches):
        advice = (
            "Calls that had finished are still billed. `evalledger run` collects those, releases "
            "the other holds, and pauses before it buys anything."
        )
        blocks += [GAP, Paragraph(advice)]
    return blocks
