"""Holds the ledger against a provider's usage export.

A row that has an id is matched with one attempt. If the ledger knows what that attempt cost, the
two must agree. If it does not know, `--settle` books the row's figure as a `Reconciled` event.
Rows without an id can only be compared as totals, with the attempts that no other row matched.

The verdict is that the two agree, that they differ, or that it is unsure: nothing is known to
differ, but something could not be checked.
"""

from pathlib import Path

from ....journal.events import Reconciled
from ....journal.money import Usd, to_usd
from ....journal.prices import Price
from ....journal.store import Journal
from ....journal.usage import Usage
from ....projections.folds.ledger import Entry
from ....projections.folds.state import State, replay
from ....projections.folds.texts import Texts
from ....projections.formatting import Notice, counted
from ...errors import InputError
from ...paying.appender import Appender
from ...paying.sharing.settling import settle_all
from .export_models import ModelNames
from .export_scope import Scope, scope_of
from .export_totals import CUT_SHORT, WHOSE_MODEL, compare_totals
from .exports.rows import ExportRow
from .reconciliation import ComparedCharge, Reconciliation
from .settling import LostReplies, correction_for
from .usage_export import Export, read_export


def reconcile(folder: Path, export: Path, settle: bool, columns: dict[str, str]) -> Reconciliation:
    read = read_export(export, columns)
    if not settle:
        # Reading takes no lock, so this works during a run.
        with Journal(folder) as journal:
            state = replay(journal.records())
            return _compare(state, Texts(state, journal.record), export, read, columns).result
    with Appender(folder) as appender:
        reconciler = _compare(appender.state, appender.texts, export, read, columns)
        appender.commit(*reconciler.corrections)
        settle_all(appender.state, appender.written)
        reconciler.result.settled = len(reconciler.corrections)
        return reconciler.result


def _compare(
    state: State, texts: Texts, path: Path, export: Export, columns: dict[str, str]
) -> "_Reconciler":
    """Amounts that show no unit are dollars only if the ledger bears that out."""
    as_read = _Reconciler(state, texts, path.name, export)
    column = export.doubtful_amounts
    if column is None or not any(row.cost for row in export.rows):
        return as_read
    as_cents = _Reconciler(state, texts, path.name, read_export(path, columns | {"cents": column}))
    if as_read.confirmations > as_cents.confirmations:
        return as_read

    question = (
        f'{path}: nothing shows whether "{column}" is in dollars or in cents. '
        f"Add --column cost={column} for dollars, or --column cents={column}."
    )
    differs_either_way = as_read.differs and as_cents.differs
    if not differs_either_way or as_cents.confirmations or as_read.result.unknown:
        raise InputError(question)
    message = f"{question} It is shown as dollars, and differs either way."
    as_read.result.warnings.append(Notice("unknown_unit", message))
    return as_read


