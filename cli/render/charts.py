"""Where the marks of the page's charts go, in SVG coordinates."""

import math
from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from ...journal.money import dollars
from ...projections.views.report import Report
from ...projections.views.timeline import Timeline
from . import words

WIDTH, HEIGHT = 520, 250
LEFT, RIGHT, TOP, BOTTOM = 62, WIDTH - 18, 18, HEIGHT - 42


class Axis:
    """From zero to a round number at or above `most`."""

    def __init__(self, most: float, start: float, end: float, whole: bool = False) -> None:
        most = most or 1
        power = 10.0 ** math.floor(math.log10(most / 4))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= most)
        step = max(step, 1) if whole else step
        self.ticks = [round(step * n, 14) for n in range(math.ceil(most / step - 1e-9) + 1)]
        self._start, self._end = start, end

    def at(self, value: float | Decimal) -> float:
        return round(self._start + (self._end - self._start) * float(value) / self.ticks[-1], 1)


class Frame(Struct):
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    x_title: str


class Dot(Struct):
    series: int
    name: str
    title: str
    x: float
    y: float
    low: float
    high: float


class Scatter(Frame):
    dots: list[Dot]


class Curve(Frame):
    settled: str
    with_unknown: str | None
    limit: str | None
    limit_note: str | None
    marks: list[tuple[float, str, str]]


def _money_ticks(axis: Axis) -> list[tuple[float, str]]:
    return [(axis.at(tick), dollars(Decimal(str(tick)))) for tick in axis.ticks]


def cost_against_quality(report: Report) -> Scatter | None:
    scores = {score.arm: score for score in report.scores if score.grader == report.main_grader}
    known = [
        (series, arm.arm, arm.cost_per_case_usd, score.pass_rate, score.interval)
        for series, arm in enumerate(report.arms)
        if arm.cost_per_case_usd is not None and (score := scores.get(arm.arm))
        if score.pass_rate is not None and score.interval
    ]
    if not known:
        return None
    x, y = Axis(1.1 * float(max(each[2] for each in known)), LEFT, RIGHT), Axis(1, BOTTOM, TOP)
    dots = [
        Dot(
            n,
            name,
            f"{name}: {dollars(cost)} per case, {words.percent(rate)}",
            x.at(cost),
            y.at(rate),
            *map(y.at, ends),
        )
        for n, name, cost, rate, ends in known
    ]
    return Scatter(
        _money_ticks(x), [(y.at(tick), f"{tick:.0%}") for tick in y.ticks], "cost per case", dots
    )


def cumulative_spend(timeline: Timeline) -> Curve | None:
    points = timeline.points
    if not points or not (top := max(point.with_unknown_usd for point in points)):
        return None
    # A limit far above the spend would flatten the curve, so it is stated and not drawn.
    limits = [
        point.limit_usd
        for point in points
        if point.limit_usd is not None and point.limit_usd <= 4 * top
    ]
    x = Axis(points[-1].attempts, LEFT, RIGHT, whole=True)
    y = Axis(float(max([top, *limits])), BOTTOM, TOP)

    def path(values: Sequence[Decimal | None], steps: bool = False) -> str:
        moves: list[str] = []
        for point, value, before in zip(points, values, [None, *values], strict=False):
            moves += [f"H{x.at(point.attempts)}"] if steps and before is not None else []
            moves += (
                []
                if value is None
                else [f"{'M' if before is None else 'L'}{x.at(point.attempts)} {y.at(value)}"]
            )
        return "".join(moves)

    last, unknown = (
        points[-1].limit_usd,
        any(point.with_unknown_usd != point.settled_usd for point in points),
    )
    return Curve(
        [(x.at(tick), f"{tick:,.0f}") for tick in x.ticks],
        _money_ticks(y),
        "attempts",
        settled=path([point.settled_usd for point in points]),
        with_unknown=path([point.with_unknown_usd for point in points]) if unknown else None,
        limit=path(
            [point.limit_usd if point.limit_usd in limits else None for point in points], steps=True
        )
        or None,
        limit_note=f"The limit, {dollars(last)}, is off the chart."
        if last is not None and last not in limits
        else None,
        marks=[(x.at(mark.attempts), mark.kind, mark.text) for mark in timeline.marks],
    )
