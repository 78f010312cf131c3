"""How a row of a ranking or a slice is worded and drawn, whether it is a rate or a score."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ....projections.comparison.figures import signed_score
from ....projections.comparison.yardstick import Measured
from ....projections.formatting import score_text
from ....projections.stats.intervals import Interval
from ....projections.stats.unbounded import FEWEST_UNBOUNDED
from .. import words

WHY_NO_INTERVAL = (
    f"Scores with no bounds get an interval only on {FEWEST_UNBOUNDED} cases or clusters, "
    "not all alike."
)


def heading(row: Measured) -> str:
    return "mean score" if row.measure == "score" else "pass rate"


def coverage(row: Measured) -> str:
    others = dict(row.ungraded)
    if row.measure == "score":
        others["unscored"] = row.unscored
    return words.coverage(counted_answers(row), row.planned, row.skipped, others)


def counted_answers(row: Measured) -> int:
    """Those that its figure rests on."""
    return row.graded - row.unscored if row.measure == "score" else row.graded


def rate(share: float | None, interval: Interval | None) -> str:
    if share is None:
        return words.NONE
    return f"{words.percent(share)} ({words.percent_range(interval)})"


def figure(row: Measured) -> str:
    if row.measure != "score":
        return rate(row.pass_rate, row.interval)
    if row.mean_score is None:
        return words.NONE
    return f"{score_text(row.mean_score)} ({_score_range(row.score_interval)})"


def bare_figure(row: Measured) -> str:
    if row.measure != "score":
        return words.percent(row.pass_rate, digits=0)
    return words.NONE if row.mean_score is None else score_text(row.mean_score)


def _score_range(ends: Interval | None, worded: Callable[[float], str] = score_text) -> str:
    if ends is None:
        return "no interval"
    return " to ".join(map(worded, ends))


def points(difference: float | None, interval: Interval | None) -> str:
    if difference is None or interval is None:
        return ""
    return f"{words.points(difference)} ({' to '.join(map(_end_in_points, interval))})"


def _end_in_points(end: float) -> str:
    """In whole points, unless that would hide which side of zero it is on."""
    return f"{end * 100:+.0f}" if abs(end) >= 0.01 else words.points(end)


def gap(row: Measured) -> str:
    if row.measure != "score":
        return points(row.difference, row.difference_interval)
    if row.difference is None:
        return ""
    return f"{signed_score(row.difference)} ({_score_range(row.difference_interval, signed_score)})"


def bare_gap(row: Measured) -> str:
    assert row.difference is not None
    return signed_score(row.difference) if row.measure == "score" else words.points(row.difference)


def gap_in_words(row: Measured) -> str:
    unit = " in score (" if row.measure == "score" else " points ("
    return gap(row).replace(" (", unit, 1)


class Scale(NamedTuple):
    """What the whiskers of one table are drawn on."""

    low: float
    high: float
    label: str

    def whisker(self, row: Measured) -> tuple[float, Interval | None] | None:
        """The figure and its interval, if it has one, as shares of the scale."""
        middle = value(row)
        if middle is None:
            return None
        interval = _interval(row)
        if interval is None:
            return self.share(middle), None
        return self.share(middle), (self.share(interval[0]), self.share(interval[1]))

    def share(self, value: float) -> float:
        return round((value - self.low) / (self.high - self.low), 4)


def scale_of(rows: Iterable[Measured], bars: Iterable[float] = ()) -> Scale:
    ends = list(bars)
    is_score = False
    for row in rows:
        is_score = row.measure == "score"
        if (middle := value(row)) is not None:
            ends += _interval(row) or [middle]
    if all(0 <= end <= 1 for end in ends):
        return Scale(0, 1, "0 to 1" if is_score else "0 to 100%")
    if len(set(ends)) == 1:
        ends.append(0)
    return Scale(min(ends), max(ends), _score_range((min(ends), max(ends))))


def value(row: Measured) -> float | None:
    return row.mean_score if row.measure == "score" else row.pass_rate


def _interval(row: Measured) -> Interval | None:
    return row.score_interval if row.measure == "score" else row.interval
