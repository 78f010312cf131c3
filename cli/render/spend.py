"""The ledger, and the list of experiments."""

from typing import TYPE_CHECKING

from ...journal.money import dollars
from ...projections.views.spend import Spend, Totals
from . import words
from .blocks import GAP, Block, Line, Table

if TYPE_CHECKING:
    from ...engine.queries.listing import Listing


def spend_table(spend: Spend) -> Table:
    attempts = spend.attempts
    columns = {
        "attempts": True,
        "retries": attempts.retries,
        "tokens": True,
        "settled": True,
        "unknown": attempts.unknown,
        "held": attempts.open,
        "credits": spend.credits,
    }

    def figures(totals: Totals) -> list[str]:
        counts = totals.attempts.total, totals.attempts.retries, totals.tokens.total
        money = map(dollars, (totals.settled_usd, totals.unknown_usd, totals.held_usd))
        cells = [*map(words.count, counts), *money, str(totals.credits)]
        return [cell for cell, shown in zip(cells, columns.values(), strict=True) if shown]

    def name(value: object) -> str:
        return (
            words.NONE
            if value is None
            else ("yes" if value else "no")
            if isinstance(value, bool)
            else str(value)
        )

    rows = [
        [*(name(getattr(group, key)) for key in spend.by), *figures(group)]
        for group in spend.groups
    ]
    rows.append(["total", *[""] * (len(spend.by) - 1), *figures(spend)])
    header = [*spend.by, *(column for column, shown in columns.items() if shown)]
    return Table(header, rows, numeric=range(len(spend.by), len(header)))


def spend_blocks(spend: Spend) -> list[Block]:
    attempts, tokens = spend.attempts, spend.tokens
    outcomes = {name: getattr(attempts, name) for name in ("settled", "void", "unknown", "open")}
    used = {
        name.replace("_", " "): getattr(tokens, name)
        for name in ("input", "cache_read", "cache_write", "output")
    }
    reasoning = f" ({tokens.reasoning:,} of it reasoning)" if tokens.reasoning else ""
    return [
        spend_table(spend),
        GAP,
        Line(words.spent(spend), "title", "spent   "),
        Line(words.counts(outcomes) or "none", "title", "attempts"),
        Line((words.counts(used) or "none") + reasoning, "title", "tokens  "),
    ]


def listing_blocks(listing: "Listing") -> list[Block]:
    if not listing.experiments:
        return [Line("No experiment has been run here. Try `evalledger demo`.")]
    rows = [[each.journal, each.state, words.spent(each.spend)] for each in listing.experiments]
    totals = [
        listing.total,
        *([listing.simulated_total] if listing.simulated_total.simulated else []),
    ]
    return [
        Table(["journal", "state", "spend"], rows),
        GAP,
        *(Line(words.spent(t), "title", "total") for t in totals),
    ]
