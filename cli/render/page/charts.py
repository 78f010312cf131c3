"""Where everything in the page's charts goes, in SVG coordinates, in which y grows downwards."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal

from msgspec import Struct

from ....journal.money import dollars
from ....projections.formatting import score_text
from ....projections.views.report import Report
from ....projections.views.spending.timeline import Timeline
from .. import words
from .axes import Axis, LogAxis
from .chart_text import Tick, numbered, ranges, spaced, text_width
from .dot_labels import Box, Label, placed

WIDTH = 400
"""Near a phone's, so that the text is hardly shrunk there."""
HEIGHT = 250
# The edges of the plot, which leave room around it for the ticks' labels.
LEFT = 62
RIGHT = WIDTH - 18
TOP = 18
BOTTOM = HEIGHT - 42

_ROOM_FOR_NAMES = 1.1
"""The cost axis goes this far past the dearest arm."""
_MOST_ARMS_NAMED = 6
_SAME_PLACE = 3
"""Dots that are nearer than this cannot be told apart."""
_LONGEST_LIST_OF_NUMBERS = 24
_WIDEST_LINEAR_COSTS = 20
"""With the dearest of many arms at more times the cheapest, the cheap ones would be one blot."""
_HIGHEST_LIMIT_DRAWN = 4
"""In multiples of the spend. A higher limit would flatten the curve, so it is only stated."""


class Chart(Struct):
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    x_title: str


def named_x_ticks(chart: Chart) -> list[Tick]:
    return spaced(chart.x_ticks, WIDTH)


def overhang(chart: Chart) -> int:
    """How far to the left of zero the labels of the y axis may reach."""
    widest = max((text_width(label) for _, label in chart.y_ticks), default=0)
    return max(round(widest) + 8 - LEFT, 0)


class Dot(Struct):
    series: int
    """The arm's place in the report, which chooses its colour."""
    name: str
    title: str
    x: float
    y: float
    low: float
    """With `high`, the y of each end of its interval."""
    high: float
    label: Label | None = None


class Scatter(Chart):
    dots: list[Dot]
    is_numbered: bool
    """The names would not fit, so each dot has its arm's number, from 1, in their place."""


class InterruptionLine(Struct):
    x: float
    kind: str
    text: str


class Curve(Chart):
    settled: str
    """An SVG path, as are `with_unknown` and `limit`."""
    with_unknown: str | None
    limit: str | None
    limit_note: str | None
    interruptions: list[InterruptionLine]

    @property
    def interruption_numbers(self) -> list[Tick]:
        return numbered([line.x for line in self.interruptions], LEFT, WIDTH)


class _MeasuredArm(Struct):
    series: int
    name: str
    cost_per_case: Decimal
    quality: float
    """Its pass rate, or its mean score where scores decide."""
    interval: tuple[float, float]
    """With no width, if it has none."""


def cost_against_quality(report: Report) -> Scatter | None:
    arms = _measured_arms(report)
    if not arms:
        return None
    x_axis = _cost_axis([float(arm.cost_per_case) for arm in arms])
    y_axis = _quality_axis(arms)
    by_score = report.measure == "score"
    dots = [_dot(arm, x_axis, y_axis, score_text if by_score else words.percent) for arm in arms]
    tick_text = score_text if by_score else "{:.0%}".format
    is_numbered = len(dots) > _MOST_ARMS_NAMED or not _label(dots, [dot.name for dot in dots])
    if is_numbered:
        _label(dots, _numbers(dots))
    x_title = "cost per case"
    if any(arm.batched for arm in report.arms):
        x_title += " at direct rates"
    return Scatter(
        x_ticks=_money_ticks(x_axis),
        y_ticks=[Tick(y_axis.at(tick), tick_text(tick)) for tick in y_axis.ticks],
        x_title=f"{x_title}, log scale" if isinstance(x_axis, LogAxis) else x_title,
        dots=dots,
        is_numbered=is_numbered,
    )


def _quality_axis(arms: Sequence[_MeasuredArm]) -> Axis:
    ends = [end for arm in arms for end in arm.interval]
    if all(0 <= end <= 1 for end in ends):
        return Axis(1, BOTTOM, TOP)
    return Axis(max(0, *ends), BOTTOM, TOP, least=min(0, *ends))


def _cost_axis(costs: Sequence[float]) -> Axis:
    if len(costs) > _MOST_ARMS_NAMED and 0 < _WIDEST_LINEAR_COSTS * min(costs) < max(costs):
        return LogAxis(min(costs), max(costs), LEFT, RIGHT)
    return Axis(_ROOM_FOR_NAMES * max(costs), LEFT, RIGHT)


