"""A `job` with no id and no poll: one HTTP request, whose reply holds the answer."""

from msgspec.structs import replace

from ....journal.events import AttemptCompleted, Exchange
from ....journal.value import digest
from ...providers.statuses import ACCEPTED, INTERNAL_ERROR
from ..endpoint import Attempt
from .job import SubmittingEndpoint


class PlainJobEndpoint(SubmittingEndpoint):
    async def submit(self, attempt: Attempt) -> Exchange:
        reply = await self._send_submission(attempt)
        if reply.status == ACCEPTED:
            # A receipt may well have something, such as "queued", at the answer's path.
            problem = "HTTP 202 says that the answer comes later; give the job id and poll"
            return replace(reply, error=problem)
        return reply

    def may_resend(self, failed: AttemptCompleted) -> bool:
        """The service has said that it gave up, so nothing of that attempt is still running."""
        return failed.exchange.status == INTERNAL_ERROR or super().may_resend(failed)

    def _identity_with(self, headers: dict[str, str], version: str | None) -> str:
        """Not a polled job's, or adding `poll` would find the saved receipts and take them."""
        return digest(headers, version, "plain")
