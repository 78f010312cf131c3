"""Holds the ledger against a provider's usage export."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from ...journal.events import Reconciled
from ...journal.money import Usd, sum_if_known, to_usd
from ...journal.store import Journal
from ...journal.usage import Usage
from ...projections.folds.ledger import Entry
from ...projections.folds.state import State, replay
from ...projections.folds.texts import Texts
from ...projections.formatting import timestamp
from ..paying.appender import Appender
from .usage_export import Billed, read_export


class ComparedCharge(Struct, frozen=True):
    """An attempt, a row of the export, or the two together."""

    attempt: str | None
    request_id: str | None
    line: int | None
    outcome: str | None
    ledger_usd: Usd | None
    provider_usd: Usd | None
    note: str = ""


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
        with Journal(folder) as journal:
            state = replay(journal.records())
            return _Books(state, Texts(state, journal.record), export.name).compare(rows)
    with Appender(folder) as appender:
        books = _Books(appender.state, appender.texts, export.name)
        result = books.compare(rows)
        appender.commit(*books.corrections)
        result.settled = len(books.corrections)
        return result


class _Books:
    def __init__(self, state: State, texts: Texts, source: str) -> None:
        self._ledger, self._source = state.ledger, source
        self.corrections: list[Reconciled] = []
        self._jobs = {job.attempt: job.job_id for job in state.saved_calls.jobs.values()}
        self._request_ids: dict[int, str | None] = {}
        self._by_id: dict[str | None, Entry] = {}
        for entry in state.ledger.entries.values():
            ended = texts.completion(entry.attempt)
            ids = [ended.request_id, ended.reply_id] if ended else []
            ids.append(self._jobs.get(entry.attempt))
            self._request_ids[entry.attempt] = next(filter(None, ids), None)
            self._by_id |= dict.fromkeys(
                filter(None, [*ids, state.ledger.attempt_id(entry.attempt)]), entry
            )

    def compare(self, rows: Sequence[Billed]) -> Reconciliation:
        result, left = Reconciliation(), dict(self._ledger.entries)
        for row in rows:
            entry = self._by_id.get(row.attempt) or self._by_id.get(row.id)
            if entry and left.pop(entry.attempt, None):
                self._compare_one(entry, row, result)
            elif row.id or row.attempt:
                result.only_provider.append(self._line(None, row, "billed twice" if entry else ""))
        billable = [entry for entry in left.values() if entry.outcome != "void"]
        if anonymous := [row for row in rows if not (row.id or row.attempt)]:
            result.totals = self._totals(billable, anonymous)
        else:
            result.only_ledger = [self._line(entry, None) for entry in billable]
        missing = any(line.outcome == "settled" for line in result.only_ledger)
        result.agrees = not (result.differs or result.only_provider or missing) and all(
            t.agrees for t in result.totals
        )
        return result

    def _compare_one(self, entry: Entry, row: Billed, result: Reconciliation) -> None:
        if entry.outcome in ("unknown", "open") or entry.unpriced:
            usage = (
                None
                if row.input is None or row.output is None
                else Usage(row.input, output=row.output)
            )
            price = self._ledger.endpoints[entry.endpoint].price
            cost = price.cost(usage, entry.at, {}) if price and usage else None
            # Tokens give the exact cost where the export's own figure is only a rounding of it.
            if row.cost is not None and (cost is None or 2 * abs(row.cost - cost) > row.cost_step):
                cost = row.cost
            # A settled job would be submitted again, so one is given up only when it is named by its attempt id.
            pollable = entry.attempt in self._jobs and not row.attempt
            result.unknown.append(
                self._line(entry, row, "an accepted job: run to fetch it" if pollable else "")
            )
            if cost is not None and cost >= 0 and not pollable:
                source = f"{self._source}:{row.line}"
                self.corrections.append(
                    Reconciled(entry.attempt, cost, source, None if entry.usage else usage)
                )
            return
        usage, notes = entry.usage or Usage(), list[str]()
        if row.cost is not None and 2 * abs(row.cost - entry.committed) > row.cost_step:
            notes.append("cost")
        # Exports differ on whether input includes cached tokens, and output reasoning.
        if row.input not in (None, usage.input, usage.all_input):
            notes.append(f"input tokens: {usage.all_input:,} here, {row.input:,} there")
        if row.output not in (None, usage.output, usage.output - usage.reasoning):
            notes.append(f"output tokens: {usage.output:,} here, {row.output:,} there")
        if notes:
            result.differs.append(self._line(entry, row, "; ".join(notes)))
        else:
            result.matched += 1

    def _line(self, entry: Entry | None, row: Billed | None, note: str = "") -> ComparedCharge:
        return ComparedCharge(
            attempt=entry and self._ledger.attempt_id(entry.attempt),
            request_id=(row and (row.id or row.attempt))
            or (entry and self._request_ids[entry.attempt]),
            line=row and row.line,
            outcome=entry and entry.outcome,
            ledger_usd=to_usd(entry.committed) if entry and not entry.unpriced else None,
            provider_usd=row and to_usd(row.cost),
            note=note,
        )

    def _totals(self, entries: Sequence[Entry], rows: Sequence[Billed]) -> list[ComparedTotal]:
        models, by_day = {row.model for row in rows}, all(row.day for row in rows)
        groups: dict[tuple[str | None, str | None], tuple[list[Entry], list[Billed]]] = defaultdict(
            lambda: ([], [])
        )
        served = {entry.endpoint: entry.served_model for entry in entries if entry.served_model}
        for entry in entries:
            endpoint = self._ledger.endpoints[entry.endpoint]
            names = [entry.served_model, endpoint.name, served.get(entry.endpoint), endpoint.model]
            known = [name for name in names if name and name in models]
            model = (
                known[0] if known else None if None in models else endpoint.name or endpoint.model
            )
            groups[model, timestamp(entry.at)[:10] if by_day else None][0].append(entry)
        for row in rows:
            groups[row.model, row.day if by_day else None][1].append(row)
        return [
            _total(*key, *groups[key])
            for key in sorted(groups, key=lambda key: (key[0] or "", key[1] or ""))
        ]


def _total(
    model: str | None, day: str | None, entries: Sequence[Entry], rows: Sequence[Billed]
) -> ComparedTotal:
    settled, at_most = (
        sum(entry.cost or 0 for entry in entries),
        sum(entry.committed for entry in entries),
    )
    tokens = sum(entry.usage.total for entry in entries if entry.usage)
    billed = sum_if_known([row.cost for row in rows])
    billed_tokens = sum_if_known([n for row in rows for n in (row.input, row.output)])
    if billed is not None:
        slack = sum(row.cost_step for row in rows) // 2
        agrees = settled - slack <= billed <= at_most + slack
    else:
        unknown_tokens = sum(entry.hold_tokens for entry in entries if entry.usage is None)
        agrees = billed_tokens is not None and tokens <= billed_tokens <= tokens + unknown_tokens
    return ComparedTotal(
        model, day, to_usd(settled), to_usd(at_most), to_usd(billed), tokens, billed_tokens, agrees
    )
