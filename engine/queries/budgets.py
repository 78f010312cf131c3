"""Finding and reading a shared budget."""

import os
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ...journal import leases, store
from ...journal.errors import JournalError
from ...journal.events import BudgetSet, MemberJoined
from ...journal.store import Journal
from ...projections.folds.allowances import Membership, utc_day
from ...projections.folds.shared_budget import SharedBudget
from ...projections.folds.state import State
from ...projections.formatting import Notice
from ...projections.views.shared_budget import BudgetStatus, Circumstances, budget_status
from ..checkpoints.budgets import catch_up, load_budget
from ..errors import InputError
from .experiment_files import is_experiment, shown
from .folders import BUDGET_SUFFIX, budget_journal_for, journal_for

if TYPE_CHECKING:
    from ...projections.views.status import Status

_LONGEST_BUDGET_FILE = 65_536
_BUDGET_KEY = re.compile(rb"""\bbudget["']?\s*:""", re.IGNORECASE)


class BudgetPlace(Struct, frozen=True):
    file: Path
    """With links resolved, so that every spelling of it has the same journal."""
    folder: Path

    @classmethod
    def of(cls, file: Path) -> "BudgetPlace":
        return cls(file.resolve(), budget_journal_for(file))

    @classmethod
    def joined_by(cls, membership: Membership, journal: Path) -> "BudgetPlace":
        return cls.of(journal.resolve() / membership.joined.file)

    @property
    def name(self) -> str:
        return shown(self.file)

    def journal_of(self, joined: MemberJoined) -> Path:
        """Where the member's journal was when it ran."""
        return Path(os.path.normpath(self.folder / joined.journal))

    def content(self) -> bytes:
        """Empty if it cannot be read. Reading its terms will say why."""
        try:
            return self.file.read_bytes()
        except OSError:
            return b""

    def terms(self) -> BudgetSet:
        from ..experiment.budget_file import read_terms

        return read_terms(Path(self.name))


def budget_named(target: Path, journal: Path | None = None) -> BudgetPlace | None:
    """None if the target is neither a budget's file nor its journal."""
    if journal is not None or target.is_dir():
        return _budget_in(journal or target)
    place = BudgetPlace.of(target)
    is_new = not store.exists(journal_for(target)) and _mentions_budget(target)
    if not (is_new or store.exists(place.folder)):
        return None
    return None if target.is_file() and is_experiment(target) else place


def _budget_in(folder: Path) -> BudgetPlace | None:
    if not (os.access(folder, os.X_OK) and store.exists(folder)):
        return None
    with Journal(folder) as journal:
        if not journal.is_budget:
            return None
        name = fold_budget(journal).name
    folder = folder.resolve()
    if folder.name.endswith(BUDGET_SUFFIX):
        return BudgetPlace(folder.parent.parent / name, folder)
    return BudgetPlace(folder / name, folder)  # It was imported, and has no file.


def _mentions_budget(file: Path) -> bool:
    """It is not parsed here, so that one with a mistake in it is told of that mistake."""
    try:
        if not file.is_file() or file.stat().st_size > _LONGEST_BUDGET_FILE:
            return False
        # Without its zero bytes, UTF-16 reads as ASCII.
        return _BUDGET_KEY.search(file.read_bytes().replace(b"\0", b"")) is not None
    except OSError:
        return False


def fold_budget(journal: Journal) -> SharedBudget:
    budget, base = load_budget(journal, check_blocks=False)
    catch_up(journal, budget, base)
    return budget


def read_budget(place: BudgetPlace) -> tuple[SharedBudget, Circumstances]:
    """It takes no lock. A budget that no run has joined is empty."""
    budget = SharedBudget()
    alive: set[str] = set()
    if store.exists(place.folder):
        with Journal(place.folder) as journal:
            budget = fold_budget(journal)
            alive = living(place, budget)
            # Or a run that ended meanwhile would be taken for a crash.
            for record in journal.records(budget.head):
                budget.apply(record)
            alive |= living(place, budget)
    terms = budget.terms if budget.terms and not place.file.exists() else place.terms()
    today = utc_day(budget.time_at(int(time.time() * 1000)))
    return budget, circumstances(place, terms, today, alive)


def living(place: BudgetPlace, budget: SharedBudget) -> set[str]:
    return {member for member in budget.unended if leases.is_alive(place.folder, member)}


def circumstances(place: BudgetPlace, terms: BudgetSet, day: str, alive: set[str]) -> Circumstances:
    return Circumstances(
        place.name, terms, day, alive, lambda joined: shown(place.journal_of(joined))
    )


def status_of_budget(place: BudgetPlace) -> BudgetStatus:
    return budget_status(*read_budget(place))


def status_for_run(place: BudgetPlace, state: State, journal: Path) -> BudgetStatus:
    """Raises JournalError if this journal shows that the budget has lost events."""
    budget, seen = read_budget(place)
    require_intact(place, budget, state, journal)
    return budget_status(budget, seen)


def with_its_budget(found: "Status", state: State, journal: Path) -> "Status":
    """An experiment's status, with the budget that it was last run under."""
    joined = state.allowances.named
    if joined is None:
        return found
    place = BudgetPlace.of(journal.resolve() / joined.file)
    try:
        return replace(found, shared=status_for_run(place, state, journal))
    except (InputError, JournalError) as error:
        notice = Notice("budget_unreadable", f"Its shared budget cannot be read. {error}")
        return replace(found, warnings=[*found.warnings, notice])


def require_intact(place: BudgetPlace, budget: SharedBudget, state: State, journal: Path) -> None:
    namesake = place.file.with_name(budget.name or place.file.name)
    if namesake.is_file() and not namesake.samefile(place.file):
        raise InputError(
            f"{place.name}: its journal is that of the budget {shown(namesake)}. Rename one file."
        )
    _require_journal_moved_too(place, budget, state, journal)
    for run, membership in state.allowances.by_run.items():
        grant = membership.granted_at
        if grant is None:
            continue
        if membership.joined.budget == budget.id:
            is_known = membership.joined.member in budget.members
            if is_known and budget.head and budget.head.position >= grant.position:
                continue
            cause = "is an older copy"
        elif BudgetPlace.joined_by(membership, journal).folder == place.folder:
            cause = "was deleted and made again" if budget.id else "is missing"
        else:
            continue
        raise JournalError(
            f"{shown(place.folder)}: the journal of the budget {place.name} {cause}. It no longer "
            f"counts what run {run} of {shown(journal)} took from it.\n"
            "Restore that folder. Or start a new budget, in a file of another name, with the "
            "amount that is left."
        )


def _require_journal_moved_too(
    place: BudgetPlace, budget: SharedBudget, state: State, journal: Path
) -> None:
    """A budget's file that was moved or renamed without its journal would start from nothing."""
    granted = [each for each in state.allowances.by_run.values() if each.granted_at]
    if budget.latest_day or not granted:
        return
    earlier = BudgetPlace.joined_by(granted[-1], journal)
    if earlier.folder == place.folder or earlier.file.exists():
        return
    raise InputError(
        f"{place.name}: nothing has been spent under this budget, and {earlier.name}, which "
        f"{shown(journal)} last spent under, is gone.\n"
        f"If that file was moved here, move its journal too, from {shown(earlier.folder)} to "
        f"{shown(place.folder)}.\n"
        f"To start afresh on purpose, keep a file at {earlier.name} until a run has spent "
        f"under {place.name}."
    )
