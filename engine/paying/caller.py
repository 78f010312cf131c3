"""The life of a call:

    saved already? -> admit a hold -> AttemptStarted (durable) -> send -> AttemptCompleted

Arms, judges, seats, calibration, retries and users' Python all come through `Caller.call`.
"""

import asyncio
import random
from typing import Any

import structlog
from msgspec import Struct

from ...journal.events import AttemptCompleted, AttemptStarted, Exchange, Failure, Reply, Role
from ...journal.units import Cause
from ...projections.folds.budget import NOTHING, Amount
from ...projections.folds.texts import Texts
from ..endpoints.endpoint import Attempt, Call, Endpoint, StillRunningError
from ..endpoints.network import Network
from ..errors import InputError
from ..providers.completion import complete
from ..providers.failures import retry_after
from ..work.catalog import Catalog
from .admission import Admission, Paused, Reservation
from .planned_call import owed_for
from .rate_limit import RateLimit
from .recorder import Recorder

log = structlog.get_logger()

MOST_FAILED_CALLS = 10
MOST_THROTTLINGS = 10
LONGEST_WAIT = 300.0
_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.25, 30.0


class CallResult(Struct, frozen=True, gc=False):
    attempt: int
    ms: int
    reply: Reply | None = None
    failure: Failure | None = None
    verbatim: bool = True
    """The reply is the one in the attempt's completion, not a new reading of its output."""

    @property
    def cause(self) -> Cause | None:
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
    reply, failure = endpoint.reply_of(completion), completion.failure
    if reply is None and failure is None:
        failure = Failure("request", "its output has nothing at the answer path; see the attempt")
    return CallResult(completion.attempt, completion.ms, reply, failure, reply == completion.reply)


