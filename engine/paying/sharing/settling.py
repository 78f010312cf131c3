"""Tells budgets what a journal now shows of runs that are over.

That frees what a crashed run did not use, and passes on what became of batches, jobs and unknown
attempts. A journal is believed only if it has every attempt that the run can have sent, and all
that the budget was last told. So a stale copy frees nothing, and settling twice changes nothing.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from ....journal import leases, store
from ....journal.chain import mark_of
from ....journal.errors import JournalError
from ....journal.events import DayUse, MemberLeft, UseReported
from ....journal.money import Usd, to_usd
from ....journal.store import Journal
from ....projections.folds.allowances import Membership, utc_day
from ....projections.folds.ledger import Entry
from ....projections.folds.shared_budget import Member
from ....projections.folds.state import State
from ...diagnostics import log
from ...queries.budgets import BudgetPlace
from ...queries.experiment_files import shown
from .budget_journal import BudgetJournal

Outcome = Literal["settled", "written_off", "running", "unsettled"]


class Settled(Struct, frozen=True, kw_only=True):
    experiment: str
    journal: str
    run: int
    outcome: Outcome
    used_usd: Usd
    """What the run counts for now."""
    freed_usd: Usd
    problem: str | None = None


def settle_all(
    state: State,
    journal: Journal,
    named: BudgetPlace | None = None,
    hurry: threading.Event | None = None,
) -> None:
    """With each budget that the journal was ever under. One that fails goes on counting holds."""
    places: defaultdict[str, list[BudgetPlace]] = defaultdict(list)
    for membership in state.allowances.by_run.values():
        places[membership.joined.budget].append(BudgetPlace.joined_by(membership, journal.folder))
    for budget_id, candidates in places.items():
        if named:
            candidates.append(named)
        try:
            results = _settle_where_found(budget_id, candidates, state, journal, hurry)
        except JournalError as error:
            log.warning(f"a shared budget was not told what earlier runs used: {error}")
            continue
        for each in results:
            if each.problem:
                log.warning(f"run {each.run} still holds its allowance: {each.problem}")


def _settle_where_found(
    budget_id: str,
    candidates: Sequence[BudgetPlace],
    state: State,
    journal: Journal,
    hurry: threading.Event | None,
) -> list[Settled]:
    """The budget or the journal may have been moved."""
    for place in dict.fromkeys(reversed(candidates)):
        if store.exists(place.folder):
            book = BudgetJournal(place, hurry)
            results = settle(book, state, journal)
            if book.budget.id == budget_id:
                return results
    if _holds_anything(state, budget_id):
        raise JournalError(f"the journal of {candidates[0].name} is not where it was.")
    return []


def _holds_anything(state: State, budget_id: str) -> bool:
    for run, membership in state.allowances.by_run.items():
        has_holds = any(use.held for use in membership.days.values())
        has_crashed = state.runs.all[run - 1].end is None
        if membership.joined.budget == budget_id and (has_holds or has_crashed):
            return True
    return False


def settle(book: BudgetJournal, state: State, journal: Journal) -> list[Settled]:
    """`state` is that of the journal, all of it on disk. Runs with no news are left out."""
    results: list[Settled] = []
    with book.patient_turn() as budget:
        for run, membership in state.allowances.by_run.items():
            member = budget.members.get(membership.joined.member)
            if member is None:
                continue
            days = _days_of(state, run, membership)
            if result := _settle_member(book, member, days, state, journal):
                results.append(result)
    for membership in state.allowances.by_run.values():
        member = book.budget.members.get(membership.joined.member)
        if member and member.left == "settled":
            leases.remove(book.place.folder, member.joined.member)
    return results


def _settle_member(
    book: BudgetJournal, member: Member, days: dict[str, DayUse], state: State, journal: Journal
) -> Settled | None:
    name = member.joined.member
    has_left = member.left in ("ended", "settled")
    changed = {day: use for day, use in days.items() if member.days.get(day) != use}
    if member.left == "written_off":
        changed = dict.fromkeys(member.days, DayUse()) | days
    if has_left and not changed:
        return None
    before = counted(member)
    if leases.is_alive(book.place.folder, name):
        return result_for(book.place, member, "running", before)
    if problem := _why_not_believed(book.place, member, state, journal):
        return result_for(book.place, member, "unsettled", before, problem)
    book.append(UseReported(name, changed, mark_of(state.head)))
    if not has_left:
        book.append(MemberLeft(name, "settled"))
    return result_for(book.place, member, "settled", before)


def _why_not_believed(
    place: BudgetPlace, member: Member, state: State, journal: Journal
) -> str | None:
    marks = [member.as_of]
    has_ended = state.runs.all[member.joined.run - 1].end is not None
    if not has_ended and not member.has_told_all:
        reached = leases.reached_by(place.folder, member.joined.member)
        if reached is None:
            return "its lease is lost, so nothing shows that its journal is whole."
        marks.append(reached)
    for mark in filter(None, marks):
        # A run that was alive while its journal was read has left more than the state has.
        if mark.position > state.position or not journal.has(mark):
            return f"{shown(journal.folder)} is an older copy, without event {mark.position}."
    return None


def _days_of(state: State, run: int, membership: Membership) -> dict[str, DayUse]:
    """With the attempts that a crash left open as unknown, as the next run will book them."""
    days = dict(membership.days)
    for entry in _orphans_of(state, run):
        day = utc_day(entry.at)
        use = days[day]
        days[day] = DayUse(use.settled, use.unknown + entry.committed, use.held - entry.committed)
    return days


def _orphans_of(state: State, run: int) -> Iterator[Entry]:
    if run != state.ledger.run:
        return  # A later run has abandoned them.
    for attempt in state.orphaned_attempts():
        entry = state.ledger.entries[attempt]
        if entry.run == run and not state.ledger.endpoints[entry.endpoint].simulated:
            yield entry


def counted(member: Member) -> int:
    return member.spare + sum(use.total for use in member.days.values())


def result_for(
    place: BudgetPlace, member: Member, outcome: Outcome, before: int, problem: str | None = None
) -> Settled:
    """`before` is what it counted for."""
    return Settled(
        experiment=member.joined.experiment,
        journal=shown(place.journal_of(member.joined)),
        run=member.joined.run,
        outcome=outcome,
        used_usd=to_usd(counted(member)),
        freed_usd=to_usd(max(before - counted(member), 0)),
        problem=problem,
    )
