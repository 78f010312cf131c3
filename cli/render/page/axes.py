"""A chart's axes: their ticks, and the coordinate of a value."""

import math
from decimal import Decimal

_MOST_STEPS = 5


class Axis:
    """From zero, at coordinate `start`, to a round number at or above `most`, at `end`.

    With a negative `least`, it starts from a round number at or below that.
    """

    def __init__(
        self, most: float, start: float, end: float, whole: bool = False, least: float = 0
    ) -> None:
        if most == least:
            most += 1
        step = _round_step(most - least)
        if whole:
            step = max(step, 1)
        # The 1e-9 and the rounding keep floating-point error from adding a tick, or digits to one.
        first = math.floor(least / step + 1e-9)
        last = math.ceil(most / step - 1e-9)
        self.ticks = [round(step * number, 14) for number in range(first, last + 1)]
        self._start = start
        self._length = end - start

    def at(self, value: float | Decimal) -> float:
        lowest = self.ticks[0]
        along = self._length * (float(value) - lowest) / (self.ticks[-1] - lowest)
        return round(self._start + along, 1)


class LogAxis(Axis):
    """From the power of ten at or below `least` to the one at or above `most`."""

    def __init__(self, least: float, most: float, start: float, end: float) -> None:
        super().__init__(most, start, end)
        self._lowest = math.floor(math.log10(least))
        self._powers = math.ceil(math.log10(most)) - self._lowest
        self.ticks = [float(f"1e{self._lowest + power}") for power in range(self._powers + 1)]

    def at(self, value: float | Decimal) -> float:
        share = (math.log10(value) - self._lowest) / self._powers
        return round(self._start + self._length * share, 1)


def _round_step(most: float) -> float:
    """The least of 1, 2 or 5 times a power of ten that reaches `most` in few enough steps."""
    power = 10.0 ** math.floor(math.log10(most / (_MOST_STEPS - 1)))
    for factor in (1, 2, 5):
        if power * factor * _MOST_STEPS >= most:
            return power * factor
    return power * 10
