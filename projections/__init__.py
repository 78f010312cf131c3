"""Pure folds over a journal's records, and the figures that follow from them."""

from typing import TYPE_CHECKING

from .encoding import to_json
from .spending import Spend, spend

if TYPE_CHECKING:
    from .reporting import Report, report
    from .state import State, replay

__all__ = ["Report", "Spend", "State", "replay", "report", "spend", "to_json"]


def __getattr__(name: str) -> object:
    """Load the statistics only for those who ask, which keeps `spend` quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import reporting, state

    return getattr(reporting if name in ("Report", "report") else state, name)
