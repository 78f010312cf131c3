"""How work meets the world, so that one description of it serves both the plan and the run.

Arms and graders are written once, as coroutines that are given a `Context`. In a run, a call is
paid for and a unit is written. In a plan, the very same code gets its saved replies, and a call
that has none is noted down and raises `NotYetKnown`. Nothing is sent or written, and nothing waits.
So the plan cannot drift from the run. It has to guess in two places only: an answer that does not
exist yet is given a stand-in, and users' code decides its own calls.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from ...journal.events import UnitWritten
from ...journal.units import Unit
from ...projections.folds.state import State
from ...projections.folds.texts import Texts
from ..endpoints.endpoint import Call, Endpoint, Request
from ..paying.admission import error_to_raise
from ..paying.call_result import CallResult, final_failure, saved_result
from ..paying.paid_path import PaidPath
from ..paying.planned_call import PlannedCall
from ..paying.planned_case import PlannedCase
from ..paying.reservations import Reservation
from ..usercode.executor import Executor
from .batching import Batching

T = TypeVar("T")
Work = Coroutine[Any, Any, T]
Owed = PlannedCall | PlannedCase


class History(Struct, frozen=True):
    """What the journal holds so far."""

    state: State
    texts: Texts
    batching: Batching | None = None
    run_began: int | None = None
    """The journal's position when the run began its work. None before it has."""


class NotYetKnown(Exception):
    """A plan has come to something that only a run can find out."""


class Context(ABC):
    def __init__(self, history: History) -> None:
        self.state = history.state
        self.texts = history.texts
        self._history = history

    def is_to_retry(self, unit: Unit) -> bool:
        """A task is done again in each batch round, but a failure waits until they end."""
        if not unit.retry:
            return False
        tries = self.state.tries
        is_under_way = self._history.run_began is not None or tries.is_waiting
        return not is_under_way or self.state.units.position(unit) < tries.stretch_began

    def _paying_endpoint(self, endpoint: Endpoint, request: Request) -> Endpoint:
        batching = self._history.batching
        return batching.endpoint_for(endpoint, request) if batching else endpoint

    @abstractmethod
    async def call(
        self, call: Call, stand_ins: tuple[int, ...] = (), may_ask_again: bool = False
    ) -> CallResult:
        """The other arguments are for the plan; see `PlannedCall`."""

    @abstractmethod
    async def together(self, steps: Sequence[Work[T]]) -> list[T]:
        """Do steps that do not depend on each other. One that cannot finish stops no other."""

    @abstractmethod
    def write(self, unit: UnitWritten) -> None: ...

    @abstractmethod
    def has_bought(self, result: CallResult) -> bool:
        """Whether this run may have paid for it, which it has not if the call was replayed."""

    @abstractmethod
    def require_run(self, likely_calls: Sequence[Owed] = ()) -> "RunContext":
        """What follows runs users' code or takes time, so a plan stops here.

        `likely_calls` are a guess at the calls that it will make.
        """


class RunContext(Context):
    def __init__(
        self, history: History, paid_path: PaidPath, executor: Executor, reservation: Reservation
    ) -> None:
        super().__init__(history)
        self.paid_path = paid_path
        self.executor = executor
        self.reservation = reservation

    async def call(
        self, call: Call, stand_ins: tuple[int, ...] = (), may_ask_again: bool = False
    ) -> CallResult:
        if failed := final_failure(self.state, self.texts, call):
            return failed
        endpoint = self._paying_endpoint(call.endpoint, call.request)
        if endpoint is not call.endpoint:
            call = replace(call, endpoint=endpoint)
        return await self.paid_path.call(call, self.reservation)

    async def call_directly(self, call: Call) -> CallResult:
        """For users' code, which cannot be left off and taken up again when a batch is back."""
        return await self.paid_path.call(call, self.reservation)

    async def together(self, steps: Sequence[Work[T]]) -> list[T]:
        if not steps:
            return []
        if len(steps) == 1:
            return [await steps[0]]
        # All of them end before any exception is raised, so that no open call is dropped.
        results = await asyncio.gather(*steps, return_exceptions=True)
        if errors := [result for result in results if isinstance(result, BaseException)]:
            raise error_to_raise(errors)
        return cast(list[T], results)

    def write(self, unit: UnitWritten) -> None:
        self.paid_path.recorder.append(self.paid_path.secrets.scrub_unit(unit))

    def has_bought(self, result: CallResult) -> bool:
        entry = self.state.ledger.entries[result.attempt]
        if entry.batch and entry.completed:
            return entry.completed > (self._history.run_began or 0) and entry.outcome != "void"
        return entry.run == len(self.state.runs.all) and entry.outcome != "void"

    def require_run(self, likely_calls: Sequence[Owed] = ()) -> "RunContext":
        return self


class PlanContext(Context):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        self.planned: list[Owed] = []
        self._planned_keys: set[str] = set()

    async def call(
        self, call: Call, stand_ins: tuple[int, ...] = (), may_ask_again: bool = False
    ) -> CallResult:
        if saved := saved_result(self.texts, call):
            return saved
        if call.key in self._planned_keys:
            raise NotYetKnown  # A call that is asked for twice is bought once.
        self._planned_keys.add(call.key)
        is_in_a_batch = (
            self.state.batches.label_awaited_by(call.key, call.equivalent_keys) is not None
        )
        planned = PlannedCall(
            self._paying_endpoint(call.endpoint, call.request),
            call.purpose,
            call.request,
            stand_ins,
            may_ask_again=may_ask_again,
            accepted=is_in_a_batch or call.key in self.state.saved_calls.jobs,
            is_in_a_batch=is_in_a_batch,
        )
        self.planned.append(planned)
        raise NotYetKnown

    async def together(self, steps: Sequence[Work[T]]) -> list[T]:
        results: list[T] = []
        try:
            for step in steps:
                try:
                    results.append(await step)
                except NotYetKnown:
                    continue
        finally:
            for step in steps:
                step.close()  # After a mistake in a case, the later steps were never started.
        if len(results) < len(steps):
            raise NotYetKnown
        return results

    def write(self, unit: UnitWritten) -> None:
        """A plan writes nothing."""

    def has_bought(self, result: CallResult) -> bool:
        return False

    def require_run(self, likely_calls: Sequence[Owed] = ()) -> RunContext:
        for call in likely_calls:
            if isinstance(call, PlannedCall) and call.is_a_step:
                call = replace(call, endpoint=self._paying_endpoint(call.endpoint, call.request))
            self.planned.append(call)
        raise NotYetKnown


def planned_calls(work: Callable[[Context], Work[None]], history: History) -> list[Owed]:
    """The calls that some work has yet to buy. Raises InputError for a mistake in its case."""
    context = PlanContext(history)
    try:
        # Nothing in a plan waits, so one step takes the coroutine to its end, with no event loop.
        work(context).send(None)
    except (StopIteration, NotYetKnown):
        return context.planned
    raise AssertionError("work waited for something in a plan; it must call require_run first")
