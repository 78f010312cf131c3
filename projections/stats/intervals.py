"""Intervals and tests on values, one for each case.

Cases may fall into clusters, such as questions on one document, whose values tend to move together.
So the independent unit is the cluster, and a case with no cluster is a cluster of one. The estimate
is the plain mean over cases. Its error comes from how far each cluster's total lies from the total
that its size and that mean would give it (the cluster-robust standard error).

Clusters of unequal size are worth fewer than their number, since the large ones decide the mean.
The degrees of freedom come from that worth (Kish's effective size).

All of that follows from six sums, which `Sums` holds. That makes it cheap to ask what the interval
would be with more cases, or with one grade changed.

Experiments are often small, with rates near 0 or 1. There, the mean plus or minus two standard
errors is far too narrow: five passes in five would give no width at all. So a rate gets an exact
binomial interval, and a difference gets a t interval that is padded with imagined data.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from .distributions import (
    beta_cdf,
    beta_quantile,
    repeated,
    steady,
    sum_repeated,
    t_critical,
    t_two_sided_p,
)

ALPHA = 0.05
"""How often an interval may miss the truth."""

Interval = tuple[float, float]

DIGITS = 10
"""An interval's ends are rounded, since later digits depend on the platform's logarithm."""
_ROUNDING_NOISE = 1e-12
"""What is left of a subtraction of equal sums, as a share of their size."""


class Cluster(Struct, frozen=True, gc=False):
    total: float
    """Of its cases' values."""
    size: int


def cluster_totals(
    values: Sequence[float], clusters: Sequence[Hashable]
) -> dict[Hashable, Cluster]:
    """`clusters` names the cluster of each value."""
    members: defaultdict[Hashable, list[float]] = defaultdict(list)
    for value, name in zip(values, clusters, strict=True):
        members[name].append(value)
    return {name: Cluster(math.fsum(inside), len(inside)) for name, inside in members.items()}


class Sums(Struct, frozen=True, kw_only=True):
    """All that the intervals need to know of the values. Once `scaled`, counts are fractional."""

    clusters: float
    cases: float
    total: float
    """Of all the values."""
    total_squared: float
    """Each cluster's total, squared, and summed over the clusters. Likewise the next two."""
    total_times_size: float
    size_squared: float

    @classmethod
    def of(
        cls,
        values: Sequence[float],
        clusters: Sequence[Hashable] | None = None,
        times: Sequence[int] = (),
    ) -> "Sums":
        """`clusters` names the cluster of each value. Without it, each case is its own.

        `times` says how many cases have each value. Without it, one has.
        """
        cases = sum(times) or len(values)
        total = sum_repeated(values, times)
        if not clusters:
            return cls(
                clusters=cases,
                cases=cases,
                total=total,
                total_squared=sum_repeated([value * value for value in values], times),
                total_times_size=total,
                size_squared=cases,
            )
        totals = cluster_totals(repeated(values, times), repeated(clusters, times)).values()
        squares: list[float] = []
        products: list[float] = []
        size_squared = 0
        for cluster in totals:
            squares.append(cluster.total * cluster.total)
            products.append(cluster.total * cluster.size)
            size_squared += cluster.size * cluster.size
        return cls(
            clusters=len(totals),
            cases=cases,
            total=total,
            total_squared=math.fsum(squares),
            total_times_size=math.fsum(products),
            size_squared=size_squared,
        )

    @property
    def mean(self) -> float:
        return self.total / self.cases

    @property
    def scatter(self) -> float:
        """The sum over clusters of (total - mean * size) squared."""
        mean = self.mean
        scatter = (
            self.total_squared - 2 * mean * self.total_times_size + mean * mean * self.size_squared
        )
        return scatter if scatter > _ROUNDING_NOISE * self.total_squared else 0.0

    @property
    def standard_error(self) -> float | None:
        if self.clusters < 2:
            return None
        return math.sqrt(self.scatter * self.clusters / (self.clusters - 1)) / self.cases

    @property
    def effective_clusters(self) -> float:
        """How many of equal size they are worth. That is all of them, if they are of equal size."""
        return self.cases * self.cases / self.size_squared

    @property
    def degrees(self) -> int:
        """Of freedom, for the standard error."""
        return max(round(self.effective_clusters) - 1, 1)

    def scaled(self, factor: float) -> "Sums":
        """As if there were `factor` times as much data of the same kind."""
        return Sums(
            clusters=factor * self.clusters,
            cases=factor * self.cases,
            total=factor * self.total,
            total_squared=factor * self.total_squared,
            total_times_size=factor * self.total_times_size,
            size_squared=factor * self.size_squared,
        )

    def shifted(self, cluster: Cluster, change: float) -> "Sums":
        """As if `change` were added to the total of one of the clusters."""
        return replace(
            self,
            total=self.total + change,
            total_squared=self.total_squared + change * (2 * cluster.total + change),
            total_times_size=self.total_times_size + change * cluster.size,
        )


