"""The `approve` step. It acts on the world, so it is journaled before it runs and never repeated unasked."""

import asyncio
from typing import Any

from ...journal.events import ApprovalFinished, ApprovalStarted
from ...journal.units import Answer
from ...journal.value import digest
from ..experiment.cases import Case
from ..files.jsontext import as_dict, as_list
from ..usercode.executor import LocalExecutor
from .catalog import Catalog
from .context import RunContext
from .python_step import load

INTERRUPTED = (
    "The approve step began in an earlier run and never ended, so it may have taken effect."
)


class Approval:
    def __init__(self, catalog: Catalog, arm: str, turn: asyncio.Lock, retry: bool) -> None:
        settings = catalog.experiment.settings.arms[arm]
        self._function = load(
            catalog, ("arms", arm, "approve"), settings.approve or "", ("case", "answer")
        )
        self._arm, self._secrets, self._turn, self._retry = arm, catalog.secrets, turn, retry
        # Not its source: mending a grader in the same file must not commit everything a second time.
        self.identity = digest(arm, settings.approve, settings.version)

    def step(self, proposal: Answer) -> str:
        return digest(self.identity, proposal.case, proposal.repeat, proposal.digest)

    async def run(
        self, desk: RunContext, case: Case, proposal: Answer, answer: Any
    ) -> ApprovalFinished:
        step, approvals = self.step(proposal), desk.books.state.saved_calls.approvals
        if step in approvals:
            position = approvals[step]
            interrupted = ApprovalFinished(step, case.content, error=INTERRUPTED)
            earlier = (
                desk.books.texts.event(ApprovalFinished, position) if position else interrupted
            )
            if earlier.error is None or not self._retry:
                return earlier
        # One at a time, as a person would, so that a crash leaves at most one in doubt.
        async with self._turn:
            desk.gate.check()
            await desk.recorder.commit(ApprovalStarted(step, self._arm, case.id, proposal.repeat))
            returned = await LocalExecutor().run(self._function, [case.fields, answer], None)
            state = self._secrets.scrub_value(returned.value)
            approved, refused = (_items(as_dict(state).get(key)) for key in ("approved", "refused"))
            error = returned.error and self._secrets.scrub(returned.error)
            finished = ApprovalFinished(step, case.content, state, approved, refused, error)
            await desk.recorder.commit(finished)
        return finished


def _items(value: Any) -> tuple[Any, ...]:
    return tuple(as_list(value) or ([value] if value else []))
