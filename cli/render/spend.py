"""The ledger."""

from ...journal.money import dollars
from ...projections.formatting import counts
from ...projections.views.spending.spend import Spend, Totals
from . import words
from .layout.blocks import GAP, Block, Paragraph, TextTable


def spend_blocks(spend: Spend) -> list[Block]:
    attempts = spend.attempts
    by_outcome = {
        "settled": attempts.settled,
        "void": attempts.void,
        "unknown": attempts.unknown,
        "open": attempts.open,
    }
    tokens = spend.tokens
    by_use = {
        "input": tokens.input,
        "cache read": tokens.cache_read,
        "cache write": tokens.cache_write,
        "output": tokens.output,
    }
    tokens_used = counts(by_use) or "none"
    if tokens.reasoning:
        tokens_used += f" ({tokens.reasoning:,} of it reasoning)"
    # The leads are padded to one length, so that the texts line up.
    return [
        spend_table(spend),
        GAP,
        *_period_blocks(spend),
        Paragraph(words.spent(spend), "title", lead="spent   "),
        Paragraph(counts(by_outcome) or "none", "title", lead="attempts"),
        Paragraph(tokens_used, "title", lead="tokens  "),
    ]


def _period_blocks(spend: Spend) -> list[Block]:
    ends = {"from": spend.since, "through": spend.until}
    given = [f"{word} {day}" for word, day in ends.items() if day]
    return [Paragraph(f"{' '.join(given)}, UTC", "title", lead="period  ")] if given else []


def spend_table(spend: Spend) -> TextTable:
    rows: list[list[str]] = []
    for group in spend.groups:
        names = [_group_name(getattr(group, dimension)) for dimension in spend.by]
        rows.append([*names, *_figures(group, spend).values()])
    total = _figures(spend, spend)
    blanks = [""] * (len(spend.by) - 1)
    rows.append(["total", *blanks, *total.values()])
    header = [*spend.by, *total]
    return TextTable(header, rows, numeric=range(len(spend.by), len(header)))


def _figures(part: Totals, whole: Totals) -> dict[str, str]:
    """A row's figures by heading. A column of which the whole has nothing is left out."""
    figures = {"attempts": words.count(part.attempts.total)}
    if whole.attempts.retries:
        figures["retries"] = words.count(part.attempts.retries)
    if whole.attempts.batched:
        figures["in batches"] = words.count(part.attempts.batched)
    figures["tokens"] = words.count(part.tokens.total)
    figures["settled"] = words.settled(part)
    if whole.attempts.unknown:
        figures["unknown"] = dollars(part.unknown_usd)
    if whole.attempts.open:
        figures["held"] = dollars(part.held_usd)
    if whole.credits:
        figures["credits"] = str(part.credits)
    return figures


def _group_name(value: object) -> str:
    if value is None:
        return words.NONE
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)
