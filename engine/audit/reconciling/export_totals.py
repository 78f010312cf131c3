"""Compares the ledger with the rows of a usage export that have no id, as totals by model and day.

The ledger gives a range and not a figure: from what has settled, up to that plus the holds of the
attempts whose cost is not known. A total agrees when the provider's figure is in that range. One
that is outside it differs, unless something that cannot be known would explain that. Then it is
unsure.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct

from ....journal.money import Usd, sum_if_known, to_usd
from ....projections.folds.ledger import Entry, Ledger
from .export_figures import Finding, billed_tokens, compare, rounding_of, settled_cost
from .export_models import ModelNames
from .export_periods import Periods
from .exports.rows import ExportRow

CUT_SHORT = "the export is cut short"
WHOSE_MODEL = "not in the export, but it may be another provider's"


class ComparedTotal(Struct, frozen=True):
    model: str | None
    day: str | None
    """A UTC day, or the start and end of a bucket or of batches that run past midnight."""
    settled_usd: Usd
    at_most_usd: Usd
    """With unknown and open attempts at their holds."""
    provider_usd: Usd | None
    ledger_tokens: int
    provider_tokens: int | None
    agrees: bool
    unsure: bool = False
    """It cannot be said to agree or to differ."""
    note: str = ""
    ledger_requests: int | None = None
    """The settled attempts, if the export counts requests."""
    provider_requests: int | None = None


class _ModelDay(Struct, frozen=True):
    """None stands for what the export does not say."""

    model: str | None
    day: str | None

    def sort_key(self) -> tuple[str, str]:
        return self.model or "", self.day or ""


class _Sides(Struct):
    rows: list[ExportRow] = []
    entries: list[Entry] = []
    """Those that started in the period."""
    leaving: set[int] = set()
    """Of those, the attempts that ended in a later one, where the provider may have put them."""
    arriving: list[Entry] = []
    """Those that started in an earlier period, and ended in this one."""


def compare_totals(
    ledger: Ledger,
    entries: Sequence[Entry],
    rows: Sequence[ExportRow],
    presumed: Collection[str] = (),
    cut_short: bool = False,
) -> list[ComparedTotal]:
    """`presumed` are the endpoints that may not be this provider's."""
    groups = _grouped(ledger, entries, rows)
    _join_fees_with_models(groups)
    _join_days_of_batches(groups)
    if not any(row.model for row in rows):
        presumed = ()  # Nothing shows that the export is of other models than these.
    totals: list[ComparedTotal] = []
    for group in sorted(groups, key=_ModelDay.sort_key):
        sides = groups[group]
        if sides.rows or sides.entries:
            totals.append(_total(group, sides, _judge(sides, presumed, cut_short)))
    return totals


def _grouped(
    ledger: Ledger, entries: Sequence[Entry], rows: Sequence[ExportRow]
) -> dict[_ModelDay, _Sides]:
    periods = Periods(rows)
    models = ModelNames(ledger, entries, exported=(row.model for row in rows))
    groups: defaultdict[_ModelDay, _Sides] = defaultdict(_Sides)
    for row in rows:
        groups[_ModelDay(models.total_of(row.model), periods.of_row(row))].rows.append(row)
    for entry in entries:
        model = models.name_for(entry)
        started_in = _ModelDay(model, periods.at(entry.at))
        ended_in = _ModelDay(model, periods.at(entry.billed_by))
        groups[started_in].entries.append(entry)
        if ended_in != started_in:
            groups[started_in].leaving.add(entry.attempt)
            groups[ended_in].arriving.append(entry)
    return groups


def _join_fees_with_models(groups: dict[_ModelDay, _Sides]) -> None:
    """The ledger has a search's fee in its call's cost, where a provider gives it a row apart."""
    parts_by_day: defaultdict[str | None, list[_ModelDay]] = defaultdict(list)
    for group, sides in groups.items():
        if _is_fees(sides) or _may_hold_fees(sides):
            parts_by_day[group.day].append(group)

    for day, parts in parts_by_day.items():
        fees = [part for part in parts if _is_fees(groups[part])]
        models = [part for part in parts if part not in fees]
        if not fees or not models:
            continue
        joined = _Sides()
        for part in parts:
            joined.rows += groups[part].rows
            joined.entries += groups[part].entries
        if compare(joined.rows, joined.entries, joined.entries).agrees:
            for part in parts:
                del groups[part]
            name = " + ".join(part.model or "all" for part in models + fees)
            groups[_ModelDay(name, day)] = joined


