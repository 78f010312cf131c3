"""The limits that a run is held to."""

from typing import Literal

from .value import Value

Scope = Literal["", "per_run", "panel", "panel.per_run"]
"""What a limit counts. The empty scope is every call, over the journal's whole life."""
Measure = Literal["usd", "calls", "tokens", "seconds", "unknown"]
"""The last of these is a count of the attempts that are open, or of unknown cost."""


class Limit(Value, frozen=True):
    scope: Scope
    measure: Measure
    value: int
    """Picodollars, milliseconds or a count."""

    @property
    def name(self) -> str:
        """Its key in the experiment file."""
        return ".".join(filter(None, ("limits", self.scope, self.measure)))

    @property
    def per_run(self) -> bool:
        return self.scope.endswith("per_run")

    @property
    def panel_only(self) -> bool:
        return self.scope.startswith("panel")


class _SharedLimit(Limit, frozen=True):
    @property
    def name(self) -> str:
        return "limits.shared"


SHARED = _SharedLimit("", "usd", 0)
"""Stands for a shared budget where only its kind matters. Its amount is in its own journal."""
