"""Several ledgers as one: copies of a journal count once, and simulated spend stays apart.

A record's hash vouches for every record before it. So two copies have an attempt in common exactly
when its start has the same hash in both, however each of them went on afterwards.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from ....journal.events import AttemptStarted, Record
from ...folds.entries import Entries
from ...folds.ledger import Entry, Ledger
from .spend import Group, Spend, combine, none_last

_LEAST_KNOWN_FIRST = ("open", "unknown", "void", "settled")


def noting_starts(records: Iterable[Record], starts: dict[int, str]) -> Iterator[Record]:
    """Passes the records on, and fills `starts` with the hash of each attempt's start."""
    for record in records:
        if isinstance(record.event, AttemptStarted):
            starts[record.position] = record.hash
        yield record


class Copies:
    """Leaves each attempt on one ledger only: the first that knows the most of how it ended."""

    def __init__(self) -> None:
        self._holders: dict[str, Ledger] = {}
        """By the hash of an attempt's start."""

    def add(self, ledger: Ledger, starts: Mapping[int, str]) -> tuple[Ledger, int]:
        """What is left of the ledger, and how many of its attempts an earlier copy had too.

        A later copy may take more from what is left.
        """
        left = replace(ledger, entries=Entries(), calls_tried=set[str]())
        shared = 0
        for attempt, entry in ledger.entries.items():
            holder = self._holders.get(starts[attempt])
            if holder is not None:
                shared += 1
                if _knowledge(entry) <= _knowledge(holder.entries[attempt]):
                    continue
                del holder.entries[attempt]
            left.entries.add(entry)
            self._holders[starts[attempt]] = left
        return left, shared


def _knowledge(entry: Entry) -> tuple[int, bool]:
    return _LEAST_KNOWN_FIRST.index(entry.outcome), entry.cost is not None


def part_by_kind(ledger: Ledger, *, simulated: bool) -> Ledger:
    """One journal can hold both kinds, when only some of its models are simulated."""
    entries = Entries.of(
        entry
        for entry in ledger.entries.values()
        if ledger.endpoints[entry.endpoint].simulated == simulated
    )
    return replace(ledger, entries=entries)


def joined(parts: Sequence[Spend], by: Sequence[str]) -> Spend:
    """What one ledger with all their entries would give. Each part is grouped by `by`."""
    members: defaultdict[tuple[Any, ...], list[Group]] = defaultdict(list)
    for part in parts:
        for group in part.groups:
            members[tuple(getattr(group, name) for name in by)].append(group)

    groups: list[Group] = []
    for key in sorted(members, key=none_last):
        dimensions = dict(zip(by, key, strict=True))
        groups.append(Group(**asdict(combine(members[key])), **dimensions))
    return Spend(**asdict(combine(parts)), by=list(by), groups=groups)
