"""Whether some rows of an export add up to some attempts: by cost, or failing that by tokens."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from ....journal.money import sum_if_known
from ....journal.usage import Usage
from ....projections.folds.ledger import Entry
from .exports.rows import ExportRow


class Finding(Struct, frozen=True):
    agrees: bool | None
    """None if that cannot be told."""
    note: str = ""


def compare(
    rows: Sequence[ExportRow], surely: Sequence[Entry], possibly: Sequence[Entry]
) -> Finding:
    """The rows must account for the first attempts, and for no more than the second."""
    billed = sum_if_known([row.cost for row in rows])
    if billed is None:
        doubts = [row.doubt for row in rows if row.doubt]
        if doubts:
            return Finding(None, doubts[0])
        return _compare_tokens(rows, surely, possibly, "a row gives neither a cost nor tokens")

    rounding = rounding_of(rows)
    if billed < settled_cost(surely) - rounding:
        return Finding(False)
    if not rows and any(entry.unpriced and entry.usage for entry in surely):
        return Finding(None, "not in the export, and unpriced here")
    if billed <= sum(entry.committed for entry in possibly) + rounding:
        return Finding(True)
    if any(entry.unpriced for entry in possibly):
        return _compare_tokens(rows, surely, possibly, "unpriced here, so costs cannot be compared")
    return Finding(False)


def _compare_tokens(
    rows: Sequence[ExportRow], surely: Sequence[Entry], possibly: Sequence[Entry], if_none: str
) -> Finding:
    billed = billed_tokens(rows)
    if billed is None:
        return Finding(None, if_none)
    held = sum(entry.hold_tokens for entry in possibly if entry.usage is None)

    def fits(tokens: int, count: Callable[[Usage], int]) -> bool:
        return _used(surely, count) <= tokens <= _used(possibly, count) + held

    with_unplaced = billed + sum(row.unplaced for row in rows)
    if not fits(billed, _all_tokens) and not fits(with_unplaced, _all_tokens):
        return Finding(False, f"tokens: {_used(surely, _all_tokens):,} here, {billed:,} there")

    # Kinds of token differ in price, so the same sum of other kinds is another bill.
    output = sum(row.output or 0 for row in rows)
    if not fits(output, _output):
        return Finding(False, f"output tokens: {_used(surely, _output):,} here, {output:,} there")
    cache_reads = sum(row.cached.cache_read for row in rows if row.cached)
    if all(row.cached for row in rows) and not fits(cache_reads, _cache_reads):
        here = _used(surely, _cache_reads)
        return Finding(False, f"cached tokens: {here:,} here, {cache_reads:,} there")
    return Finding(True)


def _all_tokens(usage: Usage) -> int:
    return usage.total


def _output(usage: Usage) -> int:
    return usage.output


def _cache_reads(usage: Usage) -> int:
    return usage.cache_read


def _used(entries: Sequence[Entry], count: Callable[[Usage], int]) -> int:
    return sum(count(entry.usage) for entry in entries if entry.usage)


def settled_cost(entries: Sequence[Entry]) -> int:
    return sum(entry.cost or 0 for entry in entries)


def rounding_of(rows: Sequence[ExportRow]) -> int:
    """Each row may have been rounded by half of its last digit."""
    return sum(row.cost_step for row in rows) // 2


def billed_tokens(rows: Sequence[ExportRow]) -> int | None:
    return sum_if_known([sum_if_known([row.input, row.output]) for row in rows])
