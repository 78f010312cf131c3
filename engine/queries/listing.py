"""Every experiment under a folder, and what they have cost together."""

from pathlib import Path

from msgspec import Struct

from ...journal.store import Journal
from ...projections.folds.runs import RunState
from ...projections.folds.state import State
from ...projections.views.spending.period import Period
from ...projections.views.spending.spend import Totals, combine
from ...projections.views.spending.summed_spend import whole_total
from ..checkpoints.folding import read_totals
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

    def read_and_list(journal: Journal) -> State:
        # Asked before and after, so that a run that ends meanwhile is not taken for a crash.
        was_running = journal.running
        state = read_totals(journal)
        listed = Listed(
            name=state.revisions.name,
            journal=str(journal.folder),
            state=state.runs.state(was_running or journal.running),
            spend=whole_total(state),
        )
        experiments.append(listed)
        return state

    spend = spend_under(folder, (), Period(), read_and_list)
    return Listing(
        experiments=sorted(experiments, key=lambda listed: Path(listed.journal)),
        total=combine([spend]),
        simulated_total=combine([spend.simulated_total]),
        unreadable=spend.unreadable,
        copies=spend.copies,
    )
