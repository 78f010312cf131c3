"""Reads experiments, plans them and runs them."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError

if TYPE_CHECKING:
    from .api import plan, run, run_async
    from .experiment.load import Experiment, load
    from .queries.folder_spend import FolderSpend
    from .queries.read import read_report
    from .queries.spending import read_spend
    from .runner.planning.plan import Plan
    from .usercode.users_llm import LlmError

__all__ = [
    "Experiment",
    "FolderSpend",
    "InputError",
    "LlmError",
    "Plan",
    "load",
    "plan",
    "read_report",
    "read_spend",
    "run",
    "run_async",
]

_HOMES = {
    "api": ("plan", "run", "run_async"),
    "experiment.load": ("Experiment", "load"),
    "runner.planning.plan": ("Plan",),
    "queries.folder_spend": ("FolderSpend",),
    "queries.read": ("read_report",),
    "queries.spending": ("read_spend",),
    "usercode.users_llm": ("LlmError",),
}


def __getattr__(name: str) -> object:
    """Import on first use, so that a query does not wait for templates and HTTP to load."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
