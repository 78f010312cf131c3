"""How figures are worded, the same in every format."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from ...journal.money import dollars
from ...projections.formatting import Notice, points_text, score_text
from ...projections.grades.causes import cause_counts
from ...projections.views.spending.spend import Totals
from .layout.blocks import Paragraph

# `spend` must not wait for the statistics to load.
if TYPE_CHECKING:
    from ...projections.grades.arm_costs import ArmSummary

CASES_NAMED = 10
NONE = "-"
"""Stands for a figure that is undefined."""
NOT_MEASURED = "not measured"
UNKNOWN = "unknown"
_MOST_DIGITS = 4
_ALL_DIGITS = 12
_SMALLEST_P = 0.001


def to_the_minute(timestamp: str) -> str:
    return timestamp[: len("2026-01-01T00:00")]


def percent(share: float | None, digits: int = 1) -> str:
    """With more digits where it would otherwise round to all or nothing."""
    if share is None:
        return NONE
    if 0 < share < 1:
        while digits < _MOST_DIGITS and round(share * 100, digits) in (0, 100):
            digits += 1
    return f"{share:.{digits}%}"


def percent_range(ends: tuple[float, float] | None) -> str:
    """Rounding never narrows it to all or nothing."""
    if ends is None:
        return NONE
    low, high = ends
    low = min(low, 0.99) if low < 1 else 1
    high = max(high, 0.01) if high else 0
    return f"{low * 100:.0f} to {high:.0%}"


def level(confidence: float) -> str:
    """Such as "95% interval"."""
    rounded = f"{confidence * 100:.4g}%"
    return f"{percent(confidence) if rounded == '100%' else rounded} interval"


def points(difference: float | None) -> str:
    """A difference between two shares, in percentage points."""
    if difference is None:
        return NONE
    return points_text(difference)


def points_range(ends: tuple[float, float] | None) -> str:
    if ends is None:
        return NONE
    low, high = ends
    return f"{points(low)} to {points(high)}"


def decimal(value: float | None) -> str:
    if value is None:
        return NONE
    return f"{value:.2f}"


def measure(value: float | None, digits: int = 4) -> str:
    if value is None:
        return NONE
    return score_text(value, digits)


def score_and_threshold(score: float, threshold: float) -> str:
    """With more digits where rounding would put the score on the threshold's other side."""
    digits = 4
    while digits < _ALL_DIGITS:
        shown = float(measure(score, digits).replace(",", ""))
        if (shown >= threshold) == (score >= threshold):
            break
        digits += 1
    return f"score {measure(score, digits)}, threshold {measure(threshold, _ALL_DIGITS)}"


def p_value(p: float | None) -> str:
    if p is None:
        return NONE
    if p < _SMALLEST_P:
        return f"p < {_SMALLEST_P}"
    return f"p = {p:.3f}"


def cost(amount: Decimal | None) -> str:
    """For a cost that may be unknown, as opposed to unpriced."""
    if amount is None:
        return NONE
    return dollars(amount)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {seconds} s"
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes} min"


def milliseconds(ms: float | None) -> str:
    if ms is None:
        return NONE
    return duration(ms / 1000)


def count(number: int) -> str:
    return f"{number:,}"


def pass_or_fail(passed: bool | None) -> str:
    return "pass" if passed else "fail"


def joined(separator: str, *parts: str | None) -> str:
    """The parts that say something."""
    return separator.join(filter(None, parts))


def coverage(graded: int, planned: int, skipped: int, ungraded: Mapping[str, int]) -> str:
    """Such as "37 of 40 (1 skipped, 2 error)". `ungraded` is by cause."""
    text = f"{graded:,} of {planned:,}"
    if others := cause_counts({"skipped": skipped, **ungraded}):
        text += f" ({others})"
    return text


def settled(totals: Totals) -> str:
    """Spending that was not seen is never shown as $0.00."""
    if totals.unmetered and not totals.settled_usd:
        return NOT_MEASURED
    return dollars(totals.settled_usd)


def arm_cost(arm: "ArmSummary", amount: Decimal | None) -> str:
    """For one of an arm's figures, which are only part of its cost if it is unmetered."""
    if not arm.unmetered:
        return cost(amount)
    return f"at least {dollars(amount)}" if amount else NOT_MEASURED


def spent(totals: Totals) -> str:
    if not totals.unmetered:
        return _on_the_ledger(totals)
    names = ", ".join(f'"{name}"' for name in totals.unmetered)
    unseen = f"the cost of {names} was {NOT_MEASURED}"
    is_on_the_ledger = totals.settled_usd or totals.unknown_usd or totals.held_usd or totals.credits
    return f"{_on_the_ledger(totals)}; {unseen}" if is_on_the_ledger else unseen


def _on_the_ledger(totals: Totals) -> str:
    attempts = totals.attempts
    parts: list[str] = []
    if totals.settled_usd or not totals.unmetered:
        parts.append(f"{dollars(totals.settled_usd)} settled")
    if attempts.unknown:
        parts.append(f"{dollars(totals.unknown_usd)} unknown")
    if attempts.open:
        parts.append(f"{dollars(totals.held_usd)} held")
    if attempts.unpriced:
        parts.append(f"{attempts.unpriced:,} attempts unpriced")
    if totals.credits:
        parts.append(f"{totals.credits} credits")
    text = ", ".join(parts)
    if not totals.simulated:
        return text
    if attempts.simulated == attempts.total:
        return f"{text} (simulated)"
    return f"{text} (partly simulated)"


def marked(text: str, simulated: bool) -> str:
    """So that a simulated figure is never taken for a real one."""
    return f"{text} [SIMULATED]" if simulated else text


def titled(name: str, *facts: str, simulated: bool) -> Paragraph:
    return Paragraph(marked(f"{name}: {', '.join(facts)}", simulated), "title")


def warning_paragraphs(notices: Sequence[Notice]) -> list[Paragraph]:
    return [Paragraph(notice.message, "warn", lead="warning") for notice in notices]
