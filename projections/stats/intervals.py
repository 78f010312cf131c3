"""Intervals and tests on per-case values, which may fall into clusters."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec import Struct

from .distributions import beta_cdf, beta_quantile, steady, t_critical, t_two_sided_p

ALPHA = 0.05
Interval = tuple[float, float]


def cluster_totals(
    values: Sequence[float], clusters: Sequence[Hashable]
) -> dict[Hashable, tuple[float, int]]:
    members: defaultdict[Hashable, list[float]] = defaultdict(list)
    for value, cluster in zip(values, clusters, strict=True):
        members[cluster].append(value)
    return {cluster: (math.fsum(inside), len(inside)) for cluster, inside in members.items()}


class Sums(Struct, frozen=True):
    """Sufficient statistics over clusters, each with a total `t` of its `n` cases' values."""

    clusters: float
    n: float
    t: float
    tt: float
    tn: float
    nn: float

    @classmethod
    def of(cls, values: Sequence[float], clusters: Sequence[Hashable] | None = None) -> "Sums":
        """Without clusters, each case is its own."""
        if not clusters:
            n, t = len(values), math.fsum(values)
            return cls(n, n, t, math.fsum([value * value for value in values]), t, n)
        totals = cluster_totals(values, clusters).values()
        return cls(
            len(totals),
            len(values),
            math.fsum(values),
            math.fsum(t * t for t, _ in totals),
            math.fsum(t * n for t, n in totals),
            sum(n * n for _, n in totals),
        )

    @property
    def mean(self) -> float:
        return self.t / self.n

    @property
    def scatter(self) -> float:
        """The sum over clusters of the squared distance between a total and its expected value."""
        scatter = self.tt - 2 * self.mean * self.tn + self.mean * self.mean * self.nn
        return scatter if scatter > 1e-12 * self.tt else 0.0

    @property
    def standard_error(self) -> float | None:
        if self.clusters < 2:
            return None
        return math.sqrt(self.scatter * self.clusters / (self.clusters - 1)) / self.n

    def scaled(self, factor: float) -> "Sums":
        """As if there were `factor` times as much data of the same kind."""
        return Sums(*(factor * getattr(self, name) for name in self.__struct_fields__))

    def shifted(self, total: float, size: int, change: float) -> "Sums":
        """As if one cluster, with this total and size, had its total changed."""
        tt = self.tt + change * (2 * total + change)
        return Sums(self.clusters, self.n, self.t + change, tt, self.tn + change * size, self.nn)


def clopper_pearson(successes: float, trials: float) -> Interval:
    failures = trials - successes
    low = beta_quantile(ALPHA / 2, successes, failures + 1) if successes > 0 else 0.0
    high = beta_quantile(1 - ALPHA / 2, successes + 1, failures) if failures > 0 else 1.0
    return round(low, 10), round(high, 10)


def rate_interval(sums: Sums) -> Interval:
    """Clopper-Pearson on the number of cases, or on the smaller number that clustering makes them worth."""
    rate, trials = sums.mean, sums.n
    if sums.clusters < sums.n:
        error = sums.standard_error
        if error and 0 < rate < 1:
            # Few clusters give a rough variance, which the ratio of critical values pays for.
            roughness = t_critical(ALPHA, sums.n - 1) / t_critical(ALPHA, sums.clusters - 1)
            worth = rate * (1 - rate) * (roughness / error) ** 2
            trials = min(max(worth, sums.clusters), sums.n)
        else:
            trials = sums.clusters
    return clopper_pearson(rate * trials, trials)


def difference_interval(sums: Sums, alpha: float = ALPHA) -> Interval:
    """For paired differences between -1 and 1.

    One imagined cluster is added at each extreme (Bonett and Price's adjustment), so a few identical
    results give a wide interval and not an empty one.
    """
    if sums.clusters < 2:
        return -1.0, 1.0
    size = sums.n / sums.clusters
    extra = 2 * size * size
    padded = Sums(
        sums.clusters + 2, sums.n + 2 * size, sums.t, sums.tt + extra, sums.tn, sums.nn + extra
    )
    half = t_critical(alpha, round(sums.clusters) - 1) * math.sqrt(padded.scatter) / padded.n
    low, high = min(padded.mean - half, sums.mean), max(padded.mean + half, sums.mean)
    return round(max(low, -1.0), 10), round(min(high, 1.0), 10)


def mcnemar_exact(only_first: int, only_second: int) -> float:
    fewer, more = sorted((only_first, only_second))
    return 1.0 if fewer == more else steady(min(2 * beta_cdf(0.5, more, fewer + 1), 1.0))


def paired_t(sums: Sums) -> float | None:
    error = sums.standard_error
    if not error:
        return 1.0 if error == 0 and sums.t == 0 else None
    return steady(t_two_sided_p(sums.mean / error, sums.clusters - 1))