def _numbers(dots: Sequence[Dot]) -> list[str]:
    """The first of the dots in one place has the numbers of them all, and the rest have none."""
    sharing: list[list[int]] = [[] for _ in dots]
    for dot in dots:
        for first, numbers in zip(dots, sharing, strict=True):
            is_near = math.dist((first.x, first.y), (dot.x, dot.y)) < _SAME_PLACE
            if first is dot or (numbers and is_near):
                numbers.append(dot.series + 1)
                break
    texts: list[str] = []
    for numbers in sharing:
        text = ranges(numbers)
        texts.append(text if len(text) <= _LONGEST_LIST_OF_NUMBERS else f"{len(numbers)} arms")
    return texts


def _label(dots: Sequence[Dot], texts: Sequence[str]) -> bool:
    """Returns whether every label found room."""
    plot = Box((LEFT + WIDTH) / 2, BOTTOM / 2, WIDTH - LEFT, BOTTOM)
    labels = placed([(dot.x, dot.y, text) for dot, text in zip(dots, texts, strict=True)], plot)
    for dot, label in zip(dots, labels, strict=True):
        dot.label = label
    return None not in labels


def _measured_arms(report: Report) -> list[_MeasuredArm]:
    """Those with both a cost and a figure under the main grader."""
    figures: dict[str, tuple[float | None, tuple[float, float] | None]] = {}
    for score in report.scores:
        if score.grader == report.main_grader:
            figures[score.arm] = score.pass_rate, score.interval
    for row in report.mean_scores:
        figures[row.arm] = row.mean_score, row.score_interval
    measured: list[_MeasuredArm] = []
    for series, arm in enumerate(report.arms):
        cost = None if arm.unmetered else arm.compared_per_case
        quality, interval = figures.get(arm.arm, (None, None))
        if cost is not None and quality is not None:
            ends = interval or (quality, quality)
            measured.append(_MeasuredArm(series, arm.arm, cost, quality, ends))
    return measured


def _dot(arm: _MeasuredArm, x_axis: Axis, y_axis: Axis, worded: Callable[[float], str]) -> Dot:
    low, high = arm.interval
    return Dot(
        series=arm.series,
        name=arm.name,
        title=f"{arm.name}: {dollars(arm.cost_per_case)} per case, {worded(arm.quality)}",
        x=x_axis.at(arm.cost_per_case),
        y=y_axis.at(arm.quality),
        low=y_axis.at(low),
        high=y_axis.at(high),
    )


def cumulative_spend(timeline: Timeline) -> Curve | None:
    points = timeline.points
    most_spent = max((point.with_unknown_usd for point in points), default=None)
    if not most_spent:
        return None
    limits = [_if_drawn(point.limit_usd, most_spent) for point in points]
    x_axis = Axis(points[-1].attempts, LEFT, RIGHT, whole=True)
    y_axis = Axis(float(max([most_spent, *filter(None, limits)])), BOTTOM, TOP)
    xs = [x_axis.at(point.attempts) for point in points]

    settled = [point.settled_usd for point in points]
    with_unknown = [point.with_unknown_usd for point in points]
    last_limit = points[-1].limit_usd
    limit_note = None
    if last_limit is not None and limits[-1] is None:
        limit_note = f"The limit, {dollars(last_limit)}, is off the chart."
    interruptions = [
        InterruptionLine(x_axis.at(interruption.attempts), interruption.kind, interruption.text)
        for interruption in timeline.interruptions
    ]
    return Curve(
        x_ticks=[Tick(x_axis.at(tick), f"{tick:,.0f}") for tick in x_axis.ticks],
        y_ticks=_money_ticks(y_axis),
        x_title="attempts",
        settled=_path(xs, settled, y_axis),
        with_unknown=None if with_unknown == settled else _path(xs, with_unknown, y_axis),
        limit=_path(xs, limits, y_axis, in_steps=True) or None,
        limit_note=limit_note,
        interruptions=interruptions,
    )


def _if_drawn(limit: Decimal | None, most_spent: Decimal) -> Decimal | None:
    if limit is None or limit > _HIGHEST_LIMIT_DRAWN * most_spent:
        return None
    return limit


def _path(
    xs: Sequence[float], values: Sequence[Decimal | None], y_axis: Axis, in_steps: bool = False
) -> str:
    """An SVG path, with a gap at each None. In steps, a value lasts until the next point."""
    moves: list[str] = []
    drawing = False
    for x, value in zip(xs, values, strict=True):
        if drawing and in_steps:
            moves.append(f"H{x}")
        if value is not None:
            command = "L" if drawing else "M"
            moves.append(f"{command}{x} {y_axis.at(value)}")
        drawing = value is not None
    return "".join(moves)


def _money_ticks(axis: Axis) -> list[Tick]:
    return [Tick(axis.at(tick), dollars(Decimal(str(tick)))) for tick in axis.ticks]
