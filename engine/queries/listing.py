"""Every experiment under a folder, and what they have cost together."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from ...journal.events import Record
from ...journal.store import Journal
from ...projections.folds.ledger import Ledger
from ...projections.folds.runs import RunState
from ...projections.folds.state import replay
from ...projections.views.period import Period
from ...projections.views.spend import Totals, combine, total
from .folder_spend import Copy, spend_under


class Listed(Struct, frozen=True):
    name: str
    journal: str
    state: RunState
    spend: Totals


class Listing(Struct, frozen=True):
    experiments: list[Listed]
    total: Totals
    """Of real spend only. What copies of a journal share is in it once."""
    simulated_total: Totals
    unreadable: list[str]
    """For each journal that could not be read, why not."""
    copies: list[Copy] = []


def list_experiments(folder: Path) -> Listing:
    experiments: list[Listed] = []

    def fold_and_list(journal: Journal, records: Iterable[Record]) -> tuple[Ledger, list[str]]:
        # Asked before and after, so that a run that ends meanwhile is not taken for a crash.
        was_running = journal.running
        state = replay(records)
        unmetered = state.own_code.names()
        listed = Listed(
            name=state.revisions.name,
            journal=str(journal.folder),
            state=state.runs.state(was_running or journal.running),
            spend=total(state.ledger, state.ledger.entries.values(), unmetered),
        )
        experiments.append(listed)
        return state.ledger, unmetered

    spend = spend_under(folder, (), Period(), fold_and_list)
    return Listing(
        experiments=sorted(experiments, key=lambda listed: Path(listed.journal)),
        total=combine([spend]),
        simulated_total=combine([spend.simulated_total]),
        unreadable=spend.unreadable,
        copies=spend.copies,
    )
