"""What a piece of work is given: the books to read, and during a run, the means to call and to write."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any, TypeVar

from msgspec import Struct

from ...projections.folds.state import State
from ...projections.folds.texts import Texts
from ..endpoints.endpoint import Call
from ..paying.admission import Admission, Reservation, gravest
from ..paying.caller import Caller, CallResult
from ..paying.recorder import Recorder
from ..usercode.executor import Executor

T = TypeVar("T")


class History(Struct, frozen=True):
    state: State
    texts: Texts


class RunContext(Struct, frozen=True):
    books: History
    recorder: Recorder
    gate: Admission
    caller: Caller
    executor: Executor
    ticket: Reservation

    async def call(self, call: Call) -> CallResult:
        return await self.caller.call(call, self.ticket)


async def together(steps: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
    """Run steps at once. All of them end before any exception is raised, so no open call is dropped."""
    if len(steps) <= 1:
        return [await step for step in steps]
    results = await asyncio.gather(*steps, return_exceptions=True)
    if errors := [result for result in results if isinstance(result, BaseException)]:
        raise gravest(errors)
    return [result for result in results if not isinstance(result, BaseException)]