class _Reconciler:
    """Compares one export with the ledger, and gathers the corrections that it would justify."""

    def __init__(self, state: State, texts: Texts, export_name: str, export: Export) -> None:
        self.corrections: list[Reconciled] = []
        self.result = Reconciliation(
            provider=export.layout.provider,
            in_cents=export.in_cents,
            rows=len(export.rows) + len(export.idle),
            idle_rows=len(export.idle),
            warnings=list(export.warnings),
        )
        self.differs = False
        self.confirmations = 0
        """How many of the export's costs, other than zero, are what the ledger has settled."""
        self._unsure = export.cut_short
        self._export = export
        self._ledger = state.ledger
        self._pricing = state.pricing
        self._export_name = export_name
        self._job_ids = {job.attempt: job.job_id for job in state.saved_calls.jobs.values()}
        """By attempt, for the jobs that can still be polled."""
        self._request_ids: dict[int, str] = {}
        """By attempt, the id that the provider is likeliest to know it by."""
        self._entry_by_id: dict[str | None, Entry] = {}
        """Under every id that an export could give."""
        for entry in state.ledger.entries.values():
            self._index(entry, texts)
        exported_models = (row.model for row in export.rows)
        self._models = ModelNames(state.ledger, state.ledger.entries.values(), exported_models)
        self._compare()

    def _index(self, entry: Entry, texts: Texts) -> None:
        provider_ids: list[str | None] = []
        if completion := texts.completion(entry.attempt):
            provider_ids += [completion.request_id, completion.reply_id]
        provider_ids.append(self._job_ids.get(entry.attempt))
        for provider_id in filter(None, provider_ids):
            self._request_ids.setdefault(entry.attempt, provider_id)
            self._entry_by_id[provider_id] = entry
        self._entry_by_id[self._ledger.attempt_id(entry.attempt)] = entry

    def _compare(self) -> None:
        unmatched = dict(self._ledger.entries.items())
        matched: list[Entry] = []
        rows_without_id: list[ExportRow] = []
        strangers: list[ExportRow] = []
        for row in self._export.rows:
            entry = self._entry_by_id.get(row.attempt) or self._entry_by_id.get(row.id)
            if not row.has_id:
                rows_without_id.append(row)
            elif entry is None:
                strangers.append(row)
            elif entry.attempt not in unmatched:
                self.result.only_provider.append(_row_alone(row, "billed twice"))
                self.differs = True
            else:
                matched.append(unmatched.pop(entry.attempt))
                self._compare_match(entry, row)

        billable = [entry for entry in unmatched.values() if entry.outcome != "void"]
        scope = scope_of(self._export, self._ledger, billable, matched)
        self._list_strangers(strangers, scope)
        if rows_without_id or not self._export.rows:
            self._compare_totals(rows_without_id, scope)
        else:
            self._list_unmatched(scope)
        self._list_not_compared(scope, any_compared=bool(matched or scope.entries))
        compared_agrees = not self._unsure and not self.differs
        self.result.agrees = compared_agrees and not scope.not_compared
        self.result.agrees_in_part = compared_agrees and bool(scope.not_compared)
        self.result.unsure = not self.result.agrees and not self.differs

    def _compare_match(self, entry: Entry, row: ExportRow) -> None:
        if entry.outcome in ("unknown", "open") or entry.unpriced:
            self._learn_cost(entry, row)
        elif differences := _differences(entry, row):
            self.result.differs.append(self._match(entry, row, "; ".join(differences)))
            self.differs = True
        elif row.doubt or (entry.cost and not row.has_figures):
            self.result.unchecked.append(self._match(entry, row, row.doubt or "the row is blank"))
            self._unsure = True
        else:
            self.result.matched += 1
        if row.cost and entry.cost and not row.contradicts(entry.cost):
            self.confirmations += 1

    def _learn_cost(self, entry: Entry, row: ExportRow) -> None:
        # A settled job would be submitted again, so one is given up only when the user has named it
        # by its attempt id.
        if entry.attempt in self._job_ids and not row.attempt:
            self.result.unknown.append(self._match(entry, row, "an accepted job: run to fetch it"))
            return
        if entry.batch and entry.outcome == "open":
            self.result.unknown.append(self._match(entry, row, "in a batch: run to collect it"))
            return
        source = f"{self._export_name}:{row.line}"
        correction = correction_for(entry, self._price(entry, row), row, source)
        if isinstance(correction, str):
            self.result.unknown.append(self._match(entry, row, f"cannot settle: {correction}"))
            return
        self.result.unknown.append(self._match(entry, row))
        self.corrections.append(correction)

    def _price(self, entry: Entry, row: ExportRow) -> Price | None:
        """Of the model that the row's tokens are for, if that is known."""
        if row.model is not None and row.model not in self._models.exported_as(entry):
            return None
        endpoint = self._ledger.endpoints[entry.endpoint]
        if endpoint.price is None or not endpoint.price.goes_by_name:
            return endpoint.price
        served = row.model or entry.served_model
        return self._pricing.other_price(endpoint.price_list, served) or endpoint.price

    def _list_strangers(self, rows: list[ExportRow], scope: Scope) -> None:
        """A reply that was lost took its id with it, so its row looks like someone else's."""
        lost = LostReplies(filter(self._is_lost, scope.entries), self._models)
        for row in rows:
            notes = ["cancelled"] if row.cancelled else []
            if entry := lost.take_one_for(row):
                notes.append(f"may be {self._ledger.attempt_id(entry.attempt)}, of unknown cost")
                self._unsure = True
            elif row.cost == 0 and self._export.layout.provider:
                notes.append("not charged")
            else:
                self.differs = True
            self.result.only_provider.append(_row_alone(row, "; ".join(notes)))
        self.result.only_provider.sort(key=lambda charge: charge.line or 0)

    def _is_lost(self, entry: Entry) -> bool:
        return entry.outcome != "settled" and entry.attempt not in self._request_ids

    def _compare_totals(self, rows: list[ExportRow], scope: Scope) -> None:
        self.result.totals = compare_totals(
            self._ledger, scope.entries, rows, scope.presumed, self._export.cut_short
        )
        for total in self.result.totals:
            if total.unsure:
                self._unsure = True
            elif not total.agrees:
                self.differs = True
            elif total.provider_usd and total.settled_usd:
                self.confirmations += 1

    def _list_unmatched(self, scope: Scope) -> None:
        for entry in scope.entries:
            note = ""
            if entry.outcome != "settled":
                pass  # It may never have been billed, so the export is free to lack it.
            elif self._export.cut_short:
                note = CUT_SHORT
            elif entry.endpoint in scope.presumed:
                note = WHOSE_MODEL
                self._unsure = True
            else:
                self.differs = True
            self.result.only_ledger.append(self._entry_alone(entry, note))

    def _list_not_compared(self, scope: Scope, any_compared: bool) -> None:
        self.result.not_compared = scope.not_compared
        if not scope.not_compared:
            return
        attempts = counted(sum(part.attempts for part in scope.not_compared), "attempt")
        message = (
            f"This export from {self._export.layout.provider} does not cover {attempts}. "
            "To check those, reconcile an export of their provider and days."
        )
        self.result.warnings.append(Notice("not_compared", message))
        if not any_compared:
            self._unsure = True

    def _entry_alone(self, entry: Entry, note: str) -> ComparedCharge:
        return ComparedCharge(
            attempt=self._ledger.attempt_id(entry.attempt),
            request_id=self._request_ids.get(entry.attempt),
            line=None,
            outcome=entry.outcome,
            ledger_usd=_ledger_usd(entry),
            provider_usd=None,
            note=note,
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
