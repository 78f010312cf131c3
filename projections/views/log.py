"""Events as people and scripts read them: dollars for picodollars, and ids for positions."""

from decimal import Decimal
from typing import Any, get_args

import msgspec

from ...journal.events import (
    ApprovalStarted,
    AttemptStarted,
    Event,
    LimitPassed,
    LimitsChanged,
    Rechecked,
    Record,
    UnitWritten,
    event_type,
)
from ...journal.money import to_usd
from ..folds.ledger import Ledger
from ..formatting import timestamp
from .status import in_measure

EVENT_TYPES = [event_type(kind.__name__) for kind in get_args(Event)]
_MONEY = ("hold", "cost", "table_cost")


def readable(event: Event, ledger: Ledger) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(event, builtin_types=[Decimal])
    for name in _MONEY:
        if name in fields:
            fields[f"{name}_usd"] = to_usd(fields.pop(name))
    if "attempt" in fields:
        fields["attempt"] = ledger.attempt_id(fields["attempt"])
    if isinstance(event, LimitsChanged):
        fields["limits"] = {limit.name: in_measure(limit, limit.value) for limit in event.limits}
    if isinstance(event, LimitPassed):
        fields["limit"] = {event.limit.name: in_measure(event.limit, event.limit.value)}
    return fields


class EventLog:
    """Gives each event the context that makes it possible to filter: its run, case, arm and model."""

    def __init__(self) -> None:
        self._ledger = Ledger()
        self._run = 0
        self.head: Record | None = None

    def describe(self, record: Record) -> dict[str, Any]:
        self.head = record
        event, change = record.event, self._ledger.apply(record)
        fields = readable(event, self._ledger)
        self._run = fields.get("run", self._run)
        context: dict[str, Any] = {}
        entry = change.after if change else self._ledger.entries.get(getattr(event, "attempt", 0))
        if entry is not None:
            endpoint = self._ledger.endpoints[entry.endpoint]
            context = msgspec.structs.asdict(entry.purpose) | {
                "attempt": self._ledger.attempt_id(entry.attempt),
                "model": endpoint.model,
                "simulated": endpoint.simulated,
            }
            if isinstance(event, AttemptStarted):
                del fields["purpose"]
        elif isinstance(event, UnitWritten | ApprovalStarted | Rechecked):
            subject = event.unit if isinstance(event, UnitWritten) else event
            context = {
                name: getattr(subject, name, None) for name in ("case", "repeat", "arm", "grader")
            }
        envelope = {"position": record.position, "at": timestamp(record.at), "hash": record.hash}
        return envelope | {"type": fields["type"], "run": self._run} | context | fields
