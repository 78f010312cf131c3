"""What the ledger's entries can be grouped by."""

from collections.abc import Callable, Iterable
from functools import cache
from operator import attrgetter
from typing import Any

from ....journal.prices import DAY_MS
from ...folds.ledger import Entry, Ledger
from ...formatting import timestamp


@cache
def _date(days_since_1970: int) -> str:
    """In UTC."""
    date, _, _ = timestamp(days_since_1970 * DAY_MS).partition("T")
    return date


def _days(_: Ledger, entries: Iterable[Entry]) -> Iterable[str]:
    return [_date(entry.at // DAY_MS) for entry in entries]


def _months(ledger: Ledger, entries: Iterable[Entry]) -> Iterable[str]:
    return [day.rpartition("-")[0] for day in _days(ledger, entries)]


def _experiments(ledger: Ledger, entries: Iterable[Entry]) -> Iterable[str]:
    names = ledger.experiments
    return [names.get(entry.run, ledger.journal_name) for entry in entries]


def _rounds(ledger: Ledger, entries: Iterable[Entry]) -> Iterable[str | None]:
    return [ledger.rounds.get(entry.revision) for entry in entries]


def _models(ledger: Ledger, entries: Iterable[Entry]) -> Iterable[str]:
    return [ledger.endpoints[entry.endpoint].model for entry in entries]


def _batched(_: Ledger, entries: Iterable[Entry]) -> Iterable[bool]:
    return [entry.batch is not None for entry in entries]


def _attempt_ids(ledger: Ledger, entries: Iterable[Entry]) -> Iterable[str]:
    return [ledger.attempt_id(entry.attempt) for entry in entries]


Dimension = Callable[[Ledger, Iterable[Entry]], Iterable[Any]]
"""Gives, for each entry in order, the value that it is grouped under."""


def _field(path: str) -> Dimension:
    return lambda _, entries: map(attrgetter(path), entries)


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
