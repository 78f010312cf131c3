"""Where the scheduler gets its tasks."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable

from ...journal.events import RunPaused
from ...projections.folds.state import State
from ...projections.formatting import counted
from ..work.context import History, planned_calls
from ..work.workload import Task, Workload


class TaskSource(ABC):
    """It is asked only when a task's slot is free, so it can choose by the results so far."""

    pause: RunPaused | None = None
    """Set if the source left some work out, so that the run does not count as complete."""

    @abstractmethod
    async def next_task(self) -> Task | None:
        """None ends the batch round, once the running tasks have ended. This may wait for those."""

    def task_ended(self, task: Task) -> None:  # noqa: B027
        """A task that it gave has finished, or has gone as far as it could."""

    def task_left(self, task: Task) -> None:  # noqa: B027
        """Before `task_ended`, if it is unfinished. The next batch round is to give it again."""

    def next_batch_round(self) -> bool:
        """Whether it has tasks to give again, or more that it held back.

        It is asked when batches have come back, and when a batch round has left no task unfinished.
        """
        return False

    def conclude(self) -> bool:
        """Asked once, as the run ends: whether it is complete, even if some task was left."""
        return False


class TaskQueue(TaskSource):
    """Tasks in a given order."""

    def __init__(self, tasks: Iterable[Task], pause: RunPaused | None = None) -> None:
        self._all = list(tasks)
        self._tasks = deque(self._all)
        self._left: set[Task] = set()
        self.pause = pause

    async def next_task(self) -> Task | None:
        return self._tasks.popleft() if self._tasks else None

    def task_left(self, task: Task) -> None:
        self._left.add(task)

    def next_batch_round(self) -> bool:
        self._all = [task for task in self._all if task in self._left]
        self._tasks = deque(self._all)
        self._left = set()
        return bool(self._tasks)


def unfinished_tasks(workload: Workload, state: State) -> list[Task]:
    """In the order to do them.

    Cases with an accepted job or an open batch come first, since settling those frees their holds.
    Failures come last, so that cases which always fail cannot pause each run before it gets on.
    """
    new: list[Task] = []
    failed: list[Task] = []
    for case in workload.perhaps_unfinished(state):
        for task in workload.tasks(case):
            task_state = task.state_in(state)
            if task_state == "new":
                new.append(task)
            elif task_state == "failed":
                failed.append(task)
    entries = state.ledger.entries
    held = [job.attempt for job in state.saved_calls.jobs.values()]
    for batch in state.batches.open.values():
        held += batch.attempts
    under_way = {entries[attempt].purpose.case for attempt in held}
    return sorted([*new, *failed], key=lambda task: task.case.id not in under_way)


def within_pilot(
    workload: Workload, history: History, pilot: int | None
) -> tuple[list[Task], RunPaused | None]:
    """The tasks to do now, and the pause to end with if a pilot left any out."""
    tasks = unfinished_tasks(workload, history.state)
    if pilot is None:
        return tasks, None
    chosen = {case.id for case in workload.selected[:pilot]}
    now: list[Task] = []
    for task in tasks:
        if task.case.id in chosen:
            now.append(task)
        else:
            planned_calls(task.do, history)  # A mistake in a later case should show now.
    if len(now) == len(tasks):
        return tasks, None
    return now, pilot_pause(len(chosen))


def pilot_pause(cases: int) -> RunPaused:
    return RunPaused("pilot", f"the pilot covered {counted(cases, 'case')}")
