"""Pulls tasks from a source, starts each as room allows, and ends the run with the reason why."""

import asyncio
from collections.abc import Awaitable, Callable

from ...journal.errors import JournalError
from ...journal.events import RunPaused
from ..diagnostics import log
from ..errors import InputError
from ..paying.admission import Paused
from ..paying.paid_path import PaidPath
from ..paying.reservations import Reservation
from ..usercode.executor import Executor
from ..work.batching import Batching
from ..work.context import History, Owed, RunContext, planned_calls
from ..work.workload import Task
from .signals import catching_signals
from .task_source import TaskSource

_SECONDS_TO_CANCEL = 1


class Scheduler:
    def __init__(
        self,
        paid_path: PaidPath,
        source: TaskSource,
        executor: Executor,
        most_tasks: int,
        limits_are_near: bool,
        prepare: Callable[[PaidPath], Awaitable[None]] | None = None,
        batching: Batching | None = None,
    ) -> None:
        """`most_tasks` may run at once. How many calls may be open is the paid path's concern.

        Far from any limit, tasks reserve nothing, which saves planning each a second time.
        `prepare` is done before the first task.
        """
        self._paid_path = paid_path
        self._admission = paid_path.admission
        state = paid_path.state
        self._history = History(state, paid_path.recorder.texts, batching, run_began=state.position)
        self._source = source
        self._executor = executor
        self._limits_are_near = limits_are_near
        self._prepare = prepare
        self._task_slots = asyncio.Semaphore(most_tasks)
        self._running: set[asyncio.Task[None]] = set()
        self._work_is_left = False
        self.is_between_batch_rounds = False
        self._error: Exception | None = None
        self._demands_to_stop = 0
        self._loop = asyncio.get_running_loop()

    async def run(self) -> None:
        """Work through the source on an open path, and end its run."""
        # Signals are caught until the last reply is on disk.
        with catching_signals(self.interrupt):
            await self._run()

    async def _run(self) -> None:
        work = asyncio.create_task(self._work_through_source())
        giving_up = asyncio.create_task(self._paid_path.stop_waiting.wait())
        try:
            await asyncio.wait([work, giving_up], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError as cancellation:
            self._paid_path.stop_for(cancellation)
            raise
        finally:
            if not work.done():
                self._work_is_left = True
            for task in (giving_up, work, *self._running):
                task.cancel()
            await self._end_run()
        if self._error:
            raise self._error

    def interrupt(self, is_demand: bool = True) -> None:
        """Open calls may finish, unless this is the second demand. Safe in any thread."""
        self._paid_path.hurry.set()
        self._loop.call_soon_threadsafe(self._interrupted, is_demand)

    async def _work_through_source(self) -> None:
        try:
            await self._get_ready()
            await self._paid_path.batcher.catch_up(self._paid_path.offline)
            self._admission.begin_batch_round()
            await self._do_batch_round()
            while await self._begin_another_batch_round():
                await self._do_batch_round()
        except Exception as error:
            self._fail(error)
        await self._wait_for_running_tasks()

    async def _do_batch_round(self) -> None:
        while await self._start_next_task():
            pass
        await self._wait_for_running_tasks()

    async def _begin_another_batch_round(self) -> bool:
        self.is_between_batch_rounds = True
        batches_are_back = await self._paid_path.finish_batch_round()
        self.is_between_batch_rounds = False
        if self._work_is_left and not batches_are_back:
            return False
        self._work_is_left = False
        return self._source.next_batch_round()

    async def _wait_for_running_tasks(self) -> None:
        while self._running:
            await asyncio.wait(self._running)

    async def _get_ready(self) -> None:
        if self._prepare is None:
            return
        try:
            await self._prepare(self._paid_path)
        except InputError as error:
            if not self._paid_path.state.budget.used("per_run").calls:
                self._error = error  # With nothing sent, it is bad input like any other.
            raise

    async def _start_next_task(self) -> bool:
        """Whether there may be more to start."""
        await self._task_slots.acquire()
        task = await self._source.next_task()
        if task is None:
            self._task_slots.release()
            return False
        calls = self._calls_to_reserve(task)
        has_begun = task.case.id in self._paid_path.batcher.cases_just_back
        reservation = await self._paid_path.reservations.reserve(calls, task.strict, has_begun)
        if reservation is not None:
            running = asyncio.create_task(self._do(task, reservation))
            self._running.add(running)
            running.add_done_callback(self._running.discard)
            return True
        self._leave(task)
        self._end_task(task)
        if self._admission.stopped:
            return False
        # Later tasks may need no calls, so they are still looked at, while open calls go on.
        await asyncio.sleep(0)
        return True

    def _calls_to_reserve(self, task: Task) -> list[Owed]:
        if self._paid_path.offline or self._admission.stopped_buying:
            return []
        if self._limits_are_near or self._admission.exhausted:
            return planned_calls(task.do, self._history)
        return []

    async def _do(self, task: Task, reservation: Reservation) -> None:
        try:
            await task.do(RunContext(self._history, self._paid_path, self._executor, reservation))
        except Paused:
            self._leave(task)
        except Exception as error:
            self._fail(error)
        finally:
            self._paid_path.reservations.release(reservation)
            self._end_task(task)

    def _leave(self, task: Task) -> None:
        self._work_is_left = True
        self._source.task_left(task)

    def _end_task(self, task: Task) -> None:
        self._task_slots.release()
        self._source.task_ended(task)

    def _fail(self, error: Exception) -> None:
        """Open calls are paid for, so they may finish, unless they could not be recorded."""
        self._work_is_left = True
        self._paid_path.stop_for(error)
        if not isinstance(error, InputError):
            self._error = self._error or error
        if isinstance(error, JournalError):
            self._paid_path.stop_waiting.set()

    async def _end_run(self) -> None:
        await self._paid_path.cancel_open_calls()
        if self._running:
            await asyncio.wait(self._running, timeout=_SECONDS_TO_CANCEL)
        await self._paid_path.end(self._pause())

    def _pause(self) -> RunPaused | None:
        if self._error is None and self._source.conclude():
            self._work_is_left = False
        stopped = self._admission.stopped or self._admission.stopped_buying
        # A stop that came too late to matter leaves the run complete, unless it was an outage.
        if self._work_is_left or (stopped and stopped.code == "provider"):
            return self._paid_path.reason_for_pause()
        return self._source.pause

    def _interrupted(self, is_demand: bool) -> None:
        self._admission.stop("interrupted", "it was interrupted")
        if not is_demand:
            log.warning("finishing open calls")
            return
        self._demands_to_stop += 1
        if self._demands_to_stop > 1:
            self._paid_path.stop_waiting.set()
        elif (
            not self.is_between_batch_rounds
        ):  # Batches go on without us, so nothing is waited for.
            log.warning("finishing open calls; interrupt again to leave at once")
