"""A metered arm's answers.

After a crash or a pause the program simply runs again. Its finished calls are replayed, and only
the rest are bought. An answer that it made around a refusal or an outage is not its real answer,
and is thrown away.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ....journal.events import REDACTED, Purpose
from ....journal.money import to_pico
from ....journal.units import Answer
from ....journal.value import digest
from ....projections.folds.state import State
from ....projections.folds.texts import as_text
from ...endpoints.endpoint import Subject
from ...errors import Place
from ...experiment.cases import Case
from ...experiment.settings import ArmSettings
from ...meter.booking import Terms, Wording
from ...meter.case_limit import CaseLimit
from ...paying.paid_path import PaidPath
from ...paying.planned_case import PlannedCase
from ...usercode.executor import Returned
from ..answer_sources import AnswerSource, Draft
from ..context import Context
from .arms_meter import ArmsMeter
from .execution import Execution
from .programs import Program
from .watch import ArmWatch

if TYPE_CHECKING:
    from ...meter.server import Client

LEAST_SECONDS_TO_IMPORT = 300
"""A timeout that suits one case may be far too short for loading the app."""


class MeteredSource(AnswerSource):
    def __init__(
        self,
        place: Place,
        name: str,
        settings: ArmSettings,
        program: Program,
        meter: ArmsMeter,
        concurrency: int,
        round_name: str | None,
    ) -> None:
        self._place = place
        self._name = name
        self._round = round_name
        self._program = program
        self._meter = meter
        self._max_tokens = settings.max_tokens
        self._max_usd = None if settings.max_usd is None else to_pico(settings.max_usd)
        self._wording = Wording(f"arms.{name}.max_tokens")
        self._slots = asyncio.Semaphore(settings.concurrency or concurrency)
        self._watch = ArmWatch(name)
        self._called_at_import: set[str] = set()
        self.prompt_fields = program.prompt_fields
        own = digest(name, program.identity, settings.max_tokens, settings.version, length=12)
        self._digest = meter.with_models(own)
        self.identity = self._digest
        self._has_work = False
        meter.at_the_start(self._start)

    def has_lapsed(self, answer: Answer) -> bool:
        return answer.cause == "limit" and answer.allowance != self._max_usd

    async def draft(self, context: Context, case: Case, purpose: Purpose, spec: str) -> Draft:
        self._has_work = True  # The plan comes here before the run starts.
        given = self._program.input_for(case)
        case_limit = None
        if self._max_usd is not None:
            case_limit = CaseLimit(digest(spec, case.content, length=16), self._max_usd)
        run = context.require_run([self._planned(context.state, purpose, case_limit)])
        paid_path = run.paid_path
        terms = Terms(
            purpose=purpose,
            wording=self._wording,
            max_tokens=self._max_tokens,
            case_limit=case_limit,
            reservation=run.reservation,
            subject=Subject(case.fields),
        )
        async with self._slots:
            paid_path.admission.raise_if_stopped()
            async with self._program.instance(partial(self._prepare, paid_path)) as instance:
                execution = Execution(paid_path.state, self._meter.server, terms)
                answering = partial(instance.answer, given)
                await execution.run(instance.client, answering, self._program.timeout)
        self._watch.check(paid_path, execution)
        return replace(
            self._draft_of(paid_path, execution),
            attempts=execution.attempts,
            program=self._digest,
            also_called=self._also_called(paid_path.state, execution),
            sdk=self._program.unseen_sdk,
        )

    def _planned(self, state: State, purpose: Purpose, case_limit: CaseLimit | None) -> PlannedCase:
        left = case_limit.left(state) if case_limit else None
        sample = state.metered_cases.sample_for(self._name, self._digest)
        is_simulated = self._meter.simulates_any(sample.endpoints if sample else ())
        return PlannedCase(purpose, self._digest, state.metered_cases, left, is_simulated)

    async def _start(self, paid_path: PaidPath) -> None:
        """The first worker starts alone, so that the others replay any calls of the import."""
        if self._has_work:
            async with self._program.instance(partial(self._prepare, paid_path)):
                pass

    async def _prepare(
        self, paid_path: PaidPath, client: "Client", work: Callable[[], Awaitable[Returned]]
    ) -> None:
        paid_path.admission.raise_if_stopped()
        purpose = Purpose("arm", arm=self._name, round=self._round)
        terms = Terms(purpose=purpose, wording=self._wording, max_tokens=self._max_tokens)
        execution = Execution(paid_path.state, self._meter.server, terms)
        timeout = self._program.timeout
        await execution.run(client, work, timeout and max(timeout, LEAST_SECONDS_TO_IMPORT))
        self._watch.check(paid_path, execution)
        if error := execution.error():
            raise self._place.at("python").error(paid_path.secrets.scrub_error(error))
        self._called_at_import |= execution.endpoints

    def _draft_of(self, paid_path: PaidPath, execution: Execution) -> Draft:
        secrets = paid_path.secrets
        booking = execution.booking
        if booking.refusal:
            case_limit = booking.terms.case_limit
            assert case_limit is not None, "any other refusal pauses the run"
            # Settling an unknown cost may make room.
            retry = case_limit.used(paid_path.state).unknown > 0
            detail = booking.refusal.message
            return Draft(detail=detail, cause="limit", retry=retry, case_limit=case_limit.usd)
        error = execution.error()
        if error is None and execution.returned.value is None:
            error = "The function returned None. Return the answer."
        if error:
            return Draft(detail=secrets.scrub_error(error), cause="error", retry=True)
        value = secrets.scrub_value(execution.returned.value)
        lost_a_secret = value != execution.returned.value or execution.used_redacted_reply
        return Draft(value, ms=execution.ms, redacted=lost_a_secret and REDACTED in as_text(value))

    def _also_called(self, state: State, execution: Execution) -> tuple[str, ...]:
        replied = {state.ledger.entries[attempt].endpoint for attempt in execution.attempts}
        return tuple(sorted((self._called_at_import | execution.endpoints) - replied))
