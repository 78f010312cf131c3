"""One run: starts cases as the gate allows, and ends with the event that says why it stopped."""

import asyncio
import signal
import threading
from collections.abc import Generator, Sequence
from contextlib import contextmanager

import structlog

from ...journal.errors import JournalError
from ...journal.events import AttemptAbandoned, RunFinished, RunPaused
from ...journal.limits import Limit
from ...projections.folds.budget import describe
from ...projections.formatting import counted
from ..errors import InputError
from ..paying.admission import Admission, Paused, Reservation
from ..paying.caller import Caller
from ..paying.recorder import Recorder
from ..usercode.executor import Executor
from ..work.catalog import Catalog
from ..work.context import History, RunContext
from ..work.workload import Task

log = structlog.get_logger()


class Scheduler:
    def __init__(
        self,
        books: History,
        recorder: Recorder,
        catalog: Catalog,
        executor: Executor,
        offline: bool,
    ) -> None:
        self._books, self._recorder, self._executor, self._offline = (
            books,
            recorder,
            executor,
            offline,
        )
        self._scrub = catalog.secrets.scrub
        self.gate = Admission(recorder)
        self._caller = Caller(recorder, self.gate, books.texts, catalog, offline)
        self._places = asyncio.Semaphore(catalog.experiment.settings.concurrency)
        self._running: set[asyncio.Task[None]] = set()
        self._leave = asyncio.Event()
        """Set when open calls are no longer to be waited for."""
        self._left_work = False
        self._error: Exception | None = None
        self._timers: list[asyncio.TimerHandle] = []
        self._interrupts = 0
        self._loop = asyncio.get_running_loop()

    def interrupt(self, *_: object) -> None:
        """The first lets open calls finish, and the second does not. Safe in any thread or signal handler."""
        self._loop.call_soon_threadsafe(self._interrupted)

    def _interrupted(self) -> None:
        self._interrupts += 1
        self.gate.stop("interrupted", "it was interrupted")
        if self._interrupts == 1:
            log.warning("finishing open calls; interrupt again to leave at once")
        else:
            self._leave.set()

    async def run(self, tasks: Sequence[Task], held_back: RunPaused | None, claims: bool) -> None:
        """`held_back` is the reason, if some work was left out of `tasks`. See the gate for `claims`."""
        self._set_timers()
        work, leave = (
            asyncio.create_task(self._work_through(tasks, claims)),
            asyncio.create_task(self._leave.wait()),
        )
        try:
            with self._signals():
                await asyncio.wait([work, leave], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self.gate.stop("interrupted", "it was cancelled")
            raise
        finally:
            self._left_work |= not work.done()
            for each in (*self._timers, leave, work, *self._running):
                each.cancel()
            await self._close(held_back)
        if self._error:
            raise self._error

    async def _close(self, held_back: RunPaused | None) -> None:
        await self._caller.close()
        if self._running:
            await asyncio.wait(self._running, timeout=1)
        for attempt in self._books.state.orphaned_attempts():
            self._recorder.append(AttemptAbandoned(attempt))
        await self._recorder.commit(self._pause() or held_back or RunFinished())

    def _pause(self) -> RunPaused | None:
        gate, jobs = self.gate, self._caller.jobs_left
        if gate.stopped and (self._left_work or gate.stopped.code == "provider"):
            return gate.stopped
        if not self._left_work:
            return None
        if jobs and not gate.exhausted:
            return RunPaused("jobs", f"{counted(len(jobs), 'job')} may still be running: {jobs[0]}")
        return (
            gate.exhausted
            or gate.panel_exhausted
            or RunPaused("offline", "calls are owed, and it was offline")
        )

    async def _work_through(self, tasks: Sequence[Task], claims: bool) -> None:
        try:
            for task in tasks:
                await self._places.acquire()
                owed = (
                    task.owed(self._books)
                    if (claims or self.gate.exhausted) and not self._offline
                    else []
                )
                if task.strict:
                    owed += [each for each in owed if each.askable_twice]
                if ticket := await self.gate.start_case(owed, task.strict):
                    self._running.add(running := asyncio.create_task(self._do(task, ticket)))
                    running.add_done_callback(self._running.discard)
                    continue
                # Later cases may need no calls, so they are still looked at.
                self._left_work = True
                self._places.release()
                if self.gate.stopped:
                    break
                await asyncio.sleep(0)
        except Exception as error:
            self._fail(error)
        while self._running:
            await asyncio.wait(self._running)

    async def _do(self, task: Task, ticket: Reservation) -> None:
        try:
            await task.do(
                RunContext(
                    self._books, self._recorder, self.gate, self._caller, self._executor, ticket
                )
            )
        except Paused:
            self._left_work = True
        except Exception as error:
            self._fail(error)
        finally:
            self.gate.end_case(ticket)
            self._places.release()

    def _fail(self, error: Exception) -> None:
        """Open calls are paid for, so they are allowed to finish, unless they could not be recorded."""
        self._left_work = True
        if isinstance(error, InputError):
            self.gate.stop("config", self._scrub(str(error)))
            return
        self._error = self._error or error
        self.gate.stop("error", self._scrub(f"{type(error).__name__}: {error}"))
        if isinstance(error, JournalError):
            self._leave.set()

    def _set_timers(self) -> None:
        state = self._books.state
        for limit in state.budget.limits:
            if limit.measure == "seconds":
                if (left := state.runs.time_left(limit) / 1000) <= 0:
                    self._time_is_up(limit)
                else:
                    self._timers.append(self._loop.call_later(left, self._time_is_up, limit))

    def _time_is_up(self, limit: Limit) -> None:
        if self._books.state.budget.warn_only:
            self.gate.warn_once(limit)
            return
        self.gate.stop(
            limit.name, f"{limit.name} is {describe(limit, limit.value)}, and that time is used"
        )
        # Open calls get a moment to finish, since abandoning one wastes what it costs.
        grace = min(max(limit.value / 10_000, 1), 30)
        self._timers.append(self._loop.call_later(grace, self._leave.set))

    @contextmanager
    def _signals(self) -> Generator[None]:
        numbers = (
            (signal.SIGINT, signal.SIGTERM)
            if threading.current_thread() is threading.main_thread()
            else ()
        )
        before = {n: signal.signal(n, self.interrupt) for n in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler or signal.SIG_DFL)
