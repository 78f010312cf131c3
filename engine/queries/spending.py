"""The ledger of one journal, or of every journal under a folder."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from ...journal import store
from ...journal.store import Journal
from ...projections.views import shared_budget
from ...projections.views.spending.dimensions import DIMENSIONS
from ...projections.views.spending.period import Period
from ...projections.views.spending.spend import DEFAULT_GROUPING, Spend, spend_of
from ...projections.views.spending.summed_spend import needs_rows, summed, summed_spend
from ..checkpoints.folding import read_state, read_totals
from ..errors import InputError, suggest
from .budgets import BudgetPlace, read_budget
from .folder_spend import FolderSpend, spend_under
from .locations import StrPath, find_journal
from .periods import period_of

_GROUPING_OF_A_FOLDER = ("experiment",)


def read_spend(
    target: StrPath,
    *,
    by: str | Sequence[str] | None = None,
    at: int | None = None,
    journal: StrPath | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
) -> Spend:
    """The ledger of an experiment file or a journal folder, as of event `at`.

    Any other folder gives a `FolderSpend`, of all the journals under it. Its `unreadable` names
    those that are in no figure. `since` and `until` are days or months, in UTC, and are included.
    """
    period = period_of(since, until)
    if journal is None and _is_plain_folder(Path(target)):
        if at is not None:
            raise InputError(
                "--at counts the events of one journal. For a folder of them, use --until DATE."
            )
        return _of_folder(Path(target), _dimensions(by, _GROUPING_OF_A_FOLDER), period)

    dimensions = _dimensions(by, DEFAULT_GROUPING)
    with Journal(find_journal(target, journal)) as opened:
        if needs_rows(dimensions):
            state = read_state(opened, at)
            found = spend_of(period.part_of(state.ledger), dimensions, period.unmetered_in(state))
        else:
            state = read_totals(opened, at)
            sums = summed(state, lambda entry: period.includes(entry.at))
            found = summed_spend(state.ledger, sums, dimensions, period.unmetered_in(state))
    return period.noted_in(found)


def read_budget_spend(
    place: BudgetPlace, by: Sequence[str], since: str | None, until: str | None
) -> shared_budget.BudgetSpend:
    for name in by:
        if name not in shared_budget.DIMENSIONS:
            raise InputError(
                f'--by: a budget\'s spend cannot be grouped by "{name}", only by '
                f"{', '.join(shared_budget.DIMENSIONS)}. `evalledger spend DIR` has the rest."
            )
    dimensions = list(dict.fromkeys(by or _GROUPING_OF_A_FOLDER))
    period = period_of(since, until)
    budget, seen = read_budget(place)
    return shared_budget.budget_spend(budget, seen, dimensions, period)


def _is_plain_folder(path: Path) -> bool:
    # One that may not be entered is searched too, which names it as unreadable.
    return path.is_dir() and not (os.access(path, os.X_OK) and store.exists(path))


def _of_folder(folder: Path, by: Sequence[str], period: Period) -> FolderSpend:
    found = spend_under(folder, by, period)
    if not found.journals and not found.unreadable:
        raise InputError(
            f"{folder}: this folder is not a journal, and has no journal of spending under it. "
            "Give an experiment file, or a folder in which one has been run."
        )
    return found


def _dimensions(by: str | Sequence[str] | None, default: Sequence[str]) -> list[str]:
    if by is None:
        return list(default)
    names = [by] if isinstance(by, str) else by
    for name in names:
        if name not in DIMENSIONS:
            raise InputError(
                f'--by: spend cannot be grouped by "{name}". {suggest(name, DIMENSIONS)}'
            )
    return list(dict.fromkeys(names))
