"""An experiment's status."""

from collections.abc import Sequence
from decimal import Decimal

from ...journal.money import dollars
from ...projections.formatting import counted
from ...projections.views.status import LimitUse, Status, UnitCount
from . import words
from .batches import open_batch_blocks
from .history import history_blocks
from .layout.blocks import GAP, Block, Paragraph, TextTable
from .report.early_stopping import stopping_paragraphs
from .shared_budget import budget_in_status


def status_blocks(status: Status) -> list[Block]:
    facts = (status.state, counted(status.runs, "run"), counted(status.position, "event"))
    blocks: list[Block] = [words.titled(status.name, *facts, simulated=status.simulated)]
    if status.pause_reason:
        blocks.append(Paragraph(status.pause_reason, "warn", lead="paused"))
    blocks += stopping_paragraphs(status.early_stopping, with_caution=False)
    if status.progress:
        blocks += [GAP, _progress_table(status.progress)]
    blocks += history_blocks(status.history, status.history_left_out)
    blocks += open_batch_blocks(status.batches)
    if status.limits:
        blocks += [GAP, _limits_table(status.limits, bool(status.spend.unmetered))]
    blocks += [GAP, Paragraph(words.spent(status.spend), "title", lead="spent")]
    if status.shared:
        blocks += budget_in_status(status.shared)
    return blocks + words.warning_paragraphs(status.warnings)


def _progress_table(progress: Sequence[UnitCount]) -> TextTable:
    rows = [
        [count.units, f"{count.done:,}", f"{count.planned:,}", f"{count.ungraded:,}"]
        for count in progress
    ]
    return TextTable(["", "done", "planned", "ungraded"], rows, numeric=(1, 2, 3))


def _limits_table(limits: Sequence[LimitUse], unmetered: bool) -> TextTable:
    rows = [
        [use.name, _amount(use.limit), _amount(use.used), _amount(use.remaining)] for use in limits
    ]
    used = "seen to be used" if unmetered else "used"
    return TextTable(["", "limit", used, "left"], rows, numeric=(1, 2, 3))


def _amount(value: Decimal | float) -> str:
    """Dollars come as decimals. The rest are seconds or counts."""
    return dollars(value) if isinstance(value, Decimal) else f"{value:,}"
