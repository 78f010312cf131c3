"""A user's function as a step of the run: its `llm` calls take the paid path, and replay on resume."""

import asyncio
import contextvars
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from ...journal.events import Purpose
from ...journal.units import Cause
from ...journal.value import digest
from ..endpoints.endpoint import Endpoint, Subject
from ..errors import KeyPath, suggest
from ..experiment.cases import Case
from ..files.jsontext import map_text, storable_text
from ..paying.admission import gravest
from ..paying.caller import CallResult
from ..paying.planned_call import PlannedCall
from ..providers.wire import Message, Speaker
from ..usercode.executor import LlmError, Returned
from ..usercode.loading import UserFunction, load_function
from .catalog import Catalog
from .context import History, RunContext

ASSUMED_REQUEST_BYTES = 2000
_TRIES_AFTER_LOST_WORKERS = 3


class Ran(msgspec.Struct, frozen=True):
    value: Any
    cause: Cause | None
    error: str
    attempts: tuple[int, ...]
    ms: int


def load(
    catalog: Catalog, place: KeyPath, reference: str, parameters: Sequence[str]
) -> UserFunction:
    try:
        function = load_function(catalog.experiment.folder, reference)
    except ValueError as error:
        raise catalog.experiment.error(place, catalog.secrets.scrub(str(error))) from None
    if not function.accepts(len(parameters)) and not function.accepts(len(parameters) + 1):
        raise catalog.experiment.error(place, f'"{reference}" must take ({", ".join(parameters)}).')
    return function


class PythonStep:
    """The function takes `parameters`, and then `llm` if it has room for it."""

    def __init__(
        self,
        catalog: Catalog,
        place: KeyPath,
        reference: str,
        parameters: Sequence[str],
        models: list[str] | None,
        timeout: float | None,
    ) -> None:
        self.function = load(catalog, place, reference, parameters)
        self._secrets, self._timeout = catalog.secrets, timeout
        self._takes_llm = self.function.accepts(len(parameters) + 1)
        self._models = catalog.callable_models(models) if self._takes_llm else {}
        source = b"".join(self.function.sources.values())
        # A model whose name is in the source is the best guess at what will be called.
        named = [
            e
            for name, e in self._models.items()
            if any(f"{q}{name}{q}".encode() in source for q in "\"'")
        ]
        self._likely = named or [*self._models.values()][: None if models else 1]
        identities = {name: e.reply_identity for name, e in self._models.items()}
        self.identity = digest(reference, self.function.sources, identities)

    def owed(self, books: History, spec: str, purpose: Purpose) -> list[PlannedCall]:
        seen = books.state.observed_costs.python_calls.get(spec)
        # That it has made no call so far does not mean that the next case will make none.
        endpoints = (
            [e for e in self._models.values() for _ in range(seen.get(e.digest, 0))]
            if seen
            else self._likely
        )
        return [
            PlannedCall(each, purpose, ASSUMED_REQUEST_BYTES, guessed=True, untried=seen is None)
            for each in endpoints
        ]

    async def run(self, desk: RunContext, purpose: Purpose, case: Case, *arguments: Any) -> Ran:
        tries = 0
        while True:
            desk.gate.check()
            tries += 1
            deadline = asyncio.timeout(self._timeout)
            calls = _InnerCalls(desk, self._models, purpose, case, deadline)
            try:
                async with deadline:
                    llm = calls.llm if self._takes_llm else None
                    returned = await desk.executor.run(
                        self.function, [case.fields, *arguments], llm
                    )
            except TimeoutError:
                returned = Returned(
                    error=f"The function did not return within {self._timeout:g} s."
                )
            ms, results = await calls.finish()
            if not returned.lost or tries == _TRIES_AFTER_LOST_WORKERS:
                break
            await desk.recorder.durable()
        attempts = tuple(sorted(attempt for result in results for attempt in result.attempts))
        # An answer made around an outage is not the application's real answer, so it is not kept.
        outage = next(
            (r.failure for r in results if r.failure and r.failure.kind != "request"), None
        )
        error = returned.error or (outage and f"A call through llm failed: {outage.message}")
        if not error:
            return Ran(self._secrets.scrub_value(returned.value), None, "", attempts, ms)
        blocked: list[Cause | None] = (
            [r.cause for r in results if r.cause in ("filtered", "refused")]
            if "LlmError" in error
            else []
        )
        return Ran(
            None, blocked[-1] if blocked else "error", self._secrets.scrub(error), attempts, ms
        )


