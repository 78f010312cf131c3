"""Holds the ledger against a provider's usage export.

A row that has an id is matched with one attempt. If the ledger knows what that attempt cost, the
two must agree. If it does not know, `--settle` books the row's figure as a `Reconciled` event.
Rows without an id can only be compared as totals, with the attempts that no other row matched.
"""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from ...journal.events import Reconciled
from ...journal.money import Usd, to_usd
from ...journal.store import Journal
from ...journal.usage import Usage
from ...projections.folds.ledger import Entry
from ...projections.folds.state import State, replay
from ...projections.folds.texts import Texts
from ..paying.appender import Appender
from .export_totals import ComparedTotal, compare_totals
from .usage_export import ExportRow, read_export


class ComparedCharge(Struct, frozen=True):
    """An attempt, a row of the export, or the two together."""

    attempt: str | None
    request_id: str | None
    line: int | None
    outcome: str | None
    ledger_usd: Usd | None
    provider_usd: Usd | None
    note: str = ""


class Reconciliation(Struct, kw_only=True):
    agrees: bool = True
    matched: int = 0
    differs: list[ComparedCharge] = []
    only_ledger: list[ComparedCharge] = []
    only_provider: list[ComparedCharge] = []
    unknown: list[ComparedCharge] = []
    """Attempts of unknown cost that the export has a row for."""
    settled: int = 0
    """How many of those were settled just now."""
    totals: list[ComparedTotal] = []
    """By model and day, for the rows that have no id."""


def reconcile(folder: Path, export: Path, settle: bool, columns: dict[str, str]) -> Reconciliation:
    rows = read_export(export, columns)
    if not settle:
        # Reading takes no lock, so this works during a run.
        with Journal(folder) as journal:
            state = replay(journal.records())
            texts = Texts(state, journal.record)
            return _Reconciler(state, texts, export.name).compare(rows)
    with Appender(folder) as appender:
        reconciler = _Reconciler(appender.state, appender.texts, export.name)
        result = reconciler.compare(rows)
        appender.commit(*reconciler.corrections)
        result.settled = len(reconciler.corrections)
        return result


