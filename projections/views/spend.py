"""What was spent, in total and by any grouping of the ledger's entries."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from ...journal.events import Record
from ...journal.money import Usd, to_pico, to_usd
from ...journal.prices import DAY_MS
from ..folds.ledger import Entry, Ledger
from ..formatting import timestamp

DEFAULT_GROUPING = ("role", "model")


@cache
def _day(days: int) -> str:
    return timestamp(days * DAY_MS)[:10]


DIMENSIONS: dict[str, Callable[[Entry, Ledger], Any]] = {
    "role": lambda entry, _: entry.purpose.role,
    "model": lambda entry, ledger: ledger.endpoints[entry.endpoint].model,
    "arm": lambda entry, _: entry.purpose.arm,
    "grader": lambda entry, _: entry.purpose.grader,
    "case": lambda entry, _: entry.purpose.case,
    "run": lambda entry, _: entry.run,
    "revision": lambda entry, _: entry.revision,
    "outcome": lambda entry, _: entry.outcome,
    "day": lambda entry, _: _day(entry.at // DAY_MS),
    "retry": lambda entry, _: entry.retry,
    "attempt": lambda entry, ledger: ledger.attempt_id(entry.attempt),
}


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


class Group(Totals, frozen=True, kw_only=True):
    role: str | UnsetType = UNSET
    model: str | UnsetType = UNSET
    arm: str | UnsetType | None = UNSET
    grader: str | UnsetType | None = UNSET
    case: str | UnsetType | None = UNSET
    run: int | UnsetType = UNSET
    revision: int | UnsetType = UNSET
    outcome: str | UnsetType = UNSET
    day: str | UnsetType = UNSET
    retry: bool | UnsetType = UNSET
    attempt: str | UnsetType = UNSET


class Spend(Totals, frozen=True, kw_only=True):
    by: list[str]
    groups: list[Group]


def spend(records: Iterable[Record], by: Sequence[str] = DEFAULT_GROUPING) -> Spend:
    ledger = Ledger()
    for record in records:
        ledger.apply(record)
    return spend_of(ledger, by)


def spend_of(ledger: Ledger, by: Sequence[str] = DEFAULT_GROUPING) -> Spend:
    if unknown := [name for name in by if name not in DIMENSIONS]:
        raise ValueError(
            f"Spend cannot be grouped by {unknown[0]!r}. Choose from: {', '.join(DIMENSIONS)}."
        )
    entries = ledger.entries.values()
    columns = [[DIMENSIONS[name](entry, ledger) for entry in entries] for name in by]
    grouped: defaultdict[tuple[Any, ...], list[Entry]] = defaultdict(list)
    for key, entry in zip(zip(*columns, strict=True), entries, strict=False):
        grouped[key].append(entry)
    groups = [
        Group(**asdict(total(ledger, grouped[key])), **dict(zip(by, key, strict=True)))
        for key in sorted(grouped, key=lambda key: [(part is None, part) for part in key])
    ]
    whole = combine(groups) if by else total(ledger, entries)
    return Spend(**asdict(whole), by=list(by), groups=groups)


def total(ledger: Ledger, entries: Collection[Entry]) -> Totals:
    settled = [entry.cost for entry in entries if entry.outcome == "settled"]
    unknown = [entry.hold for entry in entries if entry.outcome == "unknown"]
    held = [entry.hold for entry in entries if entry.outcome == "open"]
    usages = [entry.usage for entry in entries if entry.usage is not None]
    unreal = {name for name, endpoint in ledger.endpoints.items() if endpoint.simulated}
    simulated = sum([entry.endpoint in unreal for entry in entries]) if unreal else 0
    return Totals(
        settled_usd=_priced_sum(settled),
        unknown_usd=_priced_sum(unknown),
        held_usd=_priced_sum(held),
        credits=_exact_sum(entry.credits for entry in entries if entry.credits is not None),
        attempts=Attempts(
            total=len(entries),
            settled=len(settled),
            void=len(entries) - len(settled) - len(unknown) - len(held),
            unknown=len(unknown),
            open=len(held),
            unpriced=settled.count(None) + unknown.count(None) + held.count(None),
            retries=sum([entry.retry for entry in entries]),
            simulated=simulated,
        ),
        tokens=Tokens(
            input=sum([usage.input for usage in usages]),
            cache_read=sum([usage.cache_read for usage in usages]),
            cache_write=sum([usage.cache_write for usage in usages]),
            output=sum([usage.output for usage in usages]),
            reasoning=sum([usage.reasoning for usage in usages]),
        ),
        simulated=bool(simulated),
    )


def combine(parts: Sequence[Totals]) -> Totals:
    def counts(group: str, names: Sequence[str]) -> list[int]:
        return [sum(getattr(getattr(part, group), name) for part in parts) for name in names]

    def money(figure: str, outcome: str) -> Usd | None:
        amounts = [getattr(part, figure) for part in parts if getattr(part.attempts, outcome)]
        return _priced_sum([None if amount is None else to_pico(amount) for amount in amounts])

    return Totals(
        settled_usd=money("settled_usd", "settled"),
        unknown_usd=money("unknown_usd", "unknown"),
        held_usd=money("held_usd", "open"),
        credits=_exact_sum(part.credits for part in parts),
        attempts=Attempts(*counts("attempts", Attempts.__struct_fields__)),
        tokens=Tokens(*counts("tokens", Tokens.__struct_fields__)),
        simulated=any(part.simulated for part in parts),
    )


def _priced_sum(amounts: list[int | None]) -> Usd | None:
    if amounts and amounts.count(None) == len(amounts):
        return None
    return to_usd(sum(filter(None, amounts)))


def _exact_sum(amounts: Iterable[Decimal]) -> Usd:
    return Usd(str(to_usd(sum(map(to_pico, amounts)))).rstrip("0").rstrip("."))
