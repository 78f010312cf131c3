"""What the last run spent, and what is left. It needs none of the rows that a meter forgets."""

from collections.abc import Iterator

from msgspec import Struct

from ...journal.limits import Limit
from ..folds.ledger import Entry
from ..folds.state import State
from ..formatting import Notice
from .spending.spend import total
from .warnings.ledger import about_attempts


class LastRun(Struct, frozen=True):
    """Amounts are in picodollars."""

    attempts: int
    settled: int
    unknown: int
    """The most that the attempts of unknown cost may have cost."""
    unknown_attempts: int
    simulated: bool
    whole_journal: int
    """All that counts against a limit on the journal's whole life."""
    whole_journal_has_unknown: bool
    left: list[tuple[Limit, int]]
    """Under each limit on dollars."""


def last_run(state: State) -> LastRun:
    budget = state.budget
    used = budget.used("per_run")
    unknown = sum(entry.committed for entry in _entries(state) if entry.outcome == "unknown")
    left: list[tuple[Limit, int]] = []
    for limit in budget.limits:
        if limit.measure == "usd" and not limit.panel_only:
            left.append((limit, max(limit.value - budget.used_of(limit), 0)))
    endpoints = state.revisions.endpoints_of(state.ledger.revision)
    return LastRun(
        attempts=used.calls,
        settled=used.usd - unknown,
        unknown=unknown,
        unknown_attempts=used.unknown,
        simulated=any(endpoint.simulated for endpoint in endpoints),
        whole_journal=budget.used().usd,
        whole_journal_has_unknown=budget.used().unknown > 0,
        left=left,
    )


def about_last_run(state: State) -> Iterator[Notice]:
    yield from about_attempts(state, total(state.ledger, _entries(state)))


def _entries(state: State) -> list[Entry]:
    return [entry for entry in state.ledger.entries.values() if entry.run == state.ledger.run]
