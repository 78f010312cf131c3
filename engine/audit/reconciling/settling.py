"""What the rows of an export show of the attempts whose cost is not known."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from ....journal.events import Reconciled
from ....journal.prices import Price
from ....journal.usage import Usage
from ....projections.folds.ledger import Entry
from .export_dates import day_of
from .export_models import ModelNames
from .exports.rows import ExportRow


def correction_for(
    entry: Entry, price: Price | None, row: ExportRow, source: str
) -> Reconciled | str:
    """The event that settles the attempt, or the reason why the row cannot."""
    if row.doubt:
        return row.doubt
    if row.cost is None and row.unplaced:
        return "its cached tokens may be inside its input or beside it"
    usage = _usage(row)
    cost = _best_cost(entry, price, row, usage)
    if cost is None:
        return "the row gives no cost, nor tokens that can be priced"
    if cost < 0:
        return "a refund is not what the attempt cost"
    return Reconciled(
        attempt=entry.attempt,
        cost=cost,
        source=source,
        # The reply's own usage, if it gave any, says more than the export's counts.
        usage=None if entry.usage else usage,
    )


def _usage(row: ExportRow) -> Usage | None:
    if row.input is None or row.output is None or row.unplaced:
        return None
    cached = row.cached or Usage()
    if cached.all_input > row.input:
        return None  # The counts do not mean what their names do.
    return replace(cached, input=row.input - cached.all_input, output=row.output)


def _best_cost(
    entry: Entry, price: Price | None, row: ExportRow, usage: Usage | None
) -> int | None:
    """Tokens give the exact cost where the export's own figure is only a rounding of it."""
    if price is None or usage is None:
        return row.cost
    cost_of_tokens = price.cost(usage, entry.at, {})
    return row.cost if row.contradicts(cost_of_tokens) else cost_of_tokens


class LostReplies:
    """Attempts that have no id to be matched by. Which row is which is never certain."""

    def __init__(self, entries: Iterable[Entry], models: ModelNames) -> None:
        self._models = models
        self._by_day: defaultdict[str | None, dict[int, Entry]] = defaultdict(dict)
        """By attempt. Those under None are all of them."""
        # The smallest holds come first, to leave the large ones for rows that need them.
        for entry in sorted(entries, key=lambda entry: (entry.hold is None, entry.committed)):
            for day in (None, day_of(entry.at), day_of(entry.billed_by)):
                self._by_day[day][entry.attempt] = entry

    def take_one_for(self, row: ExportRow) -> Entry | None:
        """An attempt that could account for the row, which then accounts for no other."""
        if row.attempt is not None:
            return None  # It names some other attempt.
        for entry in self._by_day[row.day].values():
            same_model = row.model is None or row.model in self._models.exported_as(entry)
            within_hold = entry.hold is None or (row.cost or 0) <= entry.hold
            if same_model and within_hold:
                for entries in self._by_day.values():
                    entries.pop(entry.attempt, None)
                return entry
        return None