class Caller:
    def __init__(
        self, recorder: Recorder, gate: Admission, texts: Texts, catalog: Catalog, offline: bool
    ) -> None:
        self._recorder, self._state, self._gate = recorder, recorder.state, gate
        self._texts, self._catalog, self._secrets = texts, catalog, catalog.secrets
        self._concurrency, self._offline = catalog.experiment.settings.concurrency, offline
        self._slots = asyncio.Semaphore(self._concurrency)
        self._lanes: dict[Endpoint, RateLimit] = {}
        self._now = asyncio.get_running_loop().time
        self._sending: set[asyncio.Task[Any]] = set()
        self._network = Network()
        self.jobs_left: list[str] = []
        """Why each job that this run gave up waiting for has not settled."""

    async def call(self, call: Call, ticket: Reservation) -> CallResult:
        """Raises Paused if the call can be neither replayed nor made."""
        endpoint = call.endpoint
        if position := self._state.saved_calls.replies.get(call.key):
            return result_of(endpoint, self._texts.event(AttemptCompleted, position))
        if self._offline:
            raise Paused
        lane = self._lanes.get(endpoint) or self._open_lane(endpoint, call.purpose.role)
        tries = 0
        while True:
            tries += 1
            async with lane:
                completion = await self._attempt(call, lane, ticket)
            if completion.failure is None:
                lane.succeeded()
            elif await self._may_retry(endpoint, lane, completion, completion.failure, tries):
                continue
            return result_of(endpoint, completion)

    async def close(self) -> None:
        """End whatever is still being sent, including calls that users' Python was waiting for."""
        if sending := list(self._sending):
            for task in sending:
                task.cancel()
            await asyncio.wait(sending, timeout=1)
        await self._network.close()

    def _open_lane(self, endpoint: Endpoint, role: Role) -> RateLimit:
        # The plan has checked the endpoints that it knew would be called. Users' Python may call others.
        try:
            self._catalog.require_price(endpoint, role, self._state.budget.limits)
            endpoint.prepare()
        except InputError as error:
            self._gate.stop("config", str(error))
            raise Paused from None
        return self._lanes.setdefault(endpoint, RateLimit(endpoint, self._concurrency))

    async def _attempt(self, call: Call, lane: RateLimit, ticket: Reservation) -> AttemptCompleted:
        role, gate, owed = call.purpose.role, self._gate, owed_for(self._state, call)
        while True:
            async with self._slots:
                while True:
                    usd, tokens = owed.hold(self._state.observed_costs)
                    hold = Amount(usd or 0, 1, tokens, 1)
                    if await gate.wait_for_room(role, NOTHING if owed.reattach else hold, ticket):
                        break
                if (delay := lane.delay(tokens)) <= 0:
                    # Nothing is awaited between finding room and taking it.
                    job = self._state.saved_calls.jobs.get(call.key)
                    position = job.attempt if job else self._start(call, usd, tokens)
                    claim, pace, completion = (
                        gate.begin_attempt(role, hold, ticket),
                        lane.sent(tokens),
                        None,
                    )
                    try:
                        completion = await self._send(call, position, job.job_id if job else None)
                        self._adjust_pace(lane, pace, completion)
                        return completion
                    finally:
                        gate.land(
                            role,
                            hold,
                            ticket,
                            claim if completion and completion.failure else NOTHING,
                        )
            await gate.sleep(delay)

    def _start(self, call: Call, hold: int | None, tokens: int) -> int:
        request = self._secrets.scrub(call.request)
        started = AttemptStarted(
            call.key, call.purpose, call.endpoint.digest, hold, tokens, request
        )
        return self._recorder.append(started).position

    async def _send(self, call: Call, position: int, job_id: str | None) -> AttemptCompleted:
        ledger, recorder = self._state.ledger, self._recorder
        attempt_id, entry = ledger.attempt_id(position), ledger.entries[position]
        attempt = Attempt(
            call,
            position,
            attempt_id,
            entry.run,
            self._network,
            recorder.commit,
            self._gate.sleep,
            job_id,
        )
        task = asyncio.current_task()
        assert task is not None
        self._sending.add(task)
        try:
            await recorder.durable()
            began = self._now()
            exchange = self._scrubbed(await call.endpoint.send(attempt))
        except StillRunningError as error:
            self.jobs_left.append(str(error))
            raise Paused from None
        finally:
            self._sending.discard(task)
        ms = (
            int(recorder.now() * 1000) - entry.at if job_id else round((self._now() - began) * 1000)
        )
        completion = complete(
            ledger.endpoints[entry.endpoint],
            position,
            entry.at,
            ms,
            exchange,
            call.endpoint.frozen.paths,
        )
        recorder.append(completion)
        log.debug(
            "attempt",
            attempt=attempt_id,
            model=call.endpoint.frozen.model,
            case=call.purpose.case,
            outcome=completion.outcome,
            status=exchange.status,
            ms=ms,
        )
        return completion

    def _scrubbed(self, exchange: Exchange) -> Exchange:
        scrub = self._secrets.scrub
        headers = {name: scrub(value) for name, value in exchange.headers.items()}
        return Exchange(
            exchange.status, headers, scrub(exchange.body), scrub(exchange.error), exchange.unsent
        )

    def _adjust_pace(
        self, lane: RateLimit, pace: list[float], completion: AttemptCompleted
    ) -> None:
        if completion.usage or completion.outcome == "void":
            pace[1] = completion.usage.total if completion.usage else 0
        if completion.failure and completion.failure.kind == "throttled":
            lane.throttled(pace[0], retry_after(completion.exchange, self._recorder.now()))

    async def _may_retry(
        self,
        endpoint: Endpoint,
        lane: RateLimit,
        completion: AttemptCompleted,
        failure: Failure,
        tries: int,
    ) -> bool:
        """Waits out any backoff. Raises Paused for a failure that other calls would meet too."""
        name, asked = endpoint.frozen.model, retry_after(completion.exchange, self._recorder.now())
        log.info(
            "attempt failed", model=name, kind=failure.kind, message=failure.message, tries=tries
        )
        if failure.kind == "request":
            return False
        if failure.kind in ("account", "config"):
            self._gate.stop(failure.kind, f'"{name}" cannot be used: {failure.message}')
        elif (asked or 0) > LONGEST_WAIT or lane.throttlings >= MOST_THROTTLINGS:
            wait = (
                f" asks for a wait of {asked:,.0f} s"
                if (asked or 0) > LONGEST_WAIT
                else " stays throttled"
            )
            self._gate.stop("throttled", f'"{name}"{wait}: {failure.message}')
        self._gate.check()
        if tries < endpoint.attempts and (endpoint.resends_unknown or completion.outcome == "void"):
            if failure.kind == "server":
                backoff = min(_FIRST_BACKOFF * 2 ** (tries - 1), _LONGEST_BACKOFF)
                await self._gate.sleep(
                    asked or backoff * random.Random(completion.attempt).uniform(0.5, 1)
                )
            return True
        lane.failed_calls += 1
        if lane.failed_calls >= MOST_FAILED_CALLS:
            self._gate.stop(
                "provider",
                f'{MOST_FAILED_CALLS} calls in a row to "{name}" failed: {failure.message}',
            )
        return False
