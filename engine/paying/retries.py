"""What follows a failed attempt: another try, a failed call, or a pause of the whole run."""

import random

from ...journal.events import AttemptCompleted
from ..diagnostics import log
from ..endpoints.endpoint import Endpoint
from ..providers.failures import retry_after
from .admission import Admission
from .rate_limit import RateLimit

MOST_FAILED_CALLS = 10
MOST_THROTTLINGS = 10
LONGEST_WAIT = 300.0
_FIRST_BACKOFF = 0.25
_LONGEST_BACKOFF = 30.0


class Retries:
    """For the calls to one endpoint."""

    def __init__(self, endpoint: Endpoint, rate_limit: RateLimit, admission: Admission) -> None:
        self._endpoint = endpoint
        self._name = endpoint.frozen.model
        self._rate_limit = rate_limit
        self._admission = admission
        self._failed_calls = 0
        """Calls in a row that used up their attempts."""

    def succeeded(self) -> None:
        self._failed_calls = 0
        self._rate_limit.succeeded()

    async def may_try_again(self, failed: AttemptCompleted, tries: int, now: float) -> bool:
        """Waits out any backoff. Raises Paused for a failure that other calls would meet too."""
        failure = failed.failure
        assert failure is not None
        kind, message = failure.kind, failure.message
        log.info("attempt failed", model=self._name, kind=kind, message=message, tries=tries)
        if kind == "request":
            return False

        asked_wait = retry_after(failed.exchange, now) or 0
        if kind in ("account", "config"):
            self._stop(kind, f"cannot be used: {message}")
        elif asked_wait > LONGEST_WAIT:
            self._stop("throttled", f"asks for a wait of {asked_wait:,.0f} s: {message}")
        elif self._rate_limit.throttlings >= MOST_THROTTLINGS:
            self._stop("throttled", f"stays throttled: {message}")
        self._admission.raise_if_stopped()

        if tries >= self._endpoint.attempts or not self._endpoint.may_resend(failed):
            self._count_failed_call(message)
            return False
        # After a throttling, it is the rate limit that makes every call wait.
        if kind == "server":
            await self._admission.sleep(asked_wait or self._backoff(failed.attempt, tries))
        return True

    def _stop(self, code: str, reason: str) -> None:
        self._admission.stop(code, f'"{self._name}" {reason}')

    def _count_failed_call(self, message: str) -> None:
        self._failed_calls += 1
        if self._failed_calls >= MOST_FAILED_CALLS:
            reason = f'{MOST_FAILED_CALLS} calls in a row to "{self._name}" failed: {message}'
            self._admission.stop("provider", reason)

    def _backoff(self, attempt: int, tries: int) -> float:
        longest = min(_FIRST_BACKOFF * 2 ** (tries - 1), _LONGEST_BACKOFF)
        # Seeded by the attempt, so that calls spread out, and a simulated run can be repeated.
        return longest * random.Random(attempt).uniform(0.5, 1)
