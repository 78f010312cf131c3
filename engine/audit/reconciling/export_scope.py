"""Which of the ledger's attempts an export can speak for.

A provider's export says nothing of other providers' models, or of times that it does not cover.
Attempts like those are listed, and are in no verdict. A file of no known provider shows no such
bounds, so it is taken to be the whole bill.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct

from ....journal.money import Usd, to_usd
from ....projections.folds.ledger import Entry, Ledger
from ...providers.presets import PRESETS
from .export_dates import day_of
from .export_models import ModelNames
from .export_periods import Spans, covered, whole_day
from .usage_export import Export

_NAMED_PROVIDERS = PRESETS.keys() - {"openai-compatible", "simulated"}
"""The rest, like commands and jobs, could be billed by anyone."""


class NotCompared(Struct, frozen=True):
    model: str
    reason: str
    first_day: str
    last_day: str
    attempts: int
    settled_usd: Usd
    at_most_usd: Usd


class Scope(Struct, frozen=True):
    entries: list[Entry]
    presumed: set[str] = set()
    """The endpoints that are among them only because nothing shows whose they are."""
    not_compared: list[NotCompared] = []


class _Reason(Struct, frozen=True, order=True):
    text: str
    model: str


def scope_of(
    export: Export, ledger: Ledger, entries: Sequence[Entry], matched: Collection[Entry]
) -> Scope:
    """`entries` are those that no row's id has matched."""
    if export.layout.provider is None:
        return Scope(list(entries))
    billing = _Billing(export, ledger, matched)
    times = _times_covered(export, matched)

    inside: list[Entry] = []
    outside: defaultdict[_Reason, list[Entry]] = defaultdict(list)
    for entry in entries:
        endpoint = ledger.endpoints[entry.endpoint]
        model = endpoint.name or endpoint.model
        if not billing.includes(entry):
            outside[_Reason(f"called through {endpoint.provider}", model)].append(entry)
        elif times and not (times.around(entry.at) or times.around(entry.billed_by)):
            outside[_Reason("outside the export's times", model)].append(entry)
        else:
            inside.append(entry)
    not_compared = [_summary(reason, outside[reason]) for reason in sorted(outside)]
    return Scope(inside, billing.presumed, not_compared)


def _times_covered(export: Export, matched: Collection[Entry]) -> Spans | None:
    times = covered(export.rows + export.idle, export.lists_idle_time)
    if times is None:
        return None
    # An export covers the day of an attempt that it has a row for, whatever its clock says.
    return Spans([*times.all, *(whole_day(entry.at) for entry in matched)])


class _Billing:
    """Whether the export's provider bills an attempt."""

    def __init__(self, export: Export, ledger: Ledger, matched: Collection[Entry]) -> None:
        entries = ledger.entries.values()
        providers = {entry.endpoint: ledger.endpoints[entry.endpoint].provider for entry in entries}
        by_preset = {key for key, name in providers.items() if name in export.layout.presets}
        self._own = by_preset | {entry.endpoint for entry in matched}

        # Any preset can be pointed at another host, so a model in the export that no endpoint of
        # the provider's accounts for is looked for among the others.
        names = ModelNames(ledger, entries, (row.model for row in export.rows))
        claimed: set[str] = set()
        for entry in entries:
            if entry.endpoint in self._own:
                claimed.update(names.exported_as(entry))
        for entry in entries:
            if not claimed.issuperset(names.exported_as(entry)):
                self._own.add(entry.endpoint)

        self.presumed: set[str] = set()
        if not by_preset:
            unnamed = {key for key, name in providers.items() if name not in _NAMED_PROVIDERS}
            self.presumed = unnamed - self._own

    def includes(self, entry: Entry) -> bool:
        return entry.endpoint in self._own or entry.endpoint in self.presumed


def _summary(reason: _Reason, entries: Sequence[Entry]) -> NotCompared:
    times = [entry.at for entry in entries]
    return NotCompared(
        model=reason.model,
        reason=reason.text,
        first_day=day_of(min(times)),
        last_day=day_of(max(times)),
        attempts=len(entries),
        settled_usd=to_usd(sum(entry.cost or 0 for entry in entries)),
        at_most_usd=to_usd(sum(entry.committed for entry in entries)),
    )
