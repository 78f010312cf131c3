"""The tasks of a run that may stop early: cases in random order, for as long as they are needed.

A case's place is its position in that order. Work goes only a little past the next look, or in
batches to the end of a wave, and an arm that has stopped is left out of the cases after its stop.
All of that follows from the saved results, so a run that resumes finds its way back by itself.

Failures of earlier runs are tried again under the same cap as new work, and a look waits for them.
So each look is taken once, on results that this run will not change.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from ....journal.design import Design
from ....journal.events import StoppedEarly
from ....projections.comparison.stopping.case_order import CaseOrder
from ....projections.comparison.stopping.early_stop import Stop
from ....projections.comparison.stopping.watches import Watches
from ....projections.folds.state import State
from ...work.case_task import CaseTask
from ...work.workload import Task
from ..task_source import TaskSource, pilot_pause
from .earlier_failures import EarlierFailures


class OrderedWork(Struct, frozen=True):
    design: Design
    order: CaseOrder
    tasks: Sequence[CaseTask]
    """By place, finished or not."""
    allowed: int
    """How many of them a pilot allows, or else all."""
    ahead: int
    """How many cases past a look may start before it is taken."""
    stretch_began: int
    """The journal's position, before which all is the work of earlier stretches of runs."""
    waves: Sequence[int] = ()
    """The place where each ends, if calls go in batches."""


class StoppingSource(TaskSource):
    def __init__(
        self, work: OrderedWork, state: State, journal: Callable[[StoppedEarly], object]
    ) -> None:
        self._work = work
        self._state = state
        self._journal = journal
        self._watches = Watches(state, work.design, work.order, work.stretch_began)
        self._failures = EarlierFailures(state, work.stretch_began, self._watches.have_looks_left)
        self.stops: dict[str, Stop] = {}
        """Those that have been journaled, by arm."""
        self._next = 0
        """The first place that has not been dealt with."""
        self._ended = 0
        """Every case before this place has ended, in this run or an earlier one."""
        self._jobs = _arms_with_jobs(work, state)
        self._unended = set(self._jobs)
        """The places of new work and of jobs, that have not finished."""
        self._first = deque(self._jobs)
        """The places that go before all others."""
        self._running: dict[Task, int] = {}
        self._left: set[int] = set()
        """The places to give again in the next batch round."""
        self._a_task_ended = asyncio.Event()

    async def next_task(self) -> Task | None:
        while True:
            self._a_task_ended.clear()
            self._catch_up()
            place = self._choose()
            if place is not None:
                task = self._task_at(place)
                self._running[task] = place
                return task
            if not self._running:
                return None
            await self._a_task_ended.wait()

    def task_left(self, task: Task) -> None:
        self._left.add(self._running[task])

    def task_ended(self, task: Task) -> None:
        place = self._running.pop(task)
        if place not in self._left:
            self._failures.finished(place)
            self._unended.discard(place)
        self._a_task_ended.set()

    def next_batch_round(self) -> bool:
        self._first += sorted(self._left)
        self._left.clear()
        return bool(self._first)

    def conclude(self) -> bool:
        self._catch_up()
        if not (self._state.batches.open or self._state.saved_calls.jobs):
            # No retry is under way or will be made now, so the results stand as they are.
            self._take_looks(min([self._next, *self._unended]))
        owes_a_retry = any(place < self._needed for place in self._failures.owed)
        states = (self._task_at(place).state_in(self._state) for place in range(self._needed))
        if not owes_a_retry and self._unended.isdisjoint(self._jobs) and "new" not in states:
            return True
        if self._work.allowed < len(self._work.tasks):
            self.pause = pilot_pause(self._work.allowed)
        return False

    def tasks_at_most(self) -> Iterator[tuple[int, Task]]:
        """With their places, all that is left if no arm stops that has not already."""
        self._catch_up()
        for place in sorted({*range(self._needed), *self._jobs}):
            task = self._task_at(place)
            if task.state_in(self._state) != "done":
                yield place, task

    @property
    def may_stop(self) -> bool:
        return self._watches.have_looks_left

    @property
    def _needed(self) -> int:
        """The place from which no arm needs cases."""
        challengers = len(self._work.design.arms) - 1
        if not self.stops or len(self.stops) < challengers:
            return len(self._work.tasks)
        return max(stop.end for stop in self.stops.values())

    @property
    def _limit(self) -> int:
        """The place that work may go up to, for now."""
        limit = min(self._needed, self._work.allowed)
        if self._work.waves and self._watches.arms:
            later = [end for end in self._work.waves if end > self._ended]
            return min([limit, *later])
        return min(limit, self._watches.worth_starting(self._work.ahead))

    def _task_at(self, place: int) -> CaseTask:
        stopped = {arm for arm, stop in self.stops.items() if stop.end <= place}
        if place >= self._needed:
            stopped.add(self._work.design.baseline)
        return self._work.tasks[place].without(stopped - self._jobs.get(place, set()))

    def _catch_up(self) -> None:
        """Takes the looks that are due, and passes over the cases that have no new work."""
        self._take_due_looks()
        while self._next < self._needed:
            place = self._next
            if place not in self._jobs:
                task_state = self._task_at(place).state_in(self._state)
                if task_state == "new":
                    return
                if task_state == "failed" and place < self._work.allowed:
                    self._failures.add(place)
            self._next += 1
            self._take_due_looks()

    def _take_due_looks(self) -> None:
        while self._ended < self._next:
            if self._ended in self._unended or self._ended in self._failures.owed:
                break
            self._ended += 1
        self._take_looks(self._ended)

    def _take_looks(self, ended: int) -> None:
        self._watches.take_looks(ended)
        for arm, stop in self._watches.stops.items():
            if arm not in self.stops:
                self.stops[arm] = stop
                self._journal(stop.event)

    def _choose(self) -> int | None:
        """The place to work on next, if any may start now."""
        if self._first:
            return self._first.popleft()
        limit = self._limit
        has_new_work = self._next < limit
        # With no look to wait for them, failures come last, as in any other run.
        if self.may_stop or not has_new_work:
            place = self._failures.take(limit)
            if place is not None:
                return place
        if not has_new_work:
            return None
        place = self._next
        self._next += 1
        self._unended.add(place)
        return place


def _arms_with_jobs(work: OrderedWork, state: State) -> dict[int, set[str | None]]:
    """By place. An accepted job is collected even after a stop, since that frees its hold."""
    by_case: dict[str | None, set[str | None]] = {}
    for job in state.saved_calls.jobs.values():
        purpose = state.ledger.entries[job.attempt].purpose
        by_case.setdefault(purpose.case, set()).add(purpose.arm)
    places = enumerate(work.tasks[: work.allowed])
    return {place: by_case[task.case.id] for place, task in places if task.case.id in by_case}