def _join_days_of_batches(groups: dict[_ModelDay, _Sides]) -> None:
    """Any part of a batch that ran overnight may be billed on either day, so their sum counts."""
    for run_of_days in _linked_by_batches(groups):
        parts = [groups[day] for day in run_of_days]
        if all(compare(part.rows, part.entries, part.entries).agrees for part in parts):
            continue
        joined = _Sides()
        for part in parts:
            joined.rows += part.rows
            joined.entries += part.entries
        if compare(joined.rows, joined.entries, joined.entries).agrees:
            for day in run_of_days:
                del groups[day]
            first, last = run_of_days[0], run_of_days[-1]
            groups[_ModelDay(first.model, f"{first.day} to {last.day}")] = joined


def _linked_by_batches(groups: dict[_ModelDay, _Sides]) -> list[list[_ModelDay]]:
    """Each model's periods, in runs of two or more that batches carried on through."""
    runs: list[list[_ModelDay]] = []
    for group in sorted(groups, key=_ModelDay.sort_key):
        arrived = any(entry.batch for entry in groups[group].arriving)
        if arrived and runs and runs[-1][-1].model == group.model:
            runs[-1].append(group)
        else:
            runs.append([group])
    return [run for run in runs if len(run) > 1]


def _is_fees(sides: _Sides) -> bool:
    """A call reports its searches, so the ledger can know of those fees and of no others."""
    if sides.entries:
        return False
    return any(row.is_fee and row.cost and "search" in (row.model or "") for row in sides.rows)


def _may_hold_fees(sides: _Sides) -> bool:
    if not sides.rows:
        return False
    for entry in sides.entries:
        if entry.usage and (entry.usage.searches or entry.usage.file_searches):
            return True
    billed = sum_if_known([row.cost for row in sides.rows])
    return billed is not None and billed + rounding_of(sides.rows) < settled_cost(sides.entries)


def _judge(sides: _Sides, presumed: Collection[str], cut_short: bool) -> Finding:
    rows = sides.rows
    entries = sides.entries
    finding = compare(rows, entries, entries)
    if finding.agrees is not False:
        return finding

    staying = [entry for entry in entries if entry.attempt not in sides.leaving]
    if compare(rows, staying, entries + sides.arriving).agrees:
        return Finding(None, "a call ran from one day into the next, and may be billed in either")
    if cut_short and compare(rows, [], entries).agrees:
        return Finding(None, CUT_SHORT)
    if not rows and all(entry.endpoint in presumed for entry in entries):
        return Finding(None, WHOSE_MODEL)
    if not rows:
        return Finding(False, "not in the export")
    if not entries:
        return Finding(False, "not in the ledger")
    return finding


def _total(group: _ModelDay, sides: _Sides, finding: Finding) -> ComparedTotal:
    rows = sides.rows
    entries = sides.entries
    notes = [finding.note] if finding.note else []
    requests = sum_if_known([row.requests for row in rows]) if rows else None
    settled_attempts = None
    if requests is not None:
        settled_attempts = sum(entry.outcome == "settled" for entry in entries)
        # Providers do not say which failures they count, so this is shown and decides nothing.
        if entries and not settled_attempts <= requests <= len(entries):
            notes.append(f"requests: {settled_attempts:,} here, {requests:,} there")
    tokens = sum(entry.usage.total for entry in entries if entry.usage)
    return ComparedTotal(
        model=group.model,
        day=group.day,
        settled_usd=to_usd(settled_cost(entries)),
        at_most_usd=to_usd(sum(entry.committed for entry in entries)),
        provider_usd=to_usd(sum_if_known([row.cost for row in rows])),
        ledger_tokens=tokens,
        provider_tokens=billed_tokens(rows),
        agrees=finding.agrees is True,
        unsure=finding.agrees is None,
        note="; ".join(notes),
        ledger_requests=settled_attempts,
        provider_requests=requests,
    )
