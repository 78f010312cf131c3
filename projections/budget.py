"""How much of each limit is used, and whether more would fit. Admission and `verify` both ask here."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from ..journal.events import LimitPassed, LimitsChanged, Record, Role, RunStarted
from ..journal.limits import Limit, Scope
from ..journal.money import dollars
from .ledger import Entry


class Amount(Struct, frozen=True, gc=False):
    usd: int = 0
    calls: int = 0
    tokens: int = 0
    unknown: int = 0
    """An open attempt counts, since a crash would make its cost unknown."""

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

# Where an attempt counts, by whether it is the panel's and whether this run started it.
_SCOPES: dict[tuple[bool, bool], tuple[Scope, ...]] = {
    (False, False): ("",),
    (False, True): ("", "per_run"),
    (True, False): ("", "panel"),
    (True, True): ("", "per_run", "panel", "panel.per_run"),
}


def weight(entry: Entry) -> Amount:
    """What an entry counts for against the limits."""
    if entry.outcome == "void":
        return Amount(calls=1)
    tokens = entry.hold_tokens if entry.usage is None else entry.usage.total
    return Amount(entry.committed, 1, tokens, int(entry.outcome != "settled"))


def wanted(limit: Limit, demand: Demand) -> int:
    """The part of a demand that a limit governs."""
    if limit.measure == "seconds":
        return 0
    if limit.panel_only:
        return getattr(demand.get("panel", NOTHING), limit.measure)
    return sum([getattr(amount, limit.measure) for amount in demand.values()])


def describe(limit: Limit, value: int) -> str:
    """A quantity in a limit's own measure."""
    if limit.measure == "usd":
        return dollars(value)
    return f"{value / 1000:g} s" if limit.measure == "seconds" else f"{value:,}"


class Budget:
    def __init__(self) -> None:
        self.limits: tuple[Limit, ...] = ()
        self.warn_only = False
        self.passed: list[Limit] = []
        """Limits that have had their one warning."""
        self._run = 0
        # usd, calls, tokens, unknown: lists, since this is updated twice for every attempt.
        self._used: dict[Scope, list[int]] = {scope: [0, 0, 0, 0] for scope in _SCOPES[True, True]}

    def apply(self, record: Record) -> None:
        match event := record.event:
            case LimitsChanged():
                self.limits, self.warn_only = event.limits, event.warn_only
            case LimitPassed():
                self.passed.append(event.limit)
            case RunStarted():
                self._run = event.run
                self._used |= {"per_run": [0, 0, 0, 0], "panel.per_run": [0, 0, 0, 0]}
                self.passed = [limit for limit in self.passed if not limit.scope.endswith("per_run")]
            case _:
                pass

    def post(self, before: Entry | None, after: Entry) -> None:
        old, new = weight(before) if before else NOTHING, weight(after)
        for scope in _SCOPES[after.purpose.role == "panel", after.run == self._run]:
            used = self._used[scope]
            used[0] += new.usd - old.usd
            used[1] += new.calls - old.calls
            used[2] += new.tokens - old.tokens
            used[3] += new.unknown - old.unknown

    @property
    def lifetime_usd(self) -> int | None:
        return next((limit.value for limit in self.limits if limit.name == "limits.usd"), None)

    def used(self, scope: Scope = "") -> Amount:
        return Amount(*self._used[scope])

    def used_of(self, limit: Limit) -> int:
        return getattr(self.used(limit.scope), limit.measure)

    def exceeded(self, demand: Demand) -> Iterator[Limit]:
        """The limits that a demand would pass. Time is not a demand; see `Runs.time_left`."""
        for limit in self.limits:
            # `unknown: 0` must still let one attempt be open, or nothing could ever be sent.
            room = max(limit.value, 1) if limit.measure == "unknown" else limit.value
            if (more := wanted(limit, demand)) and self.used_of(limit) + more > room:
                yield limit
