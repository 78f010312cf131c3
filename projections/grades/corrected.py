"""Figures that labels have corrected, as the report gives them."""

from msgspec import Struct

from ..stats.intervals import Interval


class CorrectedFigure(Struct, frozen=True, kw_only=True):
    interval: Interval
    confidence: float
    labels: int
    """The labelled cases behind it."""
    labels_alone: Interval
    """The interval that those cases would give with no judge."""

    @property
    def judge_helps(self) -> bool:
        low, high = self.interval
        alone_low, alone_high = self.labels_alone
        return high - low < alone_high - alone_low


class CorrectedRate(CorrectedFigure, frozen=True, kw_only=True):
    pass_rate: float


class CorrectedDifference(CorrectedFigure, frozen=True, kw_only=True):
    difference: float
