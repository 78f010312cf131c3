"""The beta and t distributions, and arithmetic that gives the same bytes on every machine."""

import math
from collections.abc import Callable, Collection
from functools import cache


def mean(values: Collection[float]) -> float | None:
    """Uses `fsum`, since the last digit of `sum` differs between Python versions."""
    return math.fsum(values) / len(values) if values else None


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def steady(value: float) -> float:
    """Drop the digits that depend on the platform's logarithm."""
    return float(f"{value:.11g}")


def beta_cdf(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22)."""
    if x <= 0 or x >= 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - beta_cdf(1 - x, b, a)
    tiny = 1e-300
    fraction, c, d = 1.0, 1.0, 0.0
    for step in range(1, 20_000):
        m = step // 2
        if step % 2:
            term = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        else:
            term = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        d = 1 / ((1 + term * d) or tiny)
        c = (1 + term / c) or tiny
        fraction *= c * d
        if abs(c * d - 1) < 1e-15:
            break
    log_front = (
        math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log1p(-x)
    )
    return math.exp(log_front) / (a * fraction)


def beta_quantile(probability: float, a: float, b: float) -> float:
    return _bisect(lambda x: beta_cdf(x, a, b) >= probability)


def t_two_sided_p(t: float, degrees: float) -> float:
    return beta_cdf(degrees / (degrees + t * t), degrees / 2, 0.5)


@cache
def t_critical(alpha: float, degrees: float) -> float:
    """The value that |t| exceeds with probability `alpha`."""
    x = beta_quantile(1 - alpha, 0.5, degrees / 2)
    return math.sqrt(degrees * x / (1 - x))


def _bisect(reached: Callable[[float], bool]) -> float:
    low, high = 0.0, 1.0
    for _ in range(64):
        middle = (low + high) / 2
        low, high = (low, middle) if reached(middle) else (middle, high)
    return (low + high) / 2
