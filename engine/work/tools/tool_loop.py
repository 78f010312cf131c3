"""An arm whose model is offered tools.

Each step is an ordinary call, and each tool's result is saved. So the loop keeps no place of its
own: after a crash it starts from the top, and all that had finished is replayed.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from ....journal.events import Purpose
from ....journal.round_specs import without_round
from ....projections.folds.state import State
from ...endpoints.endpoint import Endpoint, Request, Subject
from ...experiment.cases import Case
from ...experiment.settings import ArmSettings
from ...paying.call_result import CallResult
from ...paying.planned_call import PlannedCall
from ...providers.conversation import Message, ToolCall, files_in
from ..answer_sources import ChatSource, Draft
from ..context import Context, NotYetKnown
from ..prompt import Prompt
from .tool_calls import answer_of_calls, own_turn
from .toolbox import Toolbox, ToolOutcome, ToolTimeoutError

DEFAULT_MAX_STEPS = 10
_ASSUMED_STEPS = 3
_ASSUMED_BYTES_OF_A_STEP = 1500
"""What a call to a tool and its result add to the next request."""


class _Progress:
    """Of one answer."""

    def __init__(self, messages: list[Message]) -> None:
        self.messages = messages
        self.results: list[CallResult] = []
        self.outcomes: list[ToolOutcome] = []


class ToolLoopSource(ChatSource):
    def __init__(
        self, settings: ArmSettings, prompt: Prompt, endpoint: Endpoint, toolbox: Toolbox
    ) -> None:
        super().__init__(settings, prompt, endpoint)
        self._toolbox = toolbox
        self.notices = toolbox.notices
        self._max_steps = settings.max_steps or DEFAULT_MAX_STEPS
        self.identity = self.identity, toolbox.identity, self._max_steps
        self.other_fields = [*self.other_fields, *toolbox.fields]

    def opening(self, case: Case) -> list[Message]:
        self._toolbox.offered(case)
        return super().opening(case)

    async def draft(self, context: Context, case: Case, purpose: Purpose, spec: str) -> Draft:
        progress = _Progress(self._prompt.messages(case))
        try:
            draft = await self._loop(context, case, purpose, spec, progress)
        except ToolTimeoutError as error:
            draft = Draft(detail=str(error), cause="error", retry=True)
        attempts = [attempt for result in progress.results for attempt in result.attempts]
        ms = sum(step.ms for step in (*progress.results, *progress.outcomes))
        return replace(
            draft,
            has_transcript=True,
            images=files_in(progress.messages),
            attempts=tuple(attempts),
            ms=None if draft.cause == "error" else ms,
            sdk=self._toolbox.sdk,
            tool_runs=tuple(outcome.run for outcome in progress.outcomes if outcome.run),
        )

    async def _loop(
        self, context: Context, case: Case, purpose: Purpose, spec: str, progress: _Progress
    ) -> Draft:
        tools = self._toolbox.offered(case)
        subject = Subject(case.fields, may_invent_calls=self._toolbox.is_rehearsed)
        while True:
            request = self._endpoint.conversation(progress.messages, tools)
            step = len(progress.results) + 1
            later = self._later_steps(context.state, spec, purpose, request, step)
            call = self._endpoint.call(purpose, request, subject, (self._settings.version,))
            try:
                result = await context.call(call)
            except NotYetKnown:
                context.require_run(later)
                raise
            progress.results.append(result)

            turn = own_turn(context, self._endpoint, result)
            calls = turn.all(ToolCall) if turn else []
            if turn is None or not calls:
                self._streak.add(context, result, self._fault_in(result))
                return self._draft_of(result)
            if self._toolbox.ends_the_answer(calls):
                self._streak.add(context, result, None)
                return Draft(answer_of_calls(turn.text, calls), redacted=result.redacted)
            if step == self._max_steps:
                return self._out_of_steps(context, purpose, result)

            progress.messages.append(turn)
            # One at a time, so that a crash leaves at most one of a case's tools in doubt.
            for index, asked in enumerate(calls):
                asked_at = result.attempt, index
                owed = later or [self._later_step(purpose, request, 1)]
                outcome = await self._toolbox.outcome(context, purpose, asked, asked_at, owed)
                progress.outcomes.append(outcome)
                progress.messages.append(Message("tool", (outcome.result,)))

    def _out_of_steps(self, context: Context, purpose: Purpose, result: CallResult) -> Draft:
        setting = f"max_steps of {purpose.arm}"
        self._streak.add(context, result, f"were still calling tools. Raise {setting}")
        detail = f"It was still calling tools at step {self._max_steps}, which is max_steps."
        return Draft(detail=detail, cause="max_steps")

    def _later_steps(
        self, state: State, spec: str, purpose: Purpose, request: Request, step: int
    ) -> Sequence[PlannedCall]:
        """A guess at those after this one: as many as the longest loop so far had."""
        if not self._toolbox.loops:
            return []
        most_made = state.observed_costs.python_calls.get(without_round(spec))
        steps = _ASSUMED_STEPS if most_made is None else max(most_made.values(), default=0)
        count = min(steps, self._max_steps) - step
        later = [self._later_step(purpose, request, ahead) for ahead in range(1, count + 1)]
        if later and most_made is None:
            later[0] = replace(later[0], untried=True)
        return later

    def _later_step(self, purpose: Purpose, request: Request, ahead: int) -> PlannedCall:
        grown = replace(request, input_bytes=request.input_bytes + ahead * _ASSUMED_BYTES_OF_A_STEP)
        return PlannedCall(self._endpoint, purpose, grown, guessed=True, is_a_step=True)
