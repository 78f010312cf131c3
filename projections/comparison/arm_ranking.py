"""The arms in order under one grader, and which of them cannot be told from the best.

The best is picked after looking, so any two arms might have ended up compared. The error that is
allowed is therefore shared out among all the pairs of arms, and not only those with the winner.

An arm's own rate flatters it if it lacks results on hard cases. So arms are ordered by how far they
are above each case's mean over the arms, which gives the order of their rates when none lacks any.
An arm that lacks many results which others have is listed, but not ranked.

What comes after an arm's early stop is left out at random, and is not lacking. Arms are then
ordered by their differences from the baseline, which has every case that any of them has.
A pair that a stop decided keeps that stop's interval, so that the two cannot disagree.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from ...journal.design import FrozenGrader, Measure
from ...journal.money import Usd
from ..grades.arm_costs import ArmSummary
from ..grades.scores import MOST_UNGRADED
from ..grades.table import GradeTable, Rows
from ..stats.distributions import steady
from ..stats.intervals import ALPHA, Interval, difference_interval
from .measures import value_of
from .pairing import Pairing
from .stopping.early_stop import Stop
from .yardstick import Measured, Yardstick

Standing = Literal["best", "close", "behind", "untested", "unranked"]
"""An arm is behind if it is shown to be worse than the best, and close if it is not.

It is untested if its difference from the best has no interval, which leaves neither to be said.
"""


class RankedArm(Measured, frozen=True, kw_only=True):
    """Its difference is from the best."""

    rank: int | None
    """From 1. Arms that tie share one."""
    standing: Standing
    lacking: int
    """Answers with no result, where another arm has one for the same case and repeat."""
    cost_per_case_usd: Usd | None
    """At direct rates. None if it is not known in full."""
    unmetered: bool
    median_ms: int | float | None
    batched: int = 0
    """The answers that used a batched call. They have no time, and count at direct rates."""
    confidence_at_stop: float | None = None
    """Of its `difference_interval`, where that is an early stop's and not the ranking's own."""


class ArmRanking(Struct, frozen=True, kw_only=True):
    grader: str
    measure: Measure
    best: str | None
    """None unless two arms or more can be ranked."""
    confidence: float
    """Of each `difference_interval`."""
    arms: list[RankedArm]


def arm_ranking(
    table: GradeTable,
    grader: FrozenGrader,
    costs: Sequence[ArmSummary],
    stops: Mapping[str, Stop] | None = None,
) -> ArmRanking | None:
    design = table.design
    if len(design.arms) < 2:
        return None
    yardstick = Yardstick(table, grader)
    rows = {arm.name: table.rows(arm, grader) for arm in design.arms}
    answered, lacking = _coverage(table, rows, yardstick.measure)
    if not any(answered.values()):
        return None
    rankable = {
        arm: rows[arm] for arm in rows if _share(lacking[arm], answered[arm]) <= MOST_UNGRADED
    }
    ranks = _ranks(table, rankable, yardstick) if len(rankable) > 1 else {}
    best = design.arm(next(iter(ranks))) if ranks else None

    alpha = ALPHA / math.comb(len(rows), 2)
    cost_of = {cost.arm: cost for cost in costs}
    arms: list[RankedArm] = []
    for name in [*ranks, *(name for name in rows if name not in ranks)]:
        arm = design.arm(name)
        pairing = yardstick.pairing(arm, best)
        its_alpha = table.alpha_for(alpha, arm, best or arm)
        measured = yardstick.measured(arm, table.cases, pairing, its_alpha)
        stop = _stop_between(table, grader, stops or {}, name, best.name) if best else None
        if stop:
            measured = replace(measured, difference_interval=_interval_for(name, stop))
        standing: Standing = "close"
        if name not in ranks:
            standing = "unranked"
        elif arm is best:
            standing = "best"
        elif measured.difference_interval is None:
            standing = "untested"
        elif stop:
            standing = "behind" if measured.is_below and stop.shows_a_gap else "close"
        elif measured.is_below and _is_strictly_below(pairing, yardstick, its_alpha):
            standing = "behind"
        cost = cost_of[name]
        row = RankedArm(
            **asdict(measured),
            rank=ranks.get(name),
            standing=standing,
            lacking=lacking[name],
            cost_per_case_usd=None if cost.unmetered else cost.compared_per_case,
            unmetered=cost.unmetered,
            median_ms=cost.median_ms,
            batched=cost.batched,
            confidence_at_stop=1 - stop.alpha if stop else None,
        )
        arms.append(row)
    return ArmRanking(
        grader=grader.name,
        measure=yardstick.measure,
        best=best.name if best else None,
        confidence=1 - alpha,
        arms=arms,
    )


def _stop_between(
    table: GradeTable, grader: FrozenGrader, stops: Mapping[str, Stop], arm: str, other: str
) -> Stop | None:
    if grader != table.design.deciding_grader:
        return None
    if other == table.design.baseline:
        return stops.get(arm)
    return stops.get(other) if arm == table.design.baseline else None


def _interval_for(arm: str, stop: Stop) -> Interval:
    """Of that arm minus the other of the pair."""
    low, high = stop.event.interval
    return (low, high) if arm == stop.event.arm else (-high, -low)


def _coverage(
    table: GradeTable, rows: Mapping[str, Rows], measure: Measure
) -> tuple[dict[str, int], dict[str, int]]:
    """By arm: the repeats before its stop that have a result for some arm, and those it lacks."""
    answered: set[int] = set()
    own: dict[str, int] = {}
    for arm, of_arm in rows.items():
        cells = enumerate(chain.from_iterable(of_arm))
        places = [place for place, cell in cells if value_of(cell, measure) is not None]
        answered.update(places)
        own[arm] = len(places)
    due = dict.fromkeys(rows, len(answered))
    for arm in table.cuts:
        cases = [place // table.design.repeats for place in answered]
        due[arm] -= sum(table.is_after_stop(arm, case) for case in cases)
    return due, {arm: due[arm] - own[arm] for arm in rows}


def _share(lacking: int, due: int) -> float:
    return lacking / due if due else 1


def _ranks(table: GradeTable, rows: Mapping[str, Rows], yardstick: Yardstick) -> dict[str, int]:
    """Best first. Arms that tie keep the file's order."""
    merits = _gains(table, rows, yardstick) if table.cuts else _merits(rows, yardstick)
    descending = sorted(merits.values(), reverse=True)
    in_order = sorted(merits, key=lambda arm: -merits[arm])
    return {arm: descending.index(merits[arm]) + 1 for arm in in_order}


