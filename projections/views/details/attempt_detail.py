"""One attempt, as a row among a case's attempts or in full."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from ....journal.money import Usd, to_usd
from ....journal.usage import Usage
from ...folds.ledger import Entry, Ledger
from ...folds.texts import Texts
from ...formatting import timestamp
from ..log import readable


class AttemptRow(Struct, frozen=True, kw_only=True):
    attempt: str
    at: str
    run: int
    revision: int
    role: str
    model: str
    arm: str | None
    grader: str | None
    case: str | None
    repeat: int | None
    part: str | None
    outcome: str
    hold_usd: Usd | None
    hold_basis: str
    cost_usd: Usd | None
    usage: Usage | None
    ms: int | None
    """None for an item of a batch."""
    simulated: bool
    batch: str | None = None
    """The label of the batch that it went in."""
    round: str | None = None


class AttemptDetail(AttemptRow, frozen=True, kw_only=True):
    request: str
    completion: dict[str, Any] | None


def attempt_row(ledger: Ledger, entry: Entry) -> AttemptRow:
    purpose = entry.purpose
    endpoint = ledger.endpoints[entry.endpoint]
    # A void attempt has no cost on record, but is known to have cost nothing.
    cost = 0 if entry.outcome == "void" else entry.cost
    return AttemptRow(
        attempt=ledger.attempt_id(entry.attempt),
        at=timestamp(entry.at),
        run=entry.run,
        revision=entry.revision,
        role=purpose.role,
        model=endpoint.model,
        arm=purpose.arm,
        grader=purpose.grader,
        case=purpose.case,
        repeat=purpose.repeat,
        part=purpose.part,
        outcome=entry.outcome,
        hold_usd=to_usd(entry.hold),
        hold_basis=entry.hold_basis,
        cost_usd=to_usd(cost),
        usage=entry.usage,
        ms=entry.latency,
        simulated=endpoint.simulated,
        batch=entry.batch,
        round=ledger.rounds.get(entry.revision),
    )


def attempt_detail(ledger: Ledger, texts: Texts, entry: Entry) -> AttemptDetail:
    completion = texts.completion(entry.attempt)
    return AttemptDetail(
        **asdict(attempt_row(ledger, entry)),
        request=texts.request(entry.attempt),
        completion=readable(completion, ledger) if completion else None,
    )