def clopper_pearson(successes: float, trials: float, alpha: float = ALPHA) -> Interval:
    """The exact interval for a binomial rate. The counts need not be whole."""
    failures = trials - successes
    low, high = 0.0, 1.0
    if successes > 0:
        low = beta_quantile(alpha / 2, successes, failures + 1)
    if failures > 0:
        high = beta_quantile(1 - alpha / 2, successes + 1, failures)
    return round(low, DIGITS), round(high, DIGITS)


def rate_interval(sums: Sums, alpha: float = ALPHA) -> Interval:
    """For the mean of values between 0 and 1."""
    trials = effective_cases(sums)
    return clopper_pearson(sums.mean * trials, trials, alpha)


def effective_cases(sums: Sums) -> float:
    """How many independent cases would give the rate as precisely as these do.

    That is at least what the clusters are worth, and at most the cases that there are.
    """
    if sums.clusters >= sums.cases:
        return sums.cases
    rate = sums.mean
    error = sums.standard_error
    if not error or not 0 < rate < 1:
        # Nothing shows how alike a cluster's cases are, so assume that they are all the same.
        return sums.effective_clusters
    # Few clusters give a rough variance, which the ratio of critical values pays for.
    roughness = t_critical(ALPHA, sums.cases - 1) / t_critical(ALPHA, sums.degrees)
    worth = rate * (1 - rate) * (roughness / error) ** 2
    return min(max(worth, sums.effective_clusters), sums.cases)


def difference_interval(sums: Sums, alpha: float = ALPHA) -> Interval:
    """For the mean of paired differences between -1 and 1."""
    if sums.clusters < 2:
        return -1.0, 1.0
    estimate = padded_estimate(sums)
    half_width = t_critical(alpha, sums.degrees) * estimate.error
    # Padding pulls the centre towards zero, but the interval must still hold the plain mean.
    low = min(estimate.centre - half_width, sums.mean)
    high = max(estimate.centre + half_width, sums.mean)
    return round(max(low, -1.0), DIGITS), round(min(high, 1.0), DIGITS)


class Estimate(Struct, frozen=True):
    centre: float
    error: float
    """Its standard error."""


def padded_estimate(sums: Sums) -> Estimate:
    """What the interval for a difference is built on."""
    padded = _padded(sums)
    return Estimate(padded.mean, math.sqrt(padded.scatter) / padded.cases)


def _padded(sums: Sums) -> Sums:
    """With two imagined clusters of the average size: one all of 1, and one all of -1.

    This is Bonett and Price's adjustment. It gives a few identical results a wide interval, and not
    an empty one. The two clusters cancel in `total` and in `total_times_size`.
    """
    size = sums.cases / sums.clusters
    squares = 2 * size * size
    return replace(
        sums,
        clusters=sums.clusters + 2,
        cases=sums.cases + 2 * size,
        total_squared=sums.total_squared + squares,
        size_squared=sums.size_squared + squares,
    )


def mcnemar_exact(only_first: int, only_second: int) -> float:
    """The two-sided p value, from the numbers of cases that only one side passed."""
    fewer, more = sorted((only_first, only_second))
    if fewer == more:
        return 1.0
    # The chance of `more` heads or above, if each of those cases were the toss of a fair coin.
    one_tail = beta_cdf(0.5, more, fewer + 1)
    return steady(min(2 * one_tail, 1.0))


def paired_t(sums: Sums) -> float | None:
    """The two-sided p value for a mean difference of zero, or None where t is undefined."""
    error = sums.standard_error
    if error is None:
        return None
    if error == 0:
        return 1.0 if sums.total == 0 else None
    return steady(t_two_sided_p(sums.mean / error, sums.degrees))
