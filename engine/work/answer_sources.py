"""Where an arm's answers come from: a column, a prompt, a remote job or users' Python."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from ...journal.events import Purpose
from ...journal.units import Answer, Cause
from ...projections.folds.texts import value_of
from ...projections.formatting import Notice
from ..endpoints.endpoint import ASSUMED_REPLY_BYTES, Call, Endpoint, Request, Subject
from ..endpoints.secrets.secrets import REDACTED
from ..errors import Place, suggest
from ..experiment.cases import Case
from ..experiment.settings import ArmSettings
from ..paying.call_result import CallResult
from ..providers.conversation import Message, files_in
from ..providers.presets import family_of
from .context import Context
from .prompt import Prompt
from .python_step import PythonStep
from .reasoning import without_reasoning
from .streak import Streak

if TYPE_CHECKING:
    from ..endpoints.jobs.job import SubmittingEndpoint


class Draft(Struct, frozen=True):
    """An answer before it is filed. The fields after `detail` are those of the `Answer` unit."""

    value: Any = None
    detail: str = ""
    """What went wrong."""
    cause: Cause | None = None
    retry: bool = False
    attempts: tuple[int, ...] = ()
    ms: int | None = None
    is_reply: bool = False
    from_python: bool = False
    step: str | None = None
    sdk: str | None = None
    redacted: bool = False
    program: str | None = None
    also_called: tuple[str, ...] = ()
    case_limit: int | None = None
    has_transcript: bool = False
    tool_runs: tuple[str, ...] | None = None
    images: dict[str, str] = {}


class AnswerSource(ABC):
    identity: object
    """All that can change an answer. It is in the arm's spec, so it must stay as it is."""
    family: str | None = None
    prompt_fields: Sequence[str] = ()
    """The fields that its prompts use, which judges are shown as the input."""
    other_fields: Sequence[str] = ()
    """Those that give its images and its tools."""
    notices: Sequence[Notice] = ()
    is_a_chat = False
    """Whether its requests have turns, images or tools."""
    longest_answer = ASSUMED_REPLY_BYTES
    """In bytes, for planning the calls that will quote an answer."""

    @abstractmethod
    async def draft(self, context: Context, case: Case, purpose: Purpose, spec: str) -> Draft:
        """`spec` is what the answer will be filed under."""

    async def read_again(
        self, context: Context, case: Case, purpose: Purpose, saved: Draft
    ) -> Draft:
        """An answer that an earlier edition filed, by today's rules. Nothing is run or bought."""
        return saved

    def opening(self, case: Case) -> list[Message]:
        """What a chat opens with. Raises InputError for a mistake in the case."""
        return []

    def images_now(self, answer: Answer, case: Case) -> dict[str, str]:
        """What its `images` would be if it were made again."""
        return answer.images

    def has_lapsed(self, answer: Answer) -> bool:
        """Whether it has no result because of a setting that has been changed since."""
        return False


class ColumnSource(AnswerSource):
    def __init__(self, place: Place, column: str) -> None:
        self._place = place
        self._column = column
        self.identity = column

    async def draft(self, context: Context, case: Case, purpose: Purpose, spec: str) -> Draft:
        if self._column not in case.fields:
            hint = suggest(self._column, case.fields)
            raise self._place.error(f'{case.where} has no column "{self._column}". {hint}')
        value = case.fields[self._column]
        if value is None:
            return Draft(detail="The column is null.", cause="error")
        return Draft(value)


