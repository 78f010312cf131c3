"""Events as people and scripts read them: dollars for picodollars, and ids for positions."""

from decimal import Decimal
from typing import Any, get_args

import msgspec

from ...journal.events import (
    AllowanceChanged,
    AllowanceGranted,
    AnswerLapsed,
    ApprovalStarted,
    AttemptCompleted,
    AttemptStarted,
    BudgetSet,
    DayUse,
    EndpointFrozen,
    Event,
    ImageStored,
    JobAccepted,
    JobNoted,
    LimitPassed,
    LimitsChanged,
    Rechecked,
    Record,
    ToolFinished,
    ToolStarted,
    UnitWritten,
    UseReported,
    event_type,
)
from ...journal.money import Usd, to_usd
from ..folds.ledger import Entry, Ledger
from ..folds.requests import Requests
from ..formatting import in_measure, timestamp

EVENT_TYPES = [event_type(event_class.__name__) for event_class in get_args(Event)]
_MONEY_FIELDS = ("hold", "cost", "table_cost", "allowance", "in_flight")
_SUBJECT_FIELDS = ("case", "repeat", "arm", "grader")


def readable(event: Event, ledger: Ledger) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(event, builtin_types=[Decimal])
    for name in _MONEY_FIELDS:
        if name in fields:
            fields[f"{name}_usd"] = to_usd(fields.pop(name))
    if "attempt" in fields:
        fields["attempt"] = ledger.attempt_id(fields["attempt"])
    if isinstance(event, AttemptCompleted) and (batch := ledger.entries[event.attempt].batch):
        fields |= {"ms": None, "batch": batch}
    if isinstance(event, ImageStored):
        fields["bytes"] = len(fields.pop("base64").rstrip("=")) * 3 // 4
    if isinstance(event, LimitsChanged):
        fields["limits"] = {limit.name: in_measure(limit, limit.value) for limit in event.limits}
    if isinstance(event, AllowanceChanged | AllowanceGranted | BudgetSet):
        fields["usd"] = to_usd(event.usd)
    if isinstance(event, UseReported):
        fields["days"] = {day: _in_dollars(use) for day, use in event.days.items()}
    if isinstance(event, LimitPassed):
        fields["limit"] = {event.limit.name: in_measure(event.limit, event.limit.value)}
    return fields


def _in_dollars(use: DayUse) -> dict[str, Usd]:
    return {
        "settled_usd": to_usd(use.settled),
        "unknown_usd": to_usd(use.unknown),
        "held_usd": to_usd(use.held),
    }


def with_whole_request(described: dict[str, Any], requests: Requests) -> dict[str, Any]:
    """An event from `EventLog`, with the excerpts of a relayed request put back."""
    if "excerpts" not in described.get("relayed", ()):
        return described
    relayed = dict(described["relayed"])
    del relayed["excerpts"]
    return described | {"request": requests.whole(described["position"]), "relayed": relayed}


class EventLog:
    """Gives each event the context that it can be filtered by: its run, case, arm and model."""

    def __init__(self) -> None:
        self._ledger = Ledger()
        self._open_tools: dict[str, dict[str, Any]] = {}
        self.head: Record | None = None

    def describe(self, record: Record) -> dict[str, Any]:
        """Must be given every record, in order."""
        self.head = record
        event = record.event
        change = self._ledger.apply(record)
        context = self._attempt_context(change.after) if change else self._context(event)
        fields = readable(event, self._ledger)
        if isinstance(event, AttemptStarted):
            del fields["purpose"]  # The context has each of its fields.
        context.pop("round", None)  # A judge's call is in the round too, though its purpose is not.
        revision = change.after.revision if change else self._ledger.revision
        if round_name := self._ledger.rounds.get(fields.get("revision", revision)):
            context = context | {"round": round_name}
        return {
            "position": record.position,
            "at": timestamp(record.at),
            "hash": record.hash,
            "type": fields["type"],
            "run": self._ledger.run,
            **context,
            **fields,
        }

    def _context(self, event: Event) -> dict[str, Any]:
        """Of an event that changes no entry in the ledger."""
        match event:
            case UnitWritten():
                return _subject_context(event.unit)
            case ApprovalStarted() | AnswerLapsed() | Rechecked():
                return _subject_context(event)
            case ToolStarted():
                self._open_tools[event.key] = _subject_context(event) | {"tool": event.tool}
                return self._open_tools[event.key]
            case ToolFinished():
                return self._open_tools.pop(event.key, {})
            case EndpointFrozen(endpoint=endpoint):
                return {"model": endpoint.model, "simulated": endpoint.simulated}
            case JobAccepted() | JobNoted() if event.attempt in self._ledger.entries:
                return self._attempt_context(self._ledger.entries[event.attempt])
            case _:
                return {}

    def _attempt_context(self, entry: Entry) -> dict[str, Any]:
        endpoint = self._ledger.endpoints[entry.endpoint]
        return {
            **msgspec.structs.asdict(entry.purpose),
            "attempt": self._ledger.attempt_id(entry.attempt),
            "model": endpoint.model,
            "simulated": endpoint.simulated,
        }


def _subject_context(subject: object) -> dict[str, Any]:
    return {name: getattr(subject, name, None) for name in _SUBJECT_FIELDS}
