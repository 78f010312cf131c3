"""Pure folds over a journal's records, and the figures that follow from them."""

from typing import TYPE_CHECKING

from .folds.state import State, replay
from .formatting import to_json
from .views.spending.spend import Spend, spend

if TYPE_CHECKING:
    from .views.report import Report, report

__all__ = ["Report", "Spend", "State", "replay", "report", "spend", "to_json"]


def __getattr__(name: str) -> object:
    """Load the statistics only for those who ask for a report, which keeps `spend` quick."""
    if name not in ("Report", "report"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .views import report as report_view

    return getattr(report_view, name)
