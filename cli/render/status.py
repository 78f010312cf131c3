"""An experiment's status."""

from decimal import Decimal

from ...journal.money import dollars
from ...projections.formatting import counted
from ...projections.views.status import Status
from . import words
from .blocks import GAP, Block, Line, Table


def status_blocks(status: Status) -> list[Block]:
    facts = status.state, counted(status.runs, "run"), counted(status.position, "event")
    blocks: list[Block] = [words.titled(status.name, *facts, simulated=status.simulated)]
    if status.pause_reason:
        blocks.append(Line(status.pause_reason, "warn", "paused"))
    progress = [
        [p.units, f"{p.done:,}", f"{p.planned:,}", f"{p.ungraded:,}"] for p in status.progress
    ]
    blocks += [GAP, Table(["", "done", "planned", "ungraded"], progress, numeric=(1, 2, 3))]
    if limits := [
        [use.name, *map(_amount, (use.limit, use.used, use.remaining))] for use in status.limits
    ]:
        blocks += [GAP, Table(["", "limit", "used", "left"], limits, numeric=(1, 2, 3))]
    return [*blocks, GAP, Line(words.spent(status.spend), "title", "spent")]


def _amount(value: Decimal | float) -> str:
    return dollars(value) if isinstance(value, Decimal) else f"{value:,}"
