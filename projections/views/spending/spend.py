"""What was spent, in total and by any grouping of the ledger's entries.

This has to be quick on a large journal, so it folds little but the ledger, and imports none of the
statistics.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any, TypeVar

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict, astuple, replace

from ....journal.events import Record
from ....journal.money import Usd, to_pico, to_usd
from ...folds.entries import in_portions
from ...folds.fold import EventContext
from ...folds.ledger import Entry, Ledger
from ...folds.unmetered import OwnCode
from .dimensions import DIMENSIONS

DEFAULT_GROUPING = ("role", "model")


class Attempts(Struct):
    total: int = 0
    settled: int = 0
    void: int = 0
    unknown: int = 0
    open: int = 0
    unpriced: int = 0
    """Those of the above that are in no dollar figure, because their model had no price."""
    retries: int = 0
    simulated: int = 0
    batched: int = 0


class Tokens(Struct):
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0

    @property
    def total(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output


class Totals(Struct, frozen=True, kw_only=True):
    """A dollar figure is None when all the attempts behind it are unpriced."""

    settled_usd: Usd | None
    unknown_usd: Usd | None
    held_usd: Usd | None
    credits: Usd
    attempts: Attempts
    tokens: Tokens
    simulated: bool
    unmetered: list[str] = []
    """The arms and graders whose own spending is in no figure here, since it was not seen."""


class Group(Totals, frozen=True, kw_only=True):
    """Only the dimensions that were grouped by are set, and only those reach the JSON."""

    role: str | UnsetType = UNSET
    model: str | UnsetType = UNSET
    arm: str | UnsetType | None = UNSET
    grader: str | UnsetType | None = UNSET
    case: str | UnsetType | None = UNSET
    run: int | UnsetType = UNSET
    revision: int | UnsetType = UNSET
    round: str | UnsetType | None = UNSET
    outcome: str | UnsetType = UNSET
    day: str | UnsetType = UNSET
    retry: bool | UnsetType = UNSET
    attempt: str | UnsetType = UNSET
    batched: bool | UnsetType = UNSET
    experiment: str | UnsetType = UNSET
    month: str | UnsetType = UNSET


class Spend(Totals, frozen=True, kw_only=True):
    by: list[str]
    groups: list[Group]
    since: str | UnsetType = UNSET
    """With `until`, the first and the last day that were asked for."""
    until: str | UnsetType = UNSET


def spend(records: Iterable[Record], by: Sequence[str] = DEFAULT_GROUPING) -> Spend:
    ledger, unmetered = fold_spending(records)
    return spend_of(ledger, by, unmetered)


def fold_spending(records: Iterable[Record]) -> tuple[Ledger, list[str]]:
    """The ledger, and the names of the arms and graders whose spending is not on it."""
    ledger = Ledger()
    own_code = OwnCode()
    for record in records:
        ledger.apply(record)
        if handler := OwnCode.HANDLERS.get(type(record.event)):
            handler(own_code, record.event, EventContext(record, ledger))
    return ledger, own_code.names()


def spend_of(
    ledger: Ledger, by: Sequence[str] = DEFAULT_GROUPING, unmetered: Sequence[str] = ()
) -> Spend:
    for name in by:
        if name not in DIMENSIONS:
            choices = ", ".join(DIMENSIONS)
            raise ValueError(f"Spend cannot be grouped by {name!r}. Choose from: {choices}.")
    if by:
        groups = _groups(ledger, by, unmetered)
        whole = combine(groups)
    else:
        groups = []
        whole = total(ledger, ledger.entries.values())
    whole = replace(whole, unmetered=list(unmetered))
    return Spend(**asdict(whole), by=list(by), groups=groups)


def _groups(ledger: Ledger, by: Sequence[str], unmetered: Sequence[str]) -> list[Group]:
    parts: defaultdict[tuple[Any, ...], list[Totals]] = defaultdict(list)
    for portion in in_portions(ledger.entries.values()):
        for key, members in _grouped(ledger, portion, by).items():
            parts[key].append(_total(ledger, members, among_callers(unmetered, members)))

    groups: list[Group] = []
    for key in sorted(parts, key=none_last):
        totals = _combined(parts[key])
        totals = replace(totals, unmetered=[name for name in unmetered if name in totals.unmetered])
        dimensions = dict(zip(by, key, strict=True))
        groups.append(Group(**asdict(totals), **dimensions))
    return groups


def _grouped(
    ledger: Ledger, entries: list[Entry], by: Sequence[str]
) -> dict[tuple[Any, ...], list[Entry]]:
    columns = [DIMENSIONS[name](ledger, entries) for name in by]
    members: defaultdict[tuple[Any, ...], list[Entry]] = defaultdict(list)
    for key, entry in zip(zip(*columns, strict=True), entries, strict=True):
        members[key].append(entry)
    return members


def among_callers(names: Sequence[str], entries: Sequence[Entry]) -> list[str]:
    if not names:
        return []
    callers = {entry.purpose.grader or entry.purpose.arm for entry in entries}
    return [name for name in names if name in callers]


def none_last(key: tuple[Any, ...]) -> list[tuple[bool, Any]]:
    return [(value is None, value) for value in key]


def total(ledger: Ledger, entries: Iterable[Entry], unmetered: Sequence[str] = ()) -> Totals:
    parts = [_total(ledger, portion, unmetered) for portion in in_portions(entries)]
    return _combined(parts) if parts else _total(ledger, [], unmetered)


def _combined(parts: Sequence[Totals]) -> Totals:
    return parts[0] if len(parts) == 1 else combine(parts)


def _total(ledger: Ledger, entries: Collection[Entry], unmetered: Sequence[str]) -> Totals:
    settled = [entry.cost for entry in entries if entry.outcome == "settled"]
    unknown = [entry.hold for entry in entries if entry.outcome == "unknown"]
    held = [entry.hold for entry in entries if entry.outcome == "open"]
    credits = [entry.credits for entry in entries if entry.credits is not None]
    attempts = Attempts(
        total=len(entries),
        settled=len(settled),
        void=len(entries) - len(settled) - len(unknown) - len(held),
        unknown=len(unknown),
        open=len(held),
        unpriced=settled.count(None) + unknown.count(None) + held.count(None),
        retries=sum([entry.retry for entry in entries]),
        simulated=_count_simulated(ledger, entries),
        batched=sum([entry.batch is not None for entry in entries]),
    )
    return Totals(
        settled_usd=_priced_sum(settled),
        unknown_usd=_priced_sum(unknown),
        held_usd=_priced_sum(held),
        credits=_sum_credits(credits),
        attempts=attempts,
        tokens=_tokens(entries),
        simulated=attempts.simulated > 0,
        unmetered=list(unmetered),
    )


def _count_simulated(ledger: Ledger, entries: Collection[Entry]) -> int:
    simulated = {digest for digest, endpoint in ledger.endpoints.items() if endpoint.simulated}
    if not simulated:
        return 0
    return sum([entry.endpoint in simulated for entry in entries])


def _tokens(entries: Collection[Entry]) -> Tokens:
    tokens = Tokens()
    for entry in entries:
        usage = entry.usage
        if usage is not None:
            tokens.input += usage.input
            tokens.cache_read += usage.cache_read
            tokens.cache_write += usage.cache_write
            tokens.output += usage.output
            tokens.reasoning += usage.reasoning
    return tokens


def combine(parts: Sequence[Totals]) -> Totals:
    """What `total` would give for all the entries behind the parts."""
    # The $0 of a part with no such attempts must not pass for a price, and hide unpriced parts.
    settled = [part.settled_usd for part in parts if part.attempts.settled]
    unknown = [part.unknown_usd for part in parts if part.attempts.unknown]
    held = [part.held_usd for part in parts if part.attempts.open]
    attempts = _sum_fields(Attempts, [part.attempts for part in parts])
    tokens = _sum_fields(Tokens, [part.tokens for part in parts])
    unmetered = chain.from_iterable(part.unmetered for part in parts)
    return Totals(
        settled_usd=_sum_dollars(settled),
        unknown_usd=_sum_dollars(unknown),
        held_usd=_sum_dollars(held),
        credits=_sum_credits([part.credits for part in parts]),
        attempts=attempts,
        tokens=tokens,
        simulated=any(part.simulated for part in parts),
        unmetered=list(dict.fromkeys(unmetered)),
    )


Counts = TypeVar("Counts", Attempts, Tokens)


def _sum_fields(struct: type[Counts], parts: Iterable[Counts]) -> Counts:
    columns = zip(*map(astuple, parts), strict=True)
    return struct(*map(sum, columns))


def _sum_dollars(amounts: Iterable[Usd | None]) -> Usd | None:
    return _priced_sum([None if amount is None else to_pico(amount) for amount in amounts])


def _priced_sum(amounts: list[int | None]) -> Usd | None:
    """The sum of the picodollars that are known. None if there are amounts, and none is known."""
    if amounts and amounts.count(None) == len(amounts):
        return None
    return to_usd(sum(filter(None, amounts)))


def _sum_credits(amounts: Iterable[Decimal]) -> Usd:
    """Credits are added as exactly as dollars are, but are not padded to two decimal places."""
    padded = str(to_usd(sum(map(to_pico, amounts))))
    return Usd(padded.rstrip("0").rstrip("."))
