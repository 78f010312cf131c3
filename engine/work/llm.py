"""The `llm` that users' Python is given, for one execution of a function.

Each call runs as a task of its own, which the user's code cannot cancel: once it is sent it is paid
for, so its reply is always journaled.

Time spent queueing for a limit or a rate is not the function's doing. So its timeout stops while a
call is open, and is then charged the call's own duration.
"""

import asyncio
import contextvars
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ...journal.events import Purpose
from ..endpoints.deadline import Deadline, running_clock
from ..endpoints.endpoint import Call, Endpoint, Subject
from ..errors import suggest
from ..experiment.cases import Case
from ..experiment.images import ImageFinder
from ..paying.admission import error_to_raise
from ..paying.call_result import CallResult
from ..usercode.users_llm import Asked, LlmError
from .context import RunContext
from .llm_requests import LlmRequests
from .reasoning import without_reasoning
from .streak import Streak


class LlmCalls:
    def __init__(
        self,
        context: RunContext,
        models: Mapping[str, Endpoint],
        streaks: Mapping[str, Streak],
        purpose: Purpose,
        case: Case,
        deadline: Deadline,
        finder: ImageFinder,
    ) -> None:
        self.requests = LlmRequests(context, finder)
        self._context = context
        self._models = models
        self._streaks = streaks
        self._purpose = purpose
        self._subject = Subject(case.fields)
        self._deadline = deadline
        # The engine's own, so that the user's decimal precision and the like cannot reach a call.
        self._variables = contextvars.copy_context()
        self._times_asked: Counter[tuple[str, str]] = Counter()
        self._tasks: list[asyncio.Task[CallResult]] = []
        self._now = running_clock().now
        self._began = self._now()
        self._seconds_queued = 0.0
        self._seconds_left: float | None = None
        """Of the timeout, as of when it was last stopped."""
        self._finished = False

    async def llm(self, asked: Asked) -> Any:
        model = asked.model
        if self._finished or self._deadline.expired():
            raise LlmError("llm was called after its function had ended.")
        if model not in self._models:
            raise LlmError(f'There is no model "{model}". {suggest(str(model), self._models)}')
        call = self._call_for(self._models[model], asked)
        calling = self._context.call_directly(call)
        task = asyncio.create_task(calling, context=self._variables.copy())
        self._tasks.append(task)
        began = self._now()
        self._stop_clock()
        task.add_done_callback(self._restart_clock)
        await asyncio.wait([task])  # Unlike awaiting the task, this does not pass a cancel on.
        result = task.result()
        # Negative for a replayed call, so that it too counts for as long as it once took.
        self._seconds_queued += self._now() - began - result.ms / 1000
        streak = self._streaks[model]
        wants_calls = asked.wants_whole_reply and result.cause == "tool_call"
        is_usable = wants_calls or holds_an_answer(result)
        streak.add(self._context, result, None if is_usable else streak.fault_in(result))
        if result.reply is None or not is_usable:
            cure = ". llm.reply returns its calls" if result.cause == "tool_call" else ""
            raise LlmError(f'"{model}": {result.problem}{cure}')
        if asked.wants_whole_reply:
            return self.requests.whole_reply(self._models[model], result)
        return result.reply.text

    async def finish(self) -> tuple[int, list[CallResult]]:
        """The function's time in milliseconds, and every call's result.

        A pause is raised here even if the user's code caught it.
        """
        self._finished = True
        elapsed = self._now() - self._began
        if self._tasks:
            await asyncio.wait(self._tasks)
        errors = [task.exception() for task in self._tasks]
        if any(errors):
            raise error_to_raise([error for error in errors if error])
        results = [task.result() for task in self._tasks]
        # Calls that queued side by side are each taken off, so the longest call is a floor.
        longest_call = max((result.ms for result in results), default=0)
        return max(round((elapsed - self._seconds_queued) * 1000), longest_call, 0), results

    def _call_for(self, endpoint: Endpoint, given: Asked) -> Call:
        request = self.requests.request(endpoint, given)
        # The same prompt asked twice is two samples.
        asked = endpoint.frozen.identity, request.text
        self._times_asked[asked] += 1
        apart = "llm", self._times_asked[asked]
        return endpoint.call(self._purpose, request, self._subject, apart)

    def _stop_clock(self) -> None:
        due = self._deadline.when()
        if due is not None:
            self._seconds_left = due - self._now()
            self._deadline.reschedule(None)

    def _restart_clock(self, ended: asyncio.Task[CallResult]) -> None:
        if self._seconds_left is None or self._finished or ended.cancelled():
            return
        is_running = self._deadline.when() is not None
        if is_running or not all(task.done() for task in self._tasks):
            return
        if ended.exception() is None:
            self._seconds_left -= ended.result().ms / 1000
        self._deadline.reschedule(self._now() + self._seconds_left)


def holds_an_answer(result: CallResult) -> bool:
    """A function is given a reply that was cut off, if it has come as far as some answer."""
    if result.reply and result.cause == "truncated":
        return bool(without_reasoning(result.reply.text))
    return result.cause is None