class _OneCallSource(AnswerSource):
    """Makes one call for each answer."""

    def __init__(self, settings: ArmSettings, endpoint: Endpoint, wording: object) -> None:
        self._settings = settings
        self._endpoint = endpoint
        self._streak = Streak(endpoint)
        self.identity = endpoint.reply_identity, wording
        self.longest_answer = endpoint.longest_reply
        self.family = endpoint.frozen.family
        if not self.family and endpoint.frozen.name:
            self.family = family_of(endpoint.frozen.name)

    @abstractmethod
    def _request(self, case: Case) -> Request: ...

    async def draft(self, context: Context, case: Case, purpose: Purpose, spec: str) -> Draft:
        result = await context.call(self._call(case, purpose))
        self._streak.add(context, result, self._fault_in(result))
        return self._draft_of(result)

    async def read_again(
        self, context: Context, case: Case, purpose: Purpose, saved: Draft
    ) -> Draft:
        # By the key that it was bought under, since a template may not give the same text twice.
        key = context.state.ledger.entries[saved.attempts[0]].call
        return self._draft_of(await context.call(replace(self._call(case, purpose), key=key)))

    def _call(self, case: Case, purpose: Purpose) -> Call:
        request = self._request(case)
        apart = (self._settings.version,)
        return self._endpoint.call(purpose, request, Subject(case.fields), apart)

    def _fault_in(self, result: CallResult) -> str | None:
        is_graded_as_it_stands = result.cause == "truncated" and self._settings.grade_truncated
        if is_graded_as_it_stands and result.reply and without_reasoning(result.reply.text):
            return None
        return self._streak.fault_in(result)

    def _draft_of(self, result: CallResult) -> Draft:
        if result.reply is None:
            return Draft(detail=result.problem, cause="error", retry=True)
        cause = result.cause
        if cause == "truncated" and self._settings.grade_truncated:
            cause = None
        return Draft(
            value_of(result.reply),
            detail=result.problem if cause else "",
            cause=cause,
            attempts=result.attempts,
            ms=result.ms,
            is_reply=result.verbatim,
            redacted=result.redacted and REDACTED in result.reply.text,
        )


class PromptSource(_OneCallSource):
    """A model or a command."""

    def __init__(
        self, settings: ArmSettings, prompt: Prompt, endpoint: Endpoint, *more_wording: object
    ) -> None:
        self._prompt = prompt
        self.prompt_fields = prompt.fields
        wording = settings.prompt, settings.system, settings.grade_truncated, *more_wording
        super().__init__(settings, endpoint, wording)

    def _request(self, case: Case) -> Request:
        return self._endpoint.request(self._prompt.messages(case))


class ChatSource(PromptSource):
    """A model that is sent turns or images."""

    is_a_chat = True

    def __init__(self, settings: ArmSettings, prompt: Prompt, endpoint: Endpoint) -> None:
        super().__init__(settings, prompt, endpoint, settings.messages, settings.images)
        self.other_fields = prompt.image_fields

    def opening(self, case: Case) -> list[Message]:
        return self._prompt.messages(case)

    def _request(self, case: Case) -> Request:
        return self._endpoint.conversation(self._prompt.messages(case))

    async def draft(self, context: Context, case: Case, purpose: Purpose, spec: str) -> Draft:
        draft = await super().draft(context, case, purpose, spec)
        return replace(draft, has_transcript=True, images=files_in(self._prompt.messages(case)))

    async def read_again(
        self, context: Context, case: Case, purpose: Purpose, saved: Draft
    ) -> Draft:
        """Every step and every tool's result is replayed."""
        return await self.draft(context, case, purpose, spec="")

    def images_now(self, answer: Answer, case: Case) -> dict[str, str]:
        return files_in(self._prompt.messages(case))


class JobSource(_OneCallSource):
    def __init__(self, settings: ArmSettings, job: "SubmittingEndpoint") -> None:
        self._job = job
        self.prompt_fields = job.fields
        super().__init__(settings, job, job.wording)

    def _request(self, case: Case) -> Request:
        return self._job.submission(case.fields, case.where)


class PythonSource(AnswerSource):
    def __init__(self, step: PythonStep) -> None:
        self._step = step
        self.identity = step.identity

    async def draft(self, context: Context, case: Case, purpose: Purpose, spec: str) -> Draft:
        run_context = context.require_run(self._step.likely_calls(context.state, spec, purpose))
        result = await self._step.run(run_context, purpose, case)
        cause = result.cause
        detail = result.error
        if cause is None and result.value is None:
            cause = "error"
            detail = "The function returned None. Return the answer."
        return Draft(
            result.value,
            detail=detail,
            cause=cause,
            retry=cause == "error",
            attempts=result.attempts,
            ms=None if cause else result.ms,
            from_python=True,
            sdk=self._step.sdk,
            redacted=result.redacted,
            has_transcript=result.has_transcript,
            images=result.images,
        )

    def images_now(self, answer: Answer, case: Case) -> dict[str, str]:
        return self._step.images_now(answer.images)

    async def read_again(
        self, context: Context, case: Case, purpose: Purpose, saved: Draft
    ) -> Draft:
        return replace(saved, sdk=self._step.sdk)
