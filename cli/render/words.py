"""How figures are worded, the same in every format."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from ...journal.money import dollars
from ...projections.formatting import Notice, counts
from ...projections.views.spend import Totals
from .blocks import Line

NONE = "-"
_MOST_DIGITS = 4


def percent(share: float | None, digits: int = 1) -> str:
    """With more digits where it would otherwise round to all or nothing."""
    if share is None:
        return NONE
    while 0 < share < 1 and round(share * 100, digits) in (0, 100) and digits < _MOST_DIGITS:
        digits += 1
    return f"{share:.{digits}%}"


def percent_range(ends: tuple[float, float] | None) -> str:
    """Rounding never narrows it to all or nothing."""
    if ends is None:
        return NONE
    low, high = min(ends[0], 0.99) if ends[0] < 1 else 1, max(ends[1], 0.01) if ends[1] else 0
    return f"{low * 100:.0f} to {high:.0%}"


def points(difference: float | None) -> str:
    return NONE if difference is None else f"{difference * 100:+.1f}"


def points_range(ends: tuple[float, float] | None) -> str:
    return NONE if ends is None else f"{points(ends[0])} to {points(ends[1])}"


def decimal(value: float | None) -> str:
    return NONE if value is None else f"{value:.2f}"


def p_value(p: float | None) -> str:
    return NONE if p is None else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def cost(amount: Decimal | None) -> str:
    """For a cost that may be unknown, as opposed to unpriced."""
    return NONE if amount is None else dollars(amount)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    if seconds < 60:
        return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def count(number: int) -> str:
    return f"{number:,}"


def milliseconds(ms: float | None) -> str:
    return duration(None if ms is None else ms / 1000)


def coverage(graded: int, planned: int, skipped: int, ungraded: Mapping[str, int]) -> str:
    others = counts({"skipped": skipped, **ungraded})
    return f"{graded:,} of {planned:,}" + (f" ({others})" if others else "")


def spent(totals: Totals) -> str:
    attempts = totals.attempts
    parts = [f"{dollars(totals.settled_usd)} settled"]
    parts += [f"{dollars(totals.unknown_usd)} unknown"] * bool(attempts.unknown)
    parts += [f"{dollars(totals.held_usd)} held"] * bool(attempts.open)
    parts += [f"{attempts.unpriced:,} attempts unpriced"] * bool(attempts.unpriced)
    parts += [f"{totals.credits} credits"] * bool(totals.credits)
    simulated = " (simulated)" if attempts.simulated == attempts.total else " (partly simulated)"
    return ", ".join(parts) + simulated * totals.simulated


def titled(name: str, *facts: str, simulated: bool) -> Line:
    return Line(f"{name}: {', '.join(facts)}{' [SIMULATED]' if simulated else ''}", "title")


def warning_lines(notices: Sequence[Notice]) -> list[Line]:
    return [Line(notice.message, "warn", lead="warning") for notice in notices]
