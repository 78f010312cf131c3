"""When the rest of a file is unlikely to change a comparison's decision.

Taken in random order, the units seen so far are a sample of the file. So they forecast both the
interval that the full run will have, and how far its mean may yet move. If every mean within that
reach gives one decision, the run can stop with it. With c and se as the padded mean and standard
error of the first g of G units, f = g / G, and k arms compared:

    h = t * se * sqrt(f)                                the full run's half-width
    w = sqrt(7 + ln(k * k / f)) * se * sqrt(1 - f)      how far its mean may yet move

The bound is a normal approximation that allows for every look. Its constant comes from simulation;
see tests/benchmarks/stopping.py. A unit is a cluster, or a case that has none.
"""

import math
from collections.abc import Iterable
from hashlib import sha256
from statistics import NormalDist

from msgspec import Struct

from .decisions import Decision, by_estimate
from .distributions import steady, t_critical
from .intervals import ALPHA, DIGITS, Interval, Sums, padded_estimate
from .looks import Look

FIRST_LOOK = 20
_STEPS_IN_WHAT_IS_SEEN = 5
_STEPS_IN_THE_FILE = 20
_Z_SQUARED_AT_THE_END = 7


def shuffled(names: Iterable[str], seed: int) -> list[str]:
    """A name's place depends on no other, so names that are added fall in among the old."""
    return sorted(names, key=lambda name: sha256(f"{seed}:{name}".encode()).digest())


def looks_among(units: int) -> list[int]:
    """After how many units each look comes. They are close together at first."""
    longest_step = math.ceil(units / _STEPS_IN_THE_FILE)
    looks: list[int] = []
    seen = FIRST_LOOK
    while seen < units:
        looks.append(seen)
        seen += min(math.ceil(seen / _STEPS_IN_WHAT_IS_SEEN), longest_step)
    return looks


class Forecast(Struct, frozen=True):
    """Of the full run's mean difference, and of its interval."""

    centre: float
    reach: float
    """How far the mean may yet move."""
    half_width: float

    @property
    def interval(self) -> Interval:
        """It holds every interval that the full run is likely to have."""
        half_width = self.reach + self.half_width
        low = max(self.centre - half_width, -1.0)
        high = min(self.centre + half_width, 1.0)
        return round(low, DIGITS), round(high, DIGITS)

    def at_worst(self, margin: float) -> Decision:
        return self._verdict(self.centre - self.reach, margin)

    def settled(self, margin: float) -> Decision | None:
        """The full run's decision, or None while it could be more than one."""
        at_best = self._verdict(self.centre + self.reach, margin)
        return at_best if at_best == self.at_worst(margin) else None

    def _verdict(self, mean: float, margin: float) -> Decision:
        return by_estimate(mean, (mean - self.half_width, mean + self.half_width), margin)


def forecast(seen: Sums, share: float, degrees: int, look: Look) -> Forecast:
    """From a `share` of the units. `degrees` and `look` are those that the full run will have."""
    estimate = padded_estimate(seen)
    return Forecast(
        centre=estimate.centre,
        reach=_errors_of_reach(share, look.arms_compared) * estimate.error,
        half_width=t_critical(look.alpha, degrees) * estimate.error * math.sqrt(share),
    )


def stays_within(limit: float, rate: float, units: float, share: float, look: Look) -> bool:
    """Whether a rate, seen on a `share` of the units, is very unlikely to end above `limit`.

    The error is that of a rate right on the limit, since a few events say little of their spread.
    """
    error = math.sqrt(limit * (1 - limit) / units)
    return rate + _errors_of_reach(share, look.arms_compared) * error <= limit


def alpha_after_stop(alpha: float, share: float) -> float:
    """The level at which any other interval is as wide, in standard errors, as a forecast's.

    A run stops when its results are lucky, and so is whatever moves with them. An ordinary interval
    on that `share` of the units would miss the truth more often than `alpha`.
    """
    if share >= 1:
        return alpha
    at_the_end = -NormalDist().inv_cdf(alpha / 2)
    z = _errors_of_reach(share, ALPHA / alpha) + at_the_end * math.sqrt(share)
    return steady(math.erfc(z / math.sqrt(2)))


def _errors_of_reach(share: float, chances: float) -> float:
    z_squared = _Z_SQUARED_AT_THE_END + math.log(chances * chances / share)
    return math.sqrt(z_squared * (1 - share))
