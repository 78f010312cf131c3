"""How a call ended, whether it was just made or is replayed."""

from msgspec import Struct

from ...journal.events import AttemptCompleted, Failure, Reply
from ...journal.units import Cause
from ...projections.folds.texts import Texts
from ..endpoints.endpoint import Call, Endpoint


class CallResult(Struct, frozen=True, gc=False):
    attempt: int
    """The last one."""
    ms: int
    reply: Reply | None = None
    failure: Failure | None = None
    verbatim: bool = True
    """The reply is the one in the attempt's completion, not a new reading of its output."""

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
    reply = endpoint.reply_of(completion)
    failure = completion.failure
    if reply is None and failure is None:
        failure = Failure("request", "its output has nothing at the answer path; see the attempt")
    verbatim = reply == completion.reply
    return CallResult(completion.attempt, completion.ms, reply, failure, verbatim)


def saved_result(texts: Texts, call: Call) -> CallResult | None:
    """The result of a call that is finished already."""
    completion = texts.saved_reply(call.key)
    return result_of(call.endpoint, completion) if completion else None
