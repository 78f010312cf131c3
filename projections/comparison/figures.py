"""How a decision's figures are worded: a rate in percent or points, a score in its own units."""

from ...journal.design import Measure
from ..formatting import points_text, score_text, without_noise
from ..stats.distributions import steady

_SCORE_DIGITS = 4
_MOST_EXTRA_DIGITS = 8


def signed_score(difference: float) -> str:
    difference = without_noise(difference)
    sign = "-" if difference < 0 else "+"
    return sign + score_text(abs(difference))


def gap_text(difference: float, measure: Measure) -> str:
    """Such as "+3.5 points" or "+0.035 in score"."""
    if measure == "score":
        return f"{signed_score(difference)} in score"
    return f"{points_text(difference)} points"


def margin_text(margin: float, measure: Measure) -> str:
    if measure == "score":
        return f"{margin:,.12g} in score"
    return f"{margin * 100:g} points"


def bar_text(bar: float, measure: Measure) -> str:
    if measure == "score":
        return f"{bar:,.12g}"
    return f"{bar * 100:.10g}%"


def beside_bar(value: float, bar: float, measure: Measure) -> str:
    """With as many digits as it takes to show which side of the bar it is on."""
    text = ""
    for extra_digits in range(_MOST_EXTRA_DIGITS + 1):
        if measure == "score":
            text = score_text(value, _SCORE_DIGITS + extra_digits)
            shown = float(text.replace(",", ""))
        else:
            text = f"{value:.{1 + extra_digits}%}"
            shown = float(text.removesuffix("%")) / 100
        if meets(shown, bar) == meets(value, bar):
            break
    return text


def meets(value: float, bar: float) -> bool:
    """Rounded, so that binary noise cannot move a mean that is right on the bar."""
    return steady(value) >= steady(bar)