def _gains(table: GradeTable, arms: Iterable[str], yardstick: Yardstick) -> dict[str, float]:
    """Each arm's difference from the baseline."""
    gains: dict[str, float] = {}
    for arm in arms:
        sums = yardstick.pairing(table.design.arm(arm), table.baseline).sums
        gains[arm] = steady(sums.mean) if sums.cases else 0.0
    return gains


def _merits(rows: Mapping[str, Rows], yardstick: Yardstick) -> dict[str, float]:
    """Each arm's own mean, less how much easier its cases are than all the cases."""
    own: defaultdict[str, list[float]] = defaultdict(list)
    ease_of_own: defaultdict[str, list[float]] = defaultdict(list)
    ease_of_all: list[float] = []
    for of_one_case in zip(*rows.values(), strict=True):
        values: dict[str, float] = {}
        for arm, cells in zip(rows, of_one_case, strict=True):
            if (value := yardstick.of_case(cells)) is not None:
                values[arm] = value
        if not values:
            continue
        ease = fmean(values.values())
        ease_of_all.append(ease)
        for arm, value in values.items():
            own[arm].append(value)
            ease_of_own[arm].append(ease)
    usual = fmean(ease_of_all)
    # Rounded, so that equal means tie.
    return {arm: steady(fmean(own[arm]) - (fmean(ease_of_own[arm]) - usual)) for arm in rows}


def _is_strictly_below(pairing: Pairing, yardstick: Yardstick, alpha: float) -> bool:
    """With every ungraded answer counted as failed. A score with no bounds has no such value."""
    if not yardstick.bounded:
        return True
    _, high = difference_interval(pairing.strict_sums, alpha)
    return high < 0
