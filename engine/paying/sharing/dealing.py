"""One run's turns at its budget: joining, reporting, asking for more, and leaving.

Each blocks, and takes and gives only plain values, so that it can run on another thread.
"""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ....journal import leases
from ....journal.errors import JournalError
from ....journal.events import (
    AllowanceGranted,
    BudgetSet,
    Mark,
    MemberJoined,
    MemberLeft,
    UseReported,
)
from ....journal.leases import Lease
from ....projections.folds.allowances import UNUSED
from ....projections.folds.shared_budget import SharedBudget, period_of
from ....projections.views.shared_budget import BudgetStatus, budget_status
from ...errors import InputError
from ...queries.budgets import BudgetPlace, circumstances, living
from ...queries.experiment_files import path_from
from .budget_journal import BudgetJournal

_PARTS_OF_THE_BUDGET = 100
_DEMANDS_AHEAD = 4
_PARTS_OF_THE_ROOM = 16


class Report(Struct, frozen=True):
    own: UseReported
    earlier: Sequence[UseReported] = ()
    """Of earlier runs, whose batches or jobs this one has collected."""


class Granted(Struct, frozen=True):
    usd: int
    """The whole allowance."""
    at: Mark


class Denied(Struct, frozen=True):
    room: int
    """What nobody has been granted."""
    from_others: int
    """The most that other live runs may hand back soon."""
    most_to_be_had: int
    """With those two, and what this run itself has to spare or in flight."""
    position: int
    """Of the budget's journal, which shows whether anything is happening."""


def size_of_extra(terms: BudgetSet, demand: int, room: int) -> int:
    """What a run gets beyond its need. It saves turns, and dwindles as the budget runs out."""
    plenty = max(terms.usd // _PARTS_OF_THE_BUDGET, demand * _DEMANDS_AHEAD)
    return min(plenty, room // _PARTS_OF_THE_ROOM)


class Dealer:
    def __init__(self, place: BudgetPlace, hurry: threading.Event) -> None:
        self.place = place
        self.member = os.urandom(8).hex()
        self.book = BudgetJournal(place, hurry)
        self.lease: Lease | None = None
        self._terms: tuple[bytes, BudgetSet] | None = None
        """With the bytes that they were read from."""

    def join(self, experiment: str, journal: Path, run: int, reached: Mark) -> None:
        self.book.create()
        if self.lease is None:
            self.lease = Lease(self.place.folder, self.member)
            self.lease.note(reached)
        path = path_from(self.place.folder, journal) or journal.resolve().as_posix()
        with self.book.turn() as budget:
            self._set_terms(budget)
            self.book.append(MemberJoined(self.member, experiment, path, run))

    def report(self, report: Report, day: str) -> bool:
        """Returns whether the budget still covers all that it has granted."""
        with self.book.turn() as budget:
            # The file may be half saved. If it stays wrong, the next `ask` says so.
            with suppress(InputError):
                self._set_terms(budget)
            self._report(budget, report)
            assert budget.terms is not None
            return budget.room(budget.terms, day) >= 0

    def ask(self, report: Report, day: str, demand: int) -> Granted | Denied:
        """For an allowance with `demand` to spare. It gets all of that, or nothing."""
        with self.book.turn() as budget:
            terms = self._set_terms(budget)
            self._report(budget, report)
            member = budget.members[self.member]
            needed = report.own.days.get(day, UNUSED).total + demand
            room = budget.room(terms, day)
            left = room - (needed - member.counts_for(day))
            if left < 0:
                return self._denial(budget, room, period_of(day, terms.per))
            usd = needed + size_of_extra(terms, demand, left)
            return Granted(usd, self.book.append(AllowanceGranted(self.member, day, usd)))

    def leave(self, report: Report) -> None:
        with self.book.patient_turn() as budget:
            self._report(budget, report)
            self.book.append(MemberLeft(self.member, "ended"))
        self.close()
        leases.remove(self.place.folder, self.member)

    def close(self) -> None:
        if self.lease:
            self.lease.close()

    def status(self, day: str) -> BudgetStatus:
        with self.book.turn() as budget:
            assert budget.terms is not None
            seen = circumstances(self.place, budget.terms, day, living(self.place, budget))
            return budget_status(budget, seen)

    def _denial(self, budget: SharedBudget, room: int, period: str) -> Denied:
        others = living(self.place, budget) - {self.member}
        from_others = sum(budget.members[other].may_hand_back(period) for other in others)
        assert budget.head is not None
        own = budget.members[self.member].may_hand_back(period)
        return Denied(room, from_others, room + from_others + own, budget.head.position)

    def _report(self, budget: SharedBudget, report: Report) -> None:
        if budget.members[self.member].left:
            raise JournalError(f"{self.place.name}: this run's allowance has been written off.")
        self._append_news(budget, report.own)
        for use in report.earlier:
            if budget.members[use.member].left != "written_off":
                self._append_news(budget, use)

    def _append_news(self, budget: SharedBudget, use: UseReported) -> None:
        member = budget.members[use.member]
        changed = {day: used for day, used in use.days.items() if member.days.get(day) != used}
        if changed or use.allowance < member.allowance or use.in_flight != member.in_flight:
            self.book.append(replace(use, days=changed))

    def _set_terms(self, budget: SharedBudget) -> BudgetSet:
        """The file is read under the lock, so no run can put back terms that it read earlier."""
        content = self.place.content()
        if self._terms is None or self._terms[0] != content:
            self._terms = content, self.place.terms()
        terms = self._terms[1]
        if terms != budget.terms:
            self.book.append(terms)
        return terms