class _Reconciler:
    """Compares one export with the ledger, and gathers the corrections that it would justify."""

    def __init__(self, state: State, texts: Texts, export_name: str) -> None:
        self.corrections: list[Reconciled] = []
        self._result = Reconciliation()
        self._ledger = state.ledger
        self._export_name = export_name
        self._job_ids = {job.attempt: job.job_id for job in state.saved_calls.jobs.values()}
        """By attempt, for the jobs that can still be polled."""
        self._request_ids: dict[int, str] = {}
        """By attempt, the id that the provider is likeliest to know it by."""
        self._entry_by_id: dict[str | None, Entry] = {}
        """Under every id that an export could give."""
        for entry in state.ledger.entries.values():
            self._index(entry, texts)

    def _index(self, entry: Entry, texts: Texts) -> None:
        provider_ids: list[str | None] = []
        if completion := texts.completion(entry.attempt):
            provider_ids += [completion.request_id, completion.reply_id]
        provider_ids.append(self._job_ids.get(entry.attempt))
        for provider_id in filter(None, provider_ids):
            self._request_ids.setdefault(entry.attempt, provider_id)
            self._entry_by_id[provider_id] = entry
        self._entry_by_id[self._ledger.attempt_id(entry.attempt)] = entry

    def compare(self, rows: Sequence[ExportRow]) -> Reconciliation:
        result = self._result
        unmatched = dict(self._ledger.entries)
        rows_without_id: list[ExportRow] = []
        for row in rows:
            entry = self._entry_by_id.get(row.attempt) or self._entry_by_id.get(row.id)
            if not row.has_id:
                rows_without_id.append(row)
            elif entry is None:
                result.only_provider.append(_row_alone(row))
            elif entry.attempt not in unmatched:
                result.only_provider.append(_row_alone(row, "billed twice"))
            else:
                del unmatched[entry.attempt]
                self._compare_match(entry, row)

        billable = [entry for entry in unmatched.values() if entry.outcome != "void"]
        if rows_without_id:
            result.totals = compare_totals(self._ledger, billable, rows_without_id)
        else:
            result.only_ledger = [self._entry_alone(entry) for entry in billable]
        result.agrees = _agrees(result)
        return result

    def _compare_match(self, entry: Entry, row: ExportRow) -> None:
        if entry.outcome in ("unknown", "open") or entry.unpriced:
            self._learn_cost(entry, row)
        elif differences := _differences(entry, row):
            self._result.differs.append(self._match(entry, row, "; ".join(differences)))
        else:
            self._result.matched += 1

    def _learn_cost(self, entry: Entry, row: ExportRow) -> None:
        # A settled job would be submitted again, so one is given up only when the user has named it
        # by its attempt id.
        if entry.attempt in self._job_ids and not row.attempt:
            self._result.unknown.append(self._match(entry, row, "an accepted job: run to fetch it"))
            return
        self._result.unknown.append(self._match(entry, row))

        usage = None
        if row.input is not None and row.output is not None:
            usage = Usage(input=row.input, output=row.output)
        cost = self._best_cost(entry, row, usage)
        if cost is None or cost < 0:  # A refund is not what the attempt cost.
            return
        correction = Reconciled(
            attempt=entry.attempt,
            cost=cost,
            source=f"{self._export_name}:{row.line}",
            # The reply's own usage, if it gave any, says more than the export's two counts.
            usage=None if entry.usage else usage,
        )
        self.corrections.append(correction)

    def _best_cost(self, entry: Entry, row: ExportRow, usage: Usage | None) -> int | None:
        """Tokens give the exact cost where the export's own figure is only a rounding of it."""
        price = self._ledger.endpoints[entry.endpoint].price
        if price is None or usage is None:
            return row.cost
        cost_of_tokens = price.cost(usage, entry.at, {})
        return row.cost if row.contradicts(cost_of_tokens) else cost_of_tokens

    def _entry_alone(self, entry: Entry) -> ComparedCharge:
        return ComparedCharge(
            attempt=self._ledger.attempt_id(entry.attempt),
            request_id=self._request_ids.get(entry.attempt),
            line=None,
            outcome=entry.outcome,
            ledger_usd=_ledger_usd(entry),
            provider_usd=None,
        )

    def _match(self, entry: Entry, row: ExportRow, note: str = "") -> ComparedCharge:
        return ComparedCharge(
            attempt=self._ledger.attempt_id(entry.attempt),
            request_id=row.id or row.attempt,
            line=row.line,
            outcome=entry.outcome,
            ledger_usd=_ledger_usd(entry),
            provider_usd=to_usd(row.cost),
            note=note,
        )


def _row_alone(row: ExportRow, note: str = "") -> ComparedCharge:
    return ComparedCharge(
        attempt=None,
        request_id=row.id or row.attempt,
        line=row.line,
        outcome=None,
        ledger_usd=None,
        provider_usd=to_usd(row.cost),
        note=note,
    )


def _ledger_usd(entry: Entry) -> Usd | None:
    return None if entry.unpriced else to_usd(entry.committed)


def _differences(entry: Entry, row: ExportRow) -> list[str]:
    differences: list[str] = []
    if row.contradicts(entry.committed):
        differences.append("cost")
    # Exports differ on whether input includes cached tokens, and output reasoning. Either will do.
    usage = entry.usage or Usage()
    if row.input not in (None, usage.input, usage.all_input):
        differences.append(f"input tokens: {usage.all_input:,} here, {row.input:,} there")
    if row.output not in (None, usage.output, usage.output - usage.reasoning):
        differences.append(f"output tokens: {usage.output:,} here, {row.output:,} there")
    return differences


def _agrees(result: Reconciliation) -> bool:
    if result.differs or result.only_provider:
        return False
    # An attempt of unknown cost may never have been billed, so the export is free to lack it.
    if any(charge.outcome == "settled" for charge in result.only_ledger):
        return False
    return all(total.agrees for total in result.totals)
