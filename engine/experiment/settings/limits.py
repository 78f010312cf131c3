"""Limits."""

from decimal import Decimal
from typing import Literal

from .section import (
    Count,
    NonNegative,
    Section,
)


class CapsSettings(Section, frozen=True, kw_only=True):
    """Limits on what is bought."""

    usd: Decimal | None = None
    calls: Count | None = None
    tokens: Count | None = None
    unknown: Count | None = None


class TimedCapsSettings(CapsSettings, frozen=True, kw_only=True):
    """Limits on what is bought, and on running time."""

    seconds: NonNegative | None = None


class PanelCapsSettings(CapsSettings, frozen=True, kw_only=True):
    """Limits on the panel alone."""

    per_run: CapsSettings = CapsSettings()


class LimitsSettings(TimedCapsSettings, frozen=True, kw_only=True):
    """Limits over the experiment's whole life."""

    on_exceed: Literal["stop", "warn"] = "stop"
    per_run: TimedCapsSettings = TimedCapsSettings()
    panel: PanelCapsSettings = PanelCapsSettings()
    shared: str | None = None
