"""Gets a run's events to disk, without holding up its calls.

An attempt must be on disk before it is sent, and a commit takes about as long for a hundred events
as for one. So events are committed in groups. Whatever is appended during one commit goes into the
next, which lets the disk's speed set the size of a group. Only those who call `durable` wait.
Groups are written in order, so a crash loses only the newest events.

While a reply is awaited, commits are on a thread of their own. Otherwise they hold up no call, and
are made on the event loop, since going to the thread and back takes half as long again.

After a commit has failed nothing more is written, and `durable` always raises. So nothing more is
sent either.
"""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from ...journal.events import Event, Record
from .appender import Appender

# Hundreds of calls that are sent together come back together, and each then waits for the processor
# to get through all of them, round after round. Waking a large group in parts spreads them out.
_WOKEN_TOGETHER = 32
_SECONDS_BETWEEN_WAKINGS = 0.025

_TURNS_TO_THE_NEXT_CASE = 2
"""Of the event loop, from the last event of one case to the first of the case that follows it."""
_MOST_TURNS_BEFORE_A_COMMIT = 8


class Recorder:
    def __init__(self, appender: Appender) -> None:
        self.state = appender.state
        self.texts = appender.texts
        self._appender = appender
        self._loop = asyncio.get_running_loop()
        # The wall clock is read once, so that setting it during a run cannot move `limits.seconds`.
        self._epoch = time.time() - self._loop.time()
        self._thread = ThreadPoolExecutor(1, "evalledger-journal")
        self._waiters: list[asyncio.Future[None]] = []
        self._committer: asyncio.Task[None] | None = None
        self._is_writing = False
        self._failure: Exception | None = None
        self.replies_awaited = 0
        """The sender keeps this count."""

    def now(self) -> float:
        """Unix time in seconds."""
        return self._epoch + self._loop.time()

    def skip_to(self, at: int) -> None:
        """Move the clock on to that Unix time in milliseconds. It never goes back."""
        self._epoch += max((at + 1) / 1000 - self.now(), 0)

    def append(self, event: Event, at: int | None = None) -> Record:
        """The state has the event at once, and the disk soon."""
        record = self._appender.append(event, at or int(self.now() * 1000))
        if self._committer is None and self._failure is None:
            self._committer = self._loop.create_task(self._commit_groups())
        return record

    async def durable(self, is_alone: bool = False) -> None:
        """Wait until everything appended so far is on disk.

        One who `is_alone` has no other call to share a commit with, and so writes at once.
        """
        if is_alone and not self._is_writing:
            self._write(self._appender.take_group())
        elif self._committer is not None:
            waiter = self._loop.create_future()
            self._waiters.append(waiter)
            await waiter
        if self._failure is not None:
            raise self._failure

    async def commit(self, event: Event) -> None:
        self.append(event)
        await self.durable()

    def close(self) -> None:
        self._thread.shutdown()
        self._failure = self._failure or RuntimeError("the journal has been closed")

    async def _commit_groups(self) -> None:
        while True:
            await self._let_the_group_fill()
            # Taken together, so that each waiter's events are in this group or an earlier one.
            group = self._appender.take_group()
            waiters = self._waiters
            self._waiters = []
            if not group and not waiters:
                break
            if group and self.replies_awaited:
                await self._write_on_thread(group)
            else:
                self._write(group)
            self._wake_in_parts(waiters)
        self._committer = None

    async def _let_the_group_fill(self) -> None:
        """Or one case's end would take a commit, and the next case's start would wait for two."""
        quiet_turns = 0
        for _ in range(_MOST_TURNS_BEFORE_A_COMMIT):
            position = self.state.position
            await asyncio.sleep(0)
            quiet_turns = quiet_turns + 1 if self.state.position == position else 0
            if quiet_turns == _TURNS_TO_THE_NEXT_CASE:
                return

    async def _write_on_thread(self, group: list[bytes]) -> None:
        if self._failure is not None:
            return
        self._is_writing = True
        try:
            await self._loop.run_in_executor(self._thread, self._write, group)
        except RuntimeError as error:  # The system will not start another thread.
            self._failure = error
        self._is_writing = False

    def _write(self, group: list[bytes]) -> None:
        if not group or self._failure is not None:
            return
        try:
            self._appender.write_group(group)
        except Exception as error:
            self._failure = error

    def _wake_in_parts(self, waiters: list[asyncio.Future[None]]) -> None:
        _wake(waiters[:_WOKEN_TOGETHER])
        delay = 0.0
        for start in range(_WOKEN_TOGETHER, len(waiters), _WOKEN_TOGETHER):
            delay += _SECONDS_BETWEEN_WAKINGS
            self._loop.call_later(delay, _wake, waiters[start : start + _WOKEN_TOGETHER])


def _wake(waiters: list[asyncio.Future[None]]) -> None:
    for waiter in waiters:
        if not waiter.done():  # Its task may have been cancelled.
            waiter.set_result(None)
