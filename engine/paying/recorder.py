"""Appends events: to the projections at once, and to disk in groups."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from ...journal import chain
from ...journal.events import Event, Record
from ...journal.store import Writer
from ...projections.folds.state import State
from ...projections.views.progress import RunProgress

# Hundreds of calls that are sent together come back together, and each then waits for the processor to
# get through all of them, round after round. Waking a large group in parts breaks up the convoy.
_WOKEN_TOGETHER = 32
_SECONDS_BETWEEN_WAKINGS = 0.025


class Recorder:
    def __init__(self, writer: Writer, state: State, activity: RunProgress) -> None:
        self.state = state
        self._writer, self._activity = writer, activity
        self._loop = asyncio.get_running_loop()
        # The wall clock is read once, so that setting it during a run cannot move `limits.seconds`.
        self._epoch = time.time() - self._loop.time()
        self._thread = ThreadPoolExecutor(1, "evalledger-journal")
        self._queued: list[bytes] = []
        self._waiting: list[asyncio.Future[None]] = []
        self._committer: asyncio.Task[None] | None = None
        self._failure: Exception | None = None

    def now(self) -> float:
        return self._epoch + self._loop.time()

    def append(self, event: Event) -> Record:
        assert self.state.head is not None
        record, line = chain.seal(
            self.state.head.hash, self.state.position + 1, int(self.now() * 1000), event
        )
        self.state.apply(record)
        self._activity.apply(record)
        self._queued.append(line)
        self._start_committing()
        return record

    async def durable(self) -> None:
        """Wait until everything appended so far is on disk. Once a commit has failed, this always raises."""
        if self._committer is not None:
            self._waiting.append(waiter := self._loop.create_future())
            await waiter
        if self._failure is not None:
            raise self._failure

    async def commit(self, event: Event) -> None:
        self.append(event)
        await self.durable()

    def close(self) -> None:
        self._thread.shutdown()

    def _start_committing(self) -> None:
        if self._committer is None and self._failure is None:
            self._committer = self._loop.create_task(self._commit_queued())

    async def _commit_queued(self) -> None:
        """Whatever is appended during one commit goes into the next, so the disk sets the group's size."""
        while self._queued or self._waiting:
            lines, waiting, self._queued, self._waiting = self._queued, self._waiting, [], []
            if lines and self._failure is None:
                try:
                    await self._loop.run_in_executor(self._thread, self._writer.append, lines)
                except Exception as error:
                    self._failure = error
            _wake(waiting[:_WOKEN_TOGETHER])
            for turn, start in enumerate(range(_WOKEN_TOGETHER, len(waiting), _WOKEN_TOGETHER), 1):
                self._loop.call_later(
                    turn * _SECONDS_BETWEEN_WAKINGS, _wake, waiting[start : start + _WOKEN_TOGETHER]
                )
        self._committer = None


def _wake(waiters: list[asyncio.Future[None]]) -> None:
    for waiter in waiters:
        if not waiter.done():
            waiter.set_result(None)
