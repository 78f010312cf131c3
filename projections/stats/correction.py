"""A judge's mean over all the cases, corrected by labels on a uniform draw of them (PPI++).

The labels' own mean is unbiased, but the draw may have been easier or harder than the rest. The
judge has seen both, so the mean is moved by a share of the gap that the judge sees between them:

    estimate = mean label + weight * (judge's mean on all - judge's mean on the draw)

That gap is zero on average, however biased the judge. The weight is the slope of the labels on the
judge's values, kept from 0 to 1, so a useless judge is ignored. The error has two parts: that of
the judge's mean, and that of what the judge leaves unexplained on the draw (the residuals).

A small draw often shows no mistake by a judge that does make some. So the residuals are padded with
two imagined mistakes, without which the interval is far too narrow.

Where cases fall into clusters, a judge's mistakes may too. Then both parts are also summed within
each cluster, as in `intervals.py`, and the larger of the two errors is taken.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from msgspec import Struct

from .distributions import steady, t_critical
from .intervals import DIGITS, Interval, Sums

FEWEST_LABELLED = 30
"""The interval is not known to hold on fewer cases."""
RATES: Interval = (0.0, 1.0)
DIFFERENCES: Interval = (-1.0, 1.0)

_IMAGINED_MISTAKES = 2

ByCase = Mapping[int, float]


class Correction(Struct, frozen=True):
    estimate: float
    error: float
    degrees: int
    weight: float
    limits: Interval
    share_labelled: float
    least_error: float
    """A forecast of the error with every case labelled. The next is its degrees of freedom."""
    most_degrees: int
    clustered: bool

    def half_width(self, alpha: float) -> float:
        return t_critical(alpha, self.degrees) * self.error

    def least_half_width(self, alpha: float) -> float:
        return t_critical(alpha, self.most_degrees) * self.least_error

    def interval(self, alpha: float) -> Interval:
        half_width = self.half_width(alpha)
        low = _within(self.limits, self.estimate - half_width)
        high = _within(self.limits, self.estimate + half_width)
        return low, high


def _within(limits: Interval, value: float) -> float:
    lowest, highest = limits
    return round(min(max(value, lowest), highest), DIGITS)


def correct(
    labelled: ByCase, judged: ByCase, limits: Interval, clusters: Sequence[Hashable] = ()
) -> Correction:
    """`judged` has every case, and `labelled` three or more of them.

    `clusters` has one for each case's number, or none at all.
    """
    drawn = len(labelled)
    weight = _weight(list(labelled.values()), [judged[case] for case in labelled])
    residuals = {case: label - weight * judged[case] for case, label in labelled.items()}
    unexplained = Sums.of(list(residuals.values()))
    judge = Sums.of(list(judged.values()))

    share = drawn / len(judged)
    of_the_judge = (weight * (judge.standard_error or 0.0)) ** 2
    variance = _residual_variance(unexplained.scatter, drawn) + of_the_judge
    least = _residual_variance(unexplained.scatter / share, len(judged)) + of_the_judge
    degrees = drawn - 2
    most_degrees = len(judged) - 2
    clustered = bool(clusters) and len({clusters[case] for case in judged}) < len(judged)
    if clustered:
        in_draw = Sums.of(list(residuals.values()), [clusters[case] for case in residuals])
        in_all = Sums.of(list(judged.values()), [clusters[case] for case in judged])
        between = _between_clusters(residuals, judged, weight, clusters)
        # Labels take away only the part that comes of drawing some of a cluster's cases.
        of_the_draw = (1 - share) * unexplained.scatter / drawn**2
        variance = max(variance, _padded(between, in_draw.clusters))
        least = max(least, _padded(max(between - of_the_draw, 0.0), in_all.clusters))
        degrees = min(degrees, in_draw.degrees)
        most_degrees = min(most_degrees, in_all.degrees)
    return Correction(
        estimate=_within(limits, unexplained.mean + weight * judge.mean),
        error=math.sqrt(variance),
        degrees=degrees,
        weight=steady(weight),
        limits=limits,
        share_labelled=share,
        least_error=math.sqrt(least),
        most_degrees=most_degrees,
        clustered=clustered,
    )


def _residual_variance(scatter: float, cases: int) -> float:
    return (scatter + _IMAGINED_MISTAKES) / (cases * (cases - 2))


def _weight(labels: Sequence[float], judged: Sequence[float]) -> float:
    label_mean = math.fsum(labels) / len(labels)
    judge = Sums.of(judged)
    products = [
        (label - label_mean) * (value - judge.mean)
        for label, value in zip(labels, judged, strict=True)
    ]
    # The 1 keeps a judge that hardly varies on the draw from getting much weight by chance.
    slope = math.fsum(products) / (judge.scatter + 1)
    return min(max(slope, 0.0), 1.0)


def _between_clusters(
    residuals: ByCase, judged: ByCase, weight: float, clusters: Sequence[Hashable]
) -> float:
    """The variance, from how far each cluster moves the estimate."""
    moves: defaultdict[Hashable, float] = defaultdict(float)
    for values, share in ((residuals, 1.0), (judged, weight)):
        mean = math.fsum(values.values()) / len(values)
        for case, value in values.items():
            moves[clusters[case]] += share * (value - mean) / len(values)
    return math.fsum([move * move for move in moves.values()])


def _padded(variance: float, clusters: float) -> float:
    """Each imagined mistake is a whole cluster, as in an uncorrected interval.

    With less, a rare kind of cluster that the judge gets wrong is too often unseen or underrated.
    """
    return (variance * clusters**2 + _IMAGINED_MISTAKES) / (clusters + _IMAGINED_MISTAKES) ** 2
