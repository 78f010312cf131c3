"""The beta and t distributions, and arithmetic that gives the same bytes on every machine."""

import math
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from itertools import chain, repeat
from typing import TypeVar

T = TypeVar("T")

_MOST_TERMS = 20_000
_CONVERGED = 1e-15
_TINY = 1e-300
"""Stands in for a zero that would be divided by."""
_BISECTIONS = 64


def mean(values: Collection[float]) -> float | None:
    """Uses `fsum`, since the last digit of `sum` differs between Python versions."""
    return math.fsum(values) / len(values) if values else None


def sum_repeated(values: Sequence[float], times: Sequence[int]) -> float:
    """To the last bit, the `fsum` of each value repeated that many times. No times means once."""
    if max(times, default=1) == 1:
        return math.fsum(values)
    terms: list[float] = []
    for value, count in zip(values, times, strict=True):
        # A product is rounded, unless it is by a power of two.
        terms += [value * (count & 1 << bit) for bit in range(count.bit_length())]
    return math.fsum(terms)


def repeated(items: Sequence[T], times: Sequence[int]) -> Sequence[T]:
    """Each that many times. No times means once."""
    if not items or max(times, default=1) == 1:
        return items
    return list(chain.from_iterable(map(repeat, items, times)))


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def steady(value: float) -> float:
    """Drop the digits that depend on the platform's logarithm."""
    return float(f"{value:.11g}")


def beta_cdf(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function."""
    if x <= 0:
        return 0.0
    if x >= 1:
        return 1.0
    if x > (a + 1) / (a + b + 2):
        # The continued fraction converges slowly past this point, so work from the other tail.
        return 1 - beta_cdf(1 - x, b, a)
    log_front = (
        math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log1p(-x)
    )
    return math.exp(log_front) / (a * _continued_fraction(x, a, b))


def _continued_fraction(x: float, a: float, b: float) -> float:
    """1 + term / (1 + term / (1 + ...)), with the terms of DLMF 8.17.22, by Lentz's method.

    `c` is the ratio of each numerator to the last, and `d` of the last denominator to each.
    """
    fraction = 1.0
    c = 1.0
    d = 0.0
    for step in range(1, _MOST_TERMS):
        m = step // 2
        if step % 2:
            term = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        else:
            term = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        d = 1 / ((1 + term * d) or _TINY)
        c = (1 + term / c) or _TINY
        fraction *= c * d
        if abs(c * d - 1) < _CONVERGED:
            break
    return fraction


@lru_cache(maxsize=4096)
def beta_quantile(probability: float, a: float, b: float) -> float:
    """The x at which `beta_cdf` reaches `probability`."""
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if beta_cdf(middle, a, b) >= probability:
            high = middle
        else:
            low = middle
    return (low + high) / 2


def t_two_sided_p(t: float, degrees: float) -> float:
    """The probability that Student's t is further from zero than `t`."""
    return beta_cdf(degrees / (degrees + t * t), degrees / 2, 0.5)


@cache
def t_critical(alpha: float, degrees: float) -> float:
    """The value that |t| exceeds with probability `alpha`."""
    # t^2 / (degrees + t^2) has this beta distribution.
    x = beta_quantile(1 - alpha, 0.5, degrees / 2)
    return math.sqrt(degrees * x / (1 - x))
