"""`settle`: frees what crashed runs hold of a budget. It changes only the budget's journal."""

from pathlib import Path

from msgspec import Struct

from ...journal import leases, store
from ...journal.errors import JournalError
from ...journal.events import MemberLeft
from ...journal.store import Journal
from ...projections.folds.shared_budget import Member, SharedBudget
from ...projections.folds.state import replay
from ...projections.views.shared_budget import BudgetStatus
from ..errors import InputError
from ..paying.sharing.budget_journal import BudgetJournal
from ..paying.sharing.settling import Settled, counted, result_for, settle
from ..queries.budgets import BudgetPlace, budget_named, read_budget, status_of_budget
from ..queries.experiment_files import shown
from ..queries.folders import journal_for
from ..queries.locations import find_journal

_IF_IT_IS_GONE = "Name its journal if it was moved, or give --write-off if it is gone."


class Settlement(Struct, frozen=True):
    runs: list[Settled]
    status: BudgetStatus

    @property
    def is_complete(self) -> bool:
        return not any(run.outcome == "unsettled" for run in self.runs)


class _SettledFolder(Struct, frozen=True):
    results: list[Settled]
    known: set[str]
    """The members that the journal there has."""


def settle_budget(file: Path, target: Path | None, write_off: bool) -> Settlement:
    """With no `target`, every run that holds something is looked for where it was."""
    place = budget_named(file) or BudgetPlace.of(file)
    budget, _ = read_budget(place)
    if write_off and target is None:
        raise InputError("--write-off: name the experiment or the journal that is gone.")
    book = BudgetJournal(place)
    if target is None:
        runs = _settle_where_they_were(book, budget)
    elif write_off:
        runs = _write_off(book, budget, target)
    else:
        runs = _settle_named(book, budget, find_journal(target))
    return Settlement(runs, status_of_budget(place))


def _settle_named(book: BudgetJournal, budget: SharedBudget, folder: Path) -> list[Settled]:
    with Journal(folder) as journal:
        state = replay(journal.records())
        members = {each.joined.member for each in state.allowances.by_run.values()}
        if not members & budget.members.keys():
            raise InputError(f"{folder}: no run of this journal was under {book.place.name}.")
        return settle(book, state, journal)


def _settle_where_they_were(book: BudgetJournal, budget: SharedBudget) -> list[Settled]:
    by_folder: dict[Path, list[str]] = {}
    for name, member in budget.members.items():
        has_news = any(use.held or use.unknown for use in member.days.values())
        if member.left is None or has_news:
            by_folder.setdefault(book.place.journal_of(member.joined), []).append(name)
    results: list[Settled] = []
    for folder, names in by_folder.items():
        results += _settle_folder(book, folder, names).results
    return results


def _settle_folder(book: BudgetJournal, folder: Path, names: list[str]) -> _SettledFolder:
    """`names` are the members that ran there. Each that is lost with a hold gets a result."""
    results: list[Settled] = []
    problem = f"there is no journal at {shown(folder)}."
    known: set[str] = set()
    if store.exists(folder):
        try:
            with Journal(folder) as journal:
                state = replay(journal.records())
                results = settle(book, state, journal)
            known = {each.joined.member for each in state.allowances.by_run.values()}
            problem = f"the journal at {shown(folder)} does not have this run."
        except JournalError as error:
            problem = str(error)
    with book.patient_turn() as budget:
        for name in names:
            member = budget.members[name]
            if name in known or not (_has_crashed(book.place, member) or _awaits(member)):
                continue
            if counted(member):
                reason = f"{problem} {_IF_IT_IS_GONE}"
                results.append(result_for(book.place, member, "unsettled", counted(member), reason))
            else:
                book.append(MemberLeft(name, "written_off"))  # It never had an allowance.
    return _SettledFolder(results, known)


def _write_off(book: BudgetJournal, budget: SharedBudget, target: Path) -> list[Settled]:
    """What can be settled is, so that no more is written off than must be."""
    folders = (target.resolve(), journal_for(target).resolve())
    names: list[str] = []
    for name, member in budget.members.items():
        if book.place.journal_of(member.joined) in folders:
            names.append(name)
    if not names:
        raise InputError(
            f"{target}: no run of it was under {book.place.name}. "
            "`evalledger status` gives the journals of crashed runs."
        )
    folder = book.place.journal_of(budget.members[names[0]].joined)
    settled = _settle_folder(book, folder, names)
    results = [each for each in settled.results if each.outcome != "unsettled"]
    with book.patient_turn() as latest:
        for name in names:
            member = latest.members[name]
            is_awaited_in_vain = _awaits(member) and name not in settled.known
            if _has_crashed(book.place, member) or is_awaited_in_vain:
                book.append(MemberLeft(name, "written_off"))
                results.append(result_for(book.place, member, "written_off", counted(member)))
    return results


def _has_crashed(place: BudgetPlace, member: Member) -> bool:
    return member.left is None and not leases.is_alive(place.folder, member.joined.member)


def _awaits(member: Member) -> bool:
    """Whether a batch or a job has outlasted it."""
    return member.left is not None and any(use.held for use in member.days.values())