class _InnerCalls:
    """One execution's `llm`. Calls run as tasks of their own, which the user's code cannot cancel."""

    def __init__(
        self,
        desk: RunContext,
        models: Mapping[str, Endpoint],
        purpose: Purpose,
        case: Case,
        deadline: asyncio.Timeout,
    ) -> None:
        self._desk, self._models, self._purpose, self._case = desk, models, purpose, case
        self._context = contextvars.copy_context()
        self._asked: Counter[tuple[str, str]] = Counter()
        self._tasks: list[asyncio.Task[CallResult]] = []
        self._now = asyncio.get_running_loop().time
        self._began, self._waited = self._now(), 0.0
        self._finished = False
        self._deadline = deadline
        self._time_left: float | None = None

    async def llm(self, model: str, prompt: Any) -> str:
        if self._finished or self._deadline.expired():
            raise LlmError("llm was called after its function had ended.")
        if model not in self._models:
            raise LlmError(f'There is no model "{model}". {suggest(str(model), self._models)}')
        endpoint = self._models[model]
        request = endpoint.request(_messages(prompt))
        # The same prompt asked twice is two samples.
        self._asked[key := (endpoint.frozen.identity, request)] += 1
        call = endpoint.call(
            self._purpose, request, Subject(self._case.fields), "llm", self._asked[key]
        )
        self._tasks.append(
            task := asyncio.create_task(self._desk.call(call), context=self._context.copy())
        )
        began = self._now()
        if (due := self._deadline.when()) is not None:
            # Queueing for a limit or a rate is not the function's doing, so its clock stops meanwhile.
            self._time_left = due - began
            self._deadline.reschedule(None)
        task.add_done_callback(self._restart_clock)
        await asyncio.wait([task])
        result = task.result()
        # Count the call's own duration, whether it was replayed or first had to queue.
        self._waited += self._now() - began - result.ms / 1000
        if result.reply is None or result.cause in ("filtered", "refused"):
            raise LlmError(f'"{model}": {result.problem}')
        return result.reply.text

    def _restart_clock(self, ended: asyncio.Task[CallResult]) -> None:
        if self._time_left is None or self._finished or ended.cancelled():
            return
        if all(task.done() for task in self._tasks) and self._deadline.when() is None:
            self._time_left -= 0 if ended.exception() else ended.result().ms / 1000
            with suppress(RuntimeError):  # The function has ended.
                self._deadline.reschedule(self._now() + self._time_left)

    async def finish(self) -> tuple[int, list[CallResult]]:
        """How long it took, and every call's result. A pause is raised here even if the user caught it."""
        self._finished, elapsed = True, self._now() - self._began
        if self._tasks:
            await asyncio.wait(self._tasks)
        if errors := [error for task in self._tasks if (error := task.exception())]:
            raise gravest(errors)
        results = [task.result() for task in self._tasks]
        return max(
            round((elapsed - self._waited) * 1000), *(result.ms for result in results), 0
        ), results


class _Turn(msgspec.Struct):
    role: Speaker
    content: str


def _messages(prompt: Any) -> list[Message]:
    try:
        given = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        turns = msgspec.convert(map_text(given, storable_text), list[_Turn])
        return [Message.of_text(turn.role, turn.content) for turn in turns]
    except ValueError as error:
        raise TypeError(
            f'llm takes text, or a list of {{"role": ..., "content": text}}: {error}'
        ) from None
