"""How much of each limit is used, and whether more would fit.

Admission asks here before each attempt, and `verify` asks the same question of the journal.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, get_args

from msgspec import Struct, field
from msgspec.structs import replace

from ...journal.events import LimitPassed, LimitsChanged, Role, RunStarted
from ...journal.limits import Limit, Scope
from ...journal.money import dollars
from .fold import EventContext, Fold, Handlers
from .ledger import Entry, EntryChange


class Amount(Struct, frozen=True, gc=False):
    """So much of each thing that a limit can count, apart from time."""

    usd: int = 0
    """In picodollars."""
    calls: int = 0
    tokens: int = 0
    unknown: int = 0
    """Attempts of unknown cost. An open one counts, since a crash would make its cost unknown."""

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(
            self.usd + other.usd,
            self.calls + other.calls,
            self.tokens + other.tokens,
            self.unknown + other.unknown,
        )

    def __sub__(self, other: "Amount") -> "Amount":
        """What is left, and never less than nothing."""
        return Amount(
            max(self.usd - other.usd, 0),
            max(self.calls - other.calls, 0),
            max(self.tokens - other.tokens, 0),
            max(self.unknown - other.unknown, 0),
        )


NOTHING = Amount()

Demand = Mapping[Role, Amount]
"""What some calls would add. It is kept by role, since the panel has limits of its own."""


def open_attempt(hold: int | None, hold_tokens: int, in_a_batch: bool = False) -> Amount:
    """What an attempt counts for until it settles. A crash does not lose an item of a batch."""
    return Amount(usd=hold or 0, calls=1, tokens=hold_tokens, unknown=0 if in_a_batch else 1)


def amount_of(entry: Entry) -> Amount:
    """What an entry counts for against the limits."""
    if entry.outcome == "void":
        return Amount(calls=1)
    tokens = entry.hold_tokens if entry.usage is None else entry.usage.total
    is_collectable = entry.outcome == "open" and entry.batch is not None
    unknown = 0 if entry.outcome == "settled" or is_collectable else 1
    return Amount(entry.committed, 1, tokens, unknown)


def wanted(limit: Limit, demand: Demand) -> int:
    """The part of a demand that a limit governs."""
    if limit.measure == "seconds":
        return 0
    if limit.panel_only:
        return getattr(demand.get("panel", NOTHING), limit.measure)
    total = 0
    for amount in demand.values():
        total += getattr(amount, limit.measure)
    return total


def total_usd(demand: Demand) -> int:
    return sum(amount.usd for amount in demand.values())


def describe(limit: Limit, value: int) -> str:
    """A quantity in a limit's own measure."""
    if limit.measure == "usd":
        return dollars(value)
    if limit.measure == "seconds":
        return f"{value / 1000:g} s"
    return f"{value:,}"


def _nothing_used() -> dict[Scope, Amount]:
    return dict.fromkeys(get_args(Scope), NOTHING)


class Budget(Fold):
    limits: tuple[Limit, ...] = ()
    warn_only: bool = False
    passed: list[Limit] = []
    """Limits that have had their one warning."""
    used_in: dict[Scope, Amount] = field(default_factory=_nothing_used)

    @property
    def lifetime_usd(self) -> int | None:
        for limit in self.limits:
            if limit.scope == "" and limit.measure == "usd":
                return limit.value
        return None

    def used(self, scope: Scope = "") -> Amount:
        return self.used_in[scope]

    def used_of(self, limit: Limit) -> int:
        return getattr(self.used_in[limit.scope], limit.measure)

    def exceeded(self, demand: Demand) -> Iterator[Limit]:
        """The limits that a demand would pass. Time is not a demand; see `Runs.time_left`."""
        for limit in self.limits:
            more = wanted(limit, demand)
            if more and self.used_of(limit) + more > _most_under(limit):
                yield limit

    def would_fit_once_settled(
        self, limit: Limit, demand: Demand, entries: Iterable[Entry], current_run: int
    ) -> bool:
        """Whether the holds of these open entries are all that keeps a demand from fitting."""
        used = self.used(limit.scope)
        for entry in entries:
            if limit.scope in _scopes_of(entry, current_run):
                used -= replace(amount_of(entry), calls=0)  # A call counts however it settles.
        return getattr(used, limit.measure) + wanted(limit, demand) <= _most_under(limit)

    def _limits_changed(self, event: LimitsChanged, _: EventContext) -> None:
        self.limits = event.limits
        self.warn_only = event.warn_only

    def _limit_passed(self, event: LimitPassed, _: EventContext) -> None:
        self.passed.append(event.limit)

    def _run_started(self, _event: RunStarted, _: EventContext) -> None:
        self.used_in["per_run"] = NOTHING
        self.used_in["panel.per_run"] = NOTHING
        self.passed = [limit for limit in self.passed if not limit.per_run]

    def _entry_changed(self, change: EntryChange, context: EventContext) -> None:
        old = amount_of(change.before) if change.before else NOTHING
        new = amount_of(change.after)
        # Not `new - old`, which stops at zero: settling usually gives most of a hold back.
        difference = Amount(
            new.usd - old.usd,
            new.calls - old.calls,
            new.tokens - old.tokens,
            new.unknown - old.unknown,
        )
        for scope in _scopes_of(change.after, context.ledger.run):
            self.used_in[scope] += difference

    HANDLERS: ClassVar[Handlers] = {
        LimitsChanged: _limits_changed,
        LimitPassed: _limit_passed,
        RunStarted: _run_started,
        EntryChange: _entry_changed,
    }


def _most_under(limit: Limit) -> int:
    if limit.measure == "unknown":
        # `unknown: 0` must still let one attempt be open, or nothing could ever be sent.
        return max(limit.value, 1)
    return limit.value


def _scopes_of(entry: Entry, current_run: int) -> tuple[Scope, ...]:
    """Where an attempt counts. One that an earlier run started is no part of this run's limits."""
    in_this_run = entry.run == current_run
    if entry.purpose.role == "panel":
        return ("", "per_run", "panel", "panel.per_run") if in_this_run else ("", "panel")
    return ("", "per_run") if in_this_run else ("",)
