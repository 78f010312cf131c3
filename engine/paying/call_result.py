"""How a call ended, whether it was just made or is replayed."""

from msgspec import Struct

from ...journal.events import EDITION, AttemptCompleted, Failure, Reply
from ...journal.units import Cause
from ...projections.folds.state import State
from ...projections.folds.texts import Texts
from ..endpoints.endpoint import Call, Endpoint
from ..providers.earlier_replies import read_again


class CallResult(Struct, frozen=True, gc=False):
    attempt: int
    """The last one."""
    ms: int
    reply: Reply | None = None
    failure: Failure | None = None
    verbatim: bool = True
    """The reply is the one in the attempt's completion, not a new reading of its output."""
    redacted: bool = False
    """A secret was removed from what came back."""

    @property
    def cause(self) -> Cause | None:
        """Why there is no complete reply."""
        if self.reply is None:
            return "error"
        return None if self.reply.ending == "complete" else self.reply.ending

    @property
    def attempts(self) -> tuple[int, ...]:
        """The attempt, if its reply can be used."""
        return (self.attempt,) if self.reply else ()

    @property
    def problem(self) -> str:
        return self.failure.message if self.failure else f"the reply was {self.cause}"


def result_of(endpoint: Endpoint, completion: AttemptCompleted) -> CallResult:
    return _result(completion, endpoint.reply_of(completion))


def saved_result(texts: Texts, call: Call) -> CallResult | None:
    """The result of a call that is finished already."""
    completion = texts.saved_reply(call.key)
    for key in call.equivalent_keys:
        completion = completion or texts.saved_reply(key)
    if completion is None:
        return None
    if texts.edition_of(completion) < EDITION and not call.endpoint.self_reporting:
        return _result(completion, read_again(call.endpoint.frozen, completion))
    return result_of(call.endpoint, completion)


def final_failure(state: State, texts: Texts, call: Call) -> CallResult | None:
    """That of a call that had all its tries, in an earlier batch round or a run that waited."""
    failed = state.tries.failed.get(call.key)
    if failed is None or call.key in state.batches.waiting or saved_result(texts, call):
        return None
    completion = texts.event(AttemptCompleted, failed.completion)
    can_never_work = completion.failure is not None and completion.failure.kind == "request"
    has_tries_left = failed.tries < call.endpoint.attempts and call.endpoint.may_resend(completion)
    return result_of(call.endpoint, completion) if can_never_work or not has_tries_left else None


def _result(completion: AttemptCompleted, reply: Reply | None) -> CallResult:
    failure = completion.failure
    if reply is None and failure is None:
        failure = Failure("request", "its output has nothing at the answer path; see the attempt")
    return CallResult(
        completion.attempt,
        completion.ms,
        reply,
        failure,
        verbatim=reply == completion.reply,
        redacted=completion.exchange.redacted,
    )
