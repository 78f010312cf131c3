"""Every experiment under a folder, and what they have cost together."""

from pathlib import Path

from msgspec import Struct

from ...journal.errors import JournalError
from ...projections.folds.runs import RunState
from ...projections.views.spend import Totals, combine, total
from .locations import journals_under
from .read import snapshot


class Listed(Struct, frozen=True):
    name: str
    journal: str
    state: RunState
    spend: Totals


class Listing(Struct, frozen=True):
    experiments: list[Listed]
    total: Totals
    """Of real spend only."""
    simulated_total: Totals
    unreadable: list[str]


def list_experiments(folder: Path) -> Listing:
    found: list[Listed] = []
    parts: dict[bool, list[Totals]] = {False: [], True: []}
    unreadable: list[str] = []
    for journal in journals_under(folder):
        try:
            with snapshot(journal) as seen:
                state, ledger = seen.state, seen.state.ledger
        except JournalError as error:
            unreadable.append(str(error))
            continue
        for simulated, totals in parts.items():
            own = [
                entry
                for entry in ledger.entries.values()
                if ledger.endpoints[entry.endpoint].simulated == simulated
            ]
            totals.append(total(ledger, own))
        spend = combine([totals[-1] for totals in parts.values()])
        found.append(
            Listed(state.revisions.name, str(journal), state.runs.state(seen.running), spend)
        )
    return Listing(found, combine(parts[False]), combine(parts[True]), unreadable)
