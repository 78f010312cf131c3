"""Compares the ledger with the rows of a usage export that have no id, as totals by model and day.

The ledger gives a range and not a figure: from what has settled, up to that plus the holds of the
attempts whose cost is not known. A total agrees when the provider's figure is in that range.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct

from ...journal.money import Usd, sum_if_known, to_usd
from ...projections.folds.ledger import Entry, Ledger
from ...projections.formatting import timestamp
from .usage_export import ExportRow


class ComparedTotal(Struct, frozen=True):
    model: str | None
    day: str | None
    settled_usd: Usd
    at_most_usd: Usd
    """With unknown and open attempts at their holds."""
    provider_usd: Usd | None
    ledger_tokens: int
    provider_tokens: int | None
    agrees: bool


class _ModelDay(Struct, frozen=True):
    """None stands for what the export does not say."""

    model: str | None
    day: str | None

    def sort_key(self) -> tuple[str, str]:
        return self.model or "", self.day or ""


def compare_totals(
    ledger: Ledger, entries: Sequence[Entry], rows: Sequence[ExportRow]
) -> list[ComparedTotal]:
    by_day = all(row.day for row in rows)

    rows_in: defaultdict[_ModelDay, list[ExportRow]] = defaultdict(list)
    for row in rows:
        day = row.day if by_day else None
        rows_in[_ModelDay(row.model, day)].append(row)

    models = _ModelNames(ledger, entries, exported={row.model for row in rows})
    entries_in: defaultdict[_ModelDay, list[Entry]] = defaultdict(list)
    for entry in entries:
        day = _day_of(entry) if by_day else None
        entries_in[_ModelDay(models.name_for(entry), day)].append(entry)

    groups = sorted({**entries_in, **rows_in}, key=_ModelDay.sort_key)
    return [_compare(group, entries_in[group], rows_in[group]) for group in groups]


def _day_of(entry: Entry) -> str:
    return timestamp(entry.at)[: len("YYYY-MM-DD")]


class _ModelNames:
    """Finds what the export calls a model, which may be the name asked for or the name served."""

    def __init__(
        self, ledger: Ledger, entries: Sequence[Entry], exported: Collection[str | None]
    ) -> None:
        self._endpoints = ledger.endpoints
        self._exported = exported
        self._last_served = {
            entry.endpoint: entry.served_model for entry in entries if entry.served_model
        }

    def name_for(self, entry: Entry) -> str | None:
        endpoint = self._endpoints[entry.endpoint]
        # A lost reply names no served model, so it borrows the name that other replies gave.
        last_served = self._last_served.get(entry.endpoint)
        for name in (entry.served_model, endpoint.name, last_served, endpoint.model):
            if name and name in self._exported:
                return name
        if None in self._exported:
            return None  # The rows that name no model stand for all the rest.
        return endpoint.name or endpoint.model


def _compare(
    group: _ModelDay, entries: Sequence[Entry], rows: Sequence[ExportRow]
) -> ComparedTotal:
    settled = sum(entry.cost or 0 for entry in entries)
    at_most = sum(entry.committed for entry in entries)
    tokens = sum(entry.usage.total for entry in entries if entry.usage)
    billed = sum_if_known([row.cost for row in rows])
    billed_tokens = sum_if_known([sum_if_known([row.input, row.output]) for row in rows])

    if billed is not None:
        # Each row may have been rounded by half of its last digit.
        rounding = sum(row.cost_step for row in rows) // 2
        agrees = settled - rounding <= billed <= at_most + rounding
    elif billed_tokens is not None:
        held_tokens = sum(entry.hold_tokens for entry in entries if entry.usage is None)
        agrees = tokens <= billed_tokens <= tokens + held_tokens
    else:
        agrees = False

    return ComparedTotal(
        model=group.model,
        day=group.day,
        settled_usd=to_usd(settled),
        at_most_usd=to_usd(at_most),
        provider_usd=to_usd(billed),
        ledger_tokens=tokens,
        provider_tokens=billed_tokens,
        agrees=agrees,
    )
