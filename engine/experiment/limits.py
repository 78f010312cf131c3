"""The limits that a file and its flags set, in the journal's units."""

from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from ...journal.limits import Limit, Measure, Scope
from ...journal.money import to_pico
from ..errors import InputError
from ..files.numbers import number
from .settings import CapsSettings, LimitsSettings

_MOST_DOLLARS = 10**15
_MEASURES: tuple[Measure, ...] = ("usd", "calls", "tokens", "seconds", "unknown")


def dollars_given(flag: str, given: Decimal | float | str | None) -> Decimal | None:
    if given is None:
        return None
    try:
        value = number(str(given))
    except ValueError as error:
        raise InputError(f"{flag}: {error}.") from None
    if not 0 <= value < _MOST_DOLLARS:
        raise InputError(f"{flag}: {given} is not an amount that can be spent.")
    return value


def limits_of(limits: LimitsSettings, usd: Decimal | None) -> tuple[Limit, ...]:
    """Every limit that is set, with `usd` in place of `limits.usd` if it is given."""
    if usd is not None:
        limits = replace(limits, usd=usd)
    caps_by_scope: dict[Scope, CapsSettings] = {
        "": limits,
        "per_run": limits.per_run,
        "panel": limits.panel,
        "panel.per_run": limits.panel.per_run,
    }
    found: list[Limit] = []
    for scope, caps in caps_by_scope.items():
        for measure in _MEASURES:
            value = getattr(caps, measure, None)  # The panel has no limit on seconds.
            if value is not None:
                found.append(Limit(scope, measure, _in_journal_units(measure, value)))
    return tuple(found)


def _in_journal_units(measure: Measure, value: Any) -> int:
    """The journal counts money in picodollars, and time in milliseconds."""
    if measure == "usd":
        return to_pico(value)
    if measure == "seconds":
        return round(value * 1000)
    return value
