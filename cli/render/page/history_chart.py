"""Each arm's figure and cost over the revisions and rounds, as small charts on shared scales.

Coordinates run from 0 to 100 each way, and the page stretches them to its width. Labels are HTML
beside the drawing, so they keep their size on a phone and cannot run into one another.
"""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal

from msgspec import Struct

from ....journal.money import dollars
from ....projections.formatting import score_text
from ....projections.stats.intervals import Interval
from ....projections.views.history import ArmInHistory, HistoryRow
from .. import words
from ..history import is_partial
from .axes import Axis

_MOST_LABELLED = 4
_MOST_WITH_DOTS = 40


class _Point(Struct, frozen=True):
    value: float
    interval: Interval | None = None
    is_partial: bool = False


_Series = list[_Point | None]
"""One for each row of the history."""


class _Scale(Struct, frozen=True):
    ticks: list[float]
    worded: Callable[[float], str]

    def y(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return round(100 * (high - value) / (high - low), 1)


class Panel(Struct, frozen=True, kw_only=True):
    """All but `ticks` are SVG paths."""

    ticks: list[tuple[float, str]]
    line: str
    intervals: str
    dots: str
    partial_dots: str


class ArmPanels(Struct, frozen=True):
    arm: str
    figure: Panel | None
    cost: Panel | None


class HistoryChart(Struct, frozen=True, kw_only=True):
    arms: list[ArmPanels]
    labels: list[str]
    """For every row, or else for the first, the middle and the last."""
    labels_every_row: bool
    is_dense: bool
    edit_marks: str
    """A path. It is empty if there are no rounds, since every row is then an edit."""


def history_chart(rows: Sequence[HistoryRow]) -> HistoryChart:
    """Of the arms that the last row has."""
    names = [arm.arm for arm in rows[-1].arms]
    figures = [[_figure(row, name, rows[-1].grader) for row in rows] for name in names]
    costs = [[_cost(_arm_in(row, name)) for row in rows] for name in names]
    figure_scale = _score_scale(figures) if rows[-1].measure == "score" else _rate_scale(figures)
    cost_scale = _cost_scale(costs)
    arms = [
        ArmPanels(name, _panel(figure, figure_scale), _panel(cost, cost_scale))
        for name, figure, cost in zip(names, figures, costs, strict=True)
    ]
    labelled = rows if len(rows) <= _MOST_LABELLED else (rows[0], rows[len(rows) // 2], rows[-1])
    if len(rows) > _MOST_LABELLED and len(rows) % 2 == 0 and len(rows) <= _MOST_WITH_DOTS:
        labelled = rows[0], rows[-1]  # No point is in the middle.
    return HistoryChart(
        arms=arms,
        labels=[row.round or f"revision {row.revision}" for row in labelled],
        labels_every_row=len(labelled) == len(rows),
        is_dense=len(rows) > _MOST_WITH_DOTS,
        edit_marks=_edit_marks(rows),
    )


def _arm_in(row: HistoryRow, name: str) -> ArmInHistory | None:
    return next((arm for arm in row.arms if arm.arm == name), None)


def _figure(row: HistoryRow, name: str, grader: str | None) -> _Point | None:
    arm = _arm_in(row, name)
    if arm is None or arm.result is None or row.grader != grader:
        return None
    value, interval = arm.result.pass_rate, arm.result.interval
    if row.measure == "score":
        value, interval = arm.result.mean_score, arm.result.score_interval
    return None if value is None else _Point(value, interval, is_partial(arm))


def _cost(arm: ArmInHistory | None) -> _Point | None:
    if arm is None or arm.cost_per_case_usd is None or arm.unmetered:
        return None
    return _Point(float(arm.cost_per_case_usd), is_partial=is_partial(arm))


def _extent(all_series: Sequence[_Series]) -> Interval:
    values: list[float] = []
    for series in all_series:
        for point in filter(None, series):
            values += [point.value, *(point.interval or ())]
    return min(values, default=0), max(values, default=0)


def _rate_scale(all_series: Sequence[_Series]) -> _Scale:
    """Between the tenths that hold every interval, so that a drift of a few points shows."""
    least, most = _extent(all_series)
    low = min(math.floor(least * 10), 9)
    high = max(math.ceil(most * 10), low + 1)
    ticks = [low / 10, (low + high) / 20, high / 10]
    return _Scale(ticks, lambda tick: words.percent(tick, digits=0))


def _score_scale(all_series: Sequence[_Series]) -> _Scale:
    least, most = _extent(all_series)
    return _Scale(Axis(max(most, 0), 0, 100, least=min(least, 0)).ticks, score_text)


def _cost_scale(all_series: Sequence[_Series]) -> _Scale:
    _, most = _extent(all_series)
    return _Scale(Axis(most, 0, 100).ticks, lambda tick: dollars(Decimal(str(tick))))


def _x(place: float, rows: int) -> float:
    """The middle of that row's share of the width."""
    return round(100 * (place + 0.5) / rows, 2)


def _panel(series: _Series, scale: _Scale) -> Panel | None:
    if not any(series):
        return None
    line: list[str] = []
    intervals: list[str] = []
    dots: list[str] = []
    partial_dots: list[str] = []
    for place, point in enumerate(series):
        if point is None:
            continue
        x = _x(place, len(series))
        at = f"{x} {scale.y(point.value)}"
        follows_a_point = place > 0 and series[place - 1] is not None
        line.append(f"L{at}" if follows_a_point else f"M{at}h0")
        if point.interval:
            low, high = map(scale.y, point.interval)
            intervals.append(f"M{x} {low}V{high}")
        (partial_dots if point.is_partial else dots).append(f"M{at}h0")
    return Panel(
        ticks=[(scale.y(tick), scale.worded(tick)) for tick in scale.ticks],
        line="".join(line),
        intervals="".join(intervals),
        dots="".join(dots),
        partial_dots="".join(partial_dots),
    )


def _edit_marks(rows: Sequence[HistoryRow]) -> str:
    if not any(row.round for row in rows):
        return ""
    places = [place for place, row in enumerate(rows) if row.edited]
    return "".join(f"M{_x(place - 0.5, len(rows))} 0V100" for place in places)
