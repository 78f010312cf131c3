"""The waves in which a run that may stop early sends its batches.

A batch can take a day, so there cannot be one for each look. Each wave about doubles the cases, and
ends at a look. That makes five at most, and a stop after the first costs about twice its cases at
worst, at half their price.
"""

from ....projections.comparison.stopping.case_order import CaseOrder
from ....projections.stats.stopping import looks_among

_FEWEST_UNITS = 40
"""Few comparisons are clear on less."""
_FIRST_SHARE = 1 / 16
_LAST_SHARE = 0.7
"""A stop after this would save too little to be worth another wait."""


def wave_ends(order: CaseOrder) -> list[int]:
    """For each wave, the place after its last case."""
    units = len(order.units)
    ends: list[int] = []
    least = max(units * _FIRST_SHARE, _FEWEST_UNITS)
    for look in looks_among(units):
        if least <= look <= units * _LAST_SHARE:
            ends.append(order.ends[look - 1])
            least = 2 * look
    return [*ends, len(order.cases)]
