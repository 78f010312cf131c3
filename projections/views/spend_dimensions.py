"""What the ledger's entries can be grouped by."""

from collections.abc import Callable, Iterable
from functools import cache
from operator import attrgetter
from typing import Any

from ...journal.prices import DAY_MS
from ..folds.ledger import Ledger
from ..formatting import timestamp


@cache
def _date(days_since_1970: int) -> str:
    """In UTC."""
    date, _, _ = timestamp(days_since_1970 * DAY_MS).partition("T")
    return date


def _days(ledger: Ledger) -> Iterable[str]:
    return [_date(entry.at // DAY_MS) for entry in ledger.entries.values()]


def _months(ledger: Ledger) -> Iterable[str]:
    return [day.rpartition("-")[0] for day in _days(ledger)]


def _experiments(ledger: Ledger) -> Iterable[str]:
    names = ledger.experiments
    return [names.get(entry.run, ledger.journal_name) for entry in ledger.entries.values()]


def _rounds(ledger: Ledger) -> Iterable[str | None]:
    return [ledger.rounds.get(entry.revision) for entry in ledger.entries.values()]


def _models(ledger: Ledger) -> Iterable[str]:
    return [ledger.endpoints[entry.endpoint].model for entry in ledger.entries.values()]


def _batched(ledger: Ledger) -> Iterable[bool]:
    return [entry.batch is not None for entry in ledger.entries.values()]


def _attempt_ids(ledger: Ledger) -> Iterable[str]:
    return map(ledger.attempt_id, ledger.entries)


Dimension = Callable[[Ledger], Iterable[Any]]
"""Gives, for each entry in order, the value that it is grouped under."""


def _field(path: str) -> Dimension:
    return lambda ledger: map(attrgetter(path), ledger.entries.values())


DIMENSIONS: dict[str, Dimension] = {
    "role": _field("purpose.role"),
    "model": _models,
    "arm": _field("purpose.arm"),
    "grader": _field("purpose.grader"),
    "case": _field("purpose.case"),
    "run": _field("run"),
    "revision": _field("revision"),
    "outcome": _field("outcome"),
    "day": _days,
    "retry": _field("retry"),
    "attempt": _attempt_ids,
    "batched": _batched,
    "experiment": _experiments,
    "month": _months,
    "round": _rounds,
}
