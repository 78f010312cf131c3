"""What calls have really cost in this experiment, for estimates and for raising holds."""

from collections import Counter

from msgspec import Struct

from ..journal.units import Unit
from .budget import NOTHING, Amount
from .ledger import Entry, Ledger

Meter = tuple[str, str, str | None]
"""A role, an endpoint, and the arm or grader that calls it."""


class Sample(Struct):
    calls: int = 0
    cost: int = 0
    tokens: int = 0
    most_cost: int = 0
    most_tokens: int = 0
    most_hold: int = 0
    most_hold_tokens: int = 0


def meter(role: str, endpoint: str, arm: str | None, grader: str | None) -> Meter:
    return role, endpoint, arm if role == "arm" else grader


class Measured:
    def __init__(self) -> None:
        self.samples: dict[Meter, Sample] = {}
        self.floors: dict[str, Amount] = {}
        """For an endpoint that has charged more than a hold, the least that later holds may be."""
        self.inner: dict[str, Counter[str]] = {}
        """By spec, the most calls that one unit of users' Python has made to each endpoint."""

    def note(self, unit: Unit, ledger: Ledger) -> None:
        if unit.from_python and (unit.attempts or not unit.cause):
            calls = Counter(ledger.entries[attempt].endpoint for attempt in unit.attempts)
            self.inner[unit.spec] = self.inner.get(unit.spec, Counter()) | calls

    def post(self, entry: Entry) -> None:
        if entry.outcome != "settled":
            return
        purpose, cost, tokens = entry.purpose, entry.cost or 0, entry.usage.total if entry.usage else 0
        key = meter(purpose.role, entry.endpoint, purpose.arm, purpose.grader)
        sample = self.samples.get(key) or self.samples.setdefault(key, Sample())
        sample.calls += 1
        sample.cost += cost
        sample.tokens += tokens
        sample.most_cost = max(sample.most_cost, cost)
        sample.most_tokens = max(sample.most_tokens, tokens)
        sample.most_hold = max(sample.most_hold, entry.hold or 0)
        sample.most_hold_tokens = max(sample.most_hold_tokens, entry.hold_tokens)
        if entry.overran or tokens > entry.hold_tokens:
            floor = self.floors.get(entry.endpoint, NOTHING)
            self.floors[entry.endpoint] = Amount(
                usd=max(floor.usd, cost if entry.overran else 0),
                tokens=max(floor.tokens, tokens if tokens > entry.hold_tokens else 0),
            )
