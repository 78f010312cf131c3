"""What a difference and its interval decide. A full run and a forecast of one both ask this."""

from typing import Literal

from .intervals import DIGITS, Interval

Decision = Literal["pass", "fail", "inconclusive"]


def by_estimate(difference: float, interval: Interval, margin: float) -> Decision:
    low, high = interval
    if low > -margin:
        return "pass"
    if high < 0 and is_beyond(difference, margin):
        return "fail"
    return "inconclusive"


def is_beyond(difference: float, margin: float) -> bool:
    """Rounded, so that binary noise cannot move a mean that is right on the margin."""
    return round(difference, DIGITS) <= -margin
