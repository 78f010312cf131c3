"""What calls have really cost in this journal, for estimates and for raising holds."""

from collections import Counter
from typing import ClassVar

from msgspec import Struct

from ...journal.events import Purpose, UnitWritten
from ...journal.round_specs import without_round
from ...journal.units import Answer
from .budget import NOTHING, Amount
from .fold import EventContext, Fold, Handlers
from .ledger import Entry, EntryChange


class CostSample(Struct):
    """The settled attempts of one kind of call."""

    calls: int = 0
    cost: int = 0
    tokens: int = 0
    most_cost: int = 0
    most_tokens: int = 0
    most_hold: int = 0
    most_hold_tokens: int = 0
    output: int = 0
    """Of `tokens`, as is the next."""
    cache_read: int = 0


def kind_of_call(purpose: Purpose, endpoint: str) -> str:
    """Calls cost alike when the same arm or grader makes them to the same endpoint."""
    maker = purpose.arm if purpose.role == "arm" else purpose.grader
    return f"{purpose.role} {endpoint} {maker}"


class ObservedCosts(Fold):
    samples: dict[str, CostSample] = {}
    """By kind of call."""
    least_holds: dict[str, Amount] = {}
    """For an endpoint that has charged more than a hold, the least that later holds may be."""
    settled: dict[str, int] = {}
    """By endpoint, how many attempts have a known cost."""
    unknown: dict[str, int] = {}
    """By endpoint, how many have ended without one."""
    python_calls: dict[str, dict[str, int]] = {}
    """By spec, in any round, the most calls of one unit of Python or of a loop to an endpoint."""
    longest_outputs: dict[str, int] = {}
    """By endpoint, in tokens."""

    def _unit_written(self, event: UnitWritten, context: EventContext) -> None:
        unit = event.unit
        is_a_loop = isinstance(unit, Answer) and unit.tool_runs is not None and not unit.retry
        if not (unit.from_python or is_a_loop):
            return
        if unit.cause and not unit.attempts:
            return  # It failed before its first call, which says nothing of how many it makes.
        made = Counter(context.ledger.entries[attempt].endpoint for attempt in unit.attempts)
        if is_a_loop and len(made) > 1:
            # Its steps went to one model, though some may have been at batch rates.
            made = Counter({next(iter(made)): made.total()})
        most = self.python_calls.setdefault(without_round(unit.spec), {})
        for endpoint, calls in made.items():
            most[endpoint] = max(most.get(endpoint, 0), calls)

    def _entry_changed(self, change: EntryChange, _: EventContext) -> None:
        entry = change.after
        # Its tokens may be known though its cost is not.
        tokens = entry.usage.total if entry.usage else 0
        if tokens > entry.hold_tokens:
            self._raise_holds(entry.endpoint, Amount(tokens=tokens))
        if entry.outcome == "unknown":
            self.unknown[entry.endpoint] = self.unknown.get(entry.endpoint, 0) + 1
        if entry.outcome != "settled":
            return
        cost = entry.cost or 0
        self._add_to_sample(entry, cost, tokens)
        self.settled[entry.endpoint] = self.settled.get(entry.endpoint, 0) + 1
        if entry.overran:
            self._raise_holds(entry.endpoint, Amount(usd=cost))

    def _add_to_sample(self, entry: Entry, cost: int, tokens: int) -> None:
        kind = kind_of_call(entry.purpose, entry.endpoint)
        if kind not in self.samples:
            self.samples[kind] = CostSample()
        sample = self.samples[kind]
        sample.calls += 1
        sample.cost += cost
        sample.tokens += tokens
        sample.most_cost = max(sample.most_cost, cost)
        sample.most_tokens = max(sample.most_tokens, tokens)
        sample.most_hold = max(sample.most_hold, entry.hold or 0)
        sample.most_hold_tokens = max(sample.most_hold_tokens, entry.hold_tokens)
        if usage := entry.usage:
            sample.output += usage.output
            sample.cache_read += usage.cache_read
            if usage.output > self.longest_outputs.get(entry.endpoint, 0):
                self.longest_outputs[entry.endpoint] = usage.output

    def _raise_holds(self, endpoint: str, charged: Amount) -> None:
        least = self.least_holds.get(endpoint, NOTHING)
        self.least_holds[endpoint] = Amount(
            usd=max(least.usd, charged.usd), tokens=max(least.tokens, charged.tokens)
        )

    HANDLERS: ClassVar[Handlers] = {UnitWritten: _unit_written, EntryChange: _entry_changed}
