"""What `spend.py` gives from the ledger's rows, given from its subtotals instead."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from ...folds.ledger import Entry, Ledger
from ...folds.state import State
from .dimensions import DIMENSIONS
from .spend import Attempts, Group, Spend, Totals, among_callers, none_last, total

_OF_ROWS = ("case", "attempt")


class Summed(Struct, frozen=True):
    """An entry whose amounts are those of several attempts together."""

    entry: Entry
    attempts: int


def needs_rows(by: Iterable[str]) -> bool:
    return any(name in _OF_ROWS for name in by)


def summed(state: State, wanted: Callable[[Entry], bool] = lambda _: True) -> list[Summed]:
    """`wanted` may go by anything that can be grouped by without rows."""
    subtotals = state.subtotals
    every = [Summed(each.as_one_entry(), each.attempts) for each in subtotals.by_kind.values()]
    every += [Summed(entry, 1) for entry in subtotals.open.values()]
    return [each for each in every if wanted(each.entry)]


def real_and_simulated(ledger: Ledger, sums: Sequence[Summed]) -> tuple[list[Summed], list[Summed]]:
    real = [each for each in sums if not ledger.endpoints[each.entry.endpoint].simulated]
    simulated = [each for each in sums if ledger.endpoints[each.entry.endpoint].simulated]
    return real, simulated


def summed_spend(
    ledger: Ledger, sums: Sequence[Summed], by: Sequence[str], unmetered: Sequence[str] = ()
) -> Spend:
    entries = [each.entry for each in sums]
    columns = [DIMENSIONS[name](ledger, entries) for name in by]
    members: defaultdict[tuple[Any, ...], list[Summed]] = defaultdict(list)
    for index, key in enumerate(zip(*columns, strict=True)):
        members[key].append(sums[index])

    groups: list[Group] = []
    for key in sorted(members, key=none_last):
        callers = among_callers(unmetered, [each.entry for each in members[key]])
        totals = summed_total(ledger, members[key], callers)
        groups.append(Group(**asdict(totals), **dict(zip(by, key, strict=True))))
    return Spend(**asdict(summed_total(ledger, sums, unmetered)), by=list(by), groups=groups)


def summed_total(ledger: Ledger, sums: Sequence[Summed], unmetered: Sequence[str] = ()) -> Totals:
    amounts = total(ledger, [each.entry for each in sums], unmetered)
    return replace(amounts, attempts=_attempts(ledger, sums))


def whole_total(state: State) -> Totals:
    return summed_total(state.ledger, summed(state), state.own_code.names())


def _attempts(ledger: Ledger, sums: Iterable[Summed]) -> Attempts:
    counts = Attempts()
    for each in sums:
        entry = each.entry
        counts.total += each.attempts
        setattr(counts, entry.outcome, getattr(counts, entry.outcome) + each.attempts)
        if entry.unpriced:
            counts.unpriced += each.attempts
        if entry.retry:
            counts.retries += each.attempts
        if ledger.endpoints[entry.endpoint].simulated:
            counts.simulated += each.attempts
        if entry.batch is not None:
            counts.batched += each.attempts
    return counts
