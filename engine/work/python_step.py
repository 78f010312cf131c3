"""A user's function as a step of the run.

After a crash the function simply runs again. Its `llm` calls take the paid path, so those that had
finished are replayed.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...journal.events import Purpose
from ...journal.round_specs import without_round
from ...journal.units import Cause
from ...journal.value import digest
from ...projections.folds.state import State
from ...projections.folds.texts import as_text
from ..endpoints.deadline import Deadline
from ..endpoints.endpoint import Endpoint
from ..endpoints.secrets.secrets import REDACTED
from ..experiment.cases import Case
from ..experiment.images import ImageFinder, MissingImageError
from ..paying.call_result import CallResult
from ..paying.planned_call import PlannedCall
from ..usercode.executor import Returned
from ..usercode.loading import UserFunction
from ..usercode.sdks import SdkWatch
from .context import RunContext
from .llm import LlmCalls, holds_an_answer
from .own_spending import OwnSpending
from .streak import Streak

ASSUMED_REQUEST_BYTES = 2000
_TRIES_AFTER_LOST_WORKERS = 3


class StepResult(Struct, frozen=True):
    value: Any
    cause: Cause | None
    error: str
    attempts: tuple[int, ...]
    ms: int
    redacted: bool = False
    """A secret was removed from its value."""
    not_finite: bool = False
    has_transcript: bool = False
    images: dict[str, str] = {}
    """The files that it sent, of those that its case names."""


class PythonStep:
    def __init__(
        self,
        function: UserFunction,
        models: Mapping[str, Endpoint] | None,
        models_are_listed: bool,
        timeout: float | None,
        spending: OwnSpending,
        images: ImageFinder,
    ) -> None:
        """`models` are those that it may call, or None if the function does not take `llm`."""
        self._function = function
        self._takes_llm = models is not None
        self._models = models or {}
        self._streaks = {name: Streak(model) for name, model in self._models.items()}
        self._timeout = timeout
        self._spending = spending
        self._images = images
        self._first_guess = self._guess_from_source(models_are_listed)
        identities = {name: model.reply_identity for name, model in self._models.items()}
        self.identity = digest(function.reference, function.sources, identities)

    @property
    def sdk(self) -> str | None:
        return self._spending.sdk

    def likely_calls(self, state: State, spec: str, purpose: Purpose) -> list[PlannedCall]:
        """The most calls that one of its units has made, or else a guess from its source."""
        most_made = state.observed_costs.python_calls.get(without_round(spec))
        endpoints: list[Endpoint] = []
        if most_made:
            for model in self._models.values():
                endpoints += [model] * most_made.get(model.digest, 0)
        else:
            # That it has made no call so far does not mean that the next case will make none.
            endpoints = self._first_guess
        return [
            PlannedCall(
                endpoint,
                purpose,
                endpoint.assumed_request(ASSUMED_REQUEST_BYTES),
                guessed=True,
                untried=most_made is None,
            )
            for endpoint in endpoints
        ]

    async def run(
        self, context: RunContext, purpose: Purpose, case: Case, *arguments: Any
    ) -> StepResult:
        """The function is given the case's fields, then `arguments`, then `llm` if it takes it."""
        tries = 0
        while True:
            tries += 1
            context.paid_path.admission.raise_if_stopped()
            deadline = Deadline(self._timeout)
            calls = LlmCalls(
                context, self._models, self._streaks, purpose, case, deadline, self._images
            )
            llm = calls.llm if self._takes_llm else None
            sdks = SdkWatch()
            try:
                async with deadline:
                    given = [case.fields, *arguments]
                    returned = await context.executor.run(self._function, given, llm)
            except TimeoutError:
                error = f"The function did not return within {self._timeout:g} s."
                returned = Returned(error=error)
            self._spending.note_sdks(sdks.newly_loaded())
            ms, results = await calls.finish()
            if not returned.lost or tries == _TRIES_AFTER_LOST_WORKERS:
                break

        secrets = context.paid_path.secrets
        attempts = tuple(sorted(result.attempt for result in results if result.reply))
        error = returned.error or _outage_in(results)
        if error:
            result = StepResult(None, _cause_of(error, results), secrets.scrub(error), attempts, ms)
        else:
            value = secrets.scrub_value(returned.value)
            lost_a_secret = value != returned.value or any(each.redacted for each in results)
            redacted = returned.redacted or (lost_a_secret and REDACTED in as_text(value))
            result = StepResult(value, None, "", attempts, ms, redacted, returned.not_finite)
        sent = calls.requests
        return replace(result, has_transcript=sent.has_transcript, images=sent.files_of(case))

    def images_now(self, sent: Mapping[str, str]) -> dict[str, str]:
        """A file that has gone may be one that the function made and cleared away."""
        now = dict(sent)
        for name in sent:
            try:
                image = self._images.find_once(name)
                now[name] = image if isinstance(image, str) else image.digest
            except MissingImageError:
                continue
            except ValueError:
                del now[name]  # It is no longer an image.
        return now

    def _guess_from_source(self, models_are_listed: bool) -> list[Endpoint]:
        """The models whose names are quoted in the source, or those listed, or else the first."""
        source = b"".join(self._function.sources.values())
        named = [
            model
            for name, model in self._models.items()
            if f'"{name}"'.encode() in source or f"'{name}'".encode() in source
        ]
        if named:
            return named
        models = list(self._models.values())
        return models if models_are_listed else models[:1]


def _outage_in(results: Sequence[CallResult]) -> str | None:
    """An answer made around an outage is not the application's real answer, so it is not kept."""
    for result in results:
        if result.failure and result.failure.kind != "request":
            return f"A call through llm failed: {result.failure.message}"
    return None


def _cause_of(error: str, results: Sequence[CallResult]) -> Cause:
    """If the function died of a reply with no answer, running it again would only replay that."""
    if "LlmError" in error:
        for result in reversed(results):
            if result.reply and result.cause and not holds_an_answer(result):
                return result.cause
    return "error"
