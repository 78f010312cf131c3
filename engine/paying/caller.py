"""The life of a call:

    saved already? -> admit a hold -> AttemptStarted (durable) -> submit -> AttemptCompleted
                                                                   |              ^
                                                     JobAccepted (durable) -> collect

Arms, judges, seats, calibration, retries and users' Python all come through `Caller.call`. A
program's own requests come through `Caller.relay`, which is one such attempt and no more. A call
that goes in a batch is handed to the `Batcher`.
"""

import asyncio

from ...journal.events import AttemptCompleted, AttemptStarted, Role
from ...projections.folds.budget import NOTHING, open_attempt
from ..endpoints.endpoint import Call, Endpoint, Hold
from ..endpoints.secrets.secrets import Secrets
from ..errors import InputError
from ..providers.failures import retry_after
from .admission import Admission, Paused
from .batches.batcher import Batcher
from .budget_admission import BudgetAdmission
from .call_result import CallResult, result_of, saved_result
from .expiring_keys import ExpiringKeys, was_refused
from .images import store_images
from .rate_limit import RateLimit, Slot
from .recorder import Recorder
from .required_prices import require_price
from .reservations import Reservation
from .retries import Retries
from .sender import Sender
from .trials import Trials
from .turns import Gate, Turns


class Caller:
    def __init__(
        self,
        recorder: Recorder,
        admission: Admission,
        shared: BudgetAdmission,
        trials: Trials,
        secrets: Secrets,
        batcher: Batcher,
        concurrency: int,
        offline: bool,
    ) -> None:
        self._recorder = recorder
        self._state = recorder.state
        self._admission = admission
        self._shared = shared
        self._trials = trials
        self._secrets = secrets
        self._batcher = batcher
        self._concurrency = concurrency
        self._offline = offline
        self._slots = asyncio.Semaphore(concurrency)
        self._rate_limits: dict[Endpoint, RateLimit] = {}
        self._relayed_rate_limits: dict[str, RateLimit] = {}
        """By model, since one that programs call has an endpoint for each kind of request."""
        self._retries: dict[Endpoint, Retries] = {}
        self._being_bought: dict[str, asyncio.Event] = {}
        self.keys = ExpiringKeys(admission, secrets)
        self._turns = Turns(self._state, admission, shared, trials, self.keys)
        self.sender = Sender(recorder, admission, secrets)

    async def call(self, call: Call, reservation: Reservation | None) -> CallResult:
        """Raises Paused if the call can be neither replayed nor made."""
        # The same call twice at once is still one call: the second gets the first's reply.
        while call.key in self._being_bought:
            await self._being_bought[call.key].wait()
        if saved := saved_result(self._recorder.texts, call):
            return saved
        if self._offline:
            raise Paused
        is_in_a_batch = self._state.batches.label_awaited_by(call.key, call.equivalent_keys)
        if call.endpoint.frozen.batched or is_in_a_batch:
            self._defer(call, reservation, is_new=not is_in_a_batch)
            raise Paused
        self._being_bought[call.key] = asyncio.Event()
        try:
            return await self._buy(call, reservation)
        finally:
            self._being_bought.pop(call.key).set()

    async def relay(
        self, call: Call, gate: Gate, reservation: Reservation | None
    ) -> AttemptCompleted:
        """Returns once the completion is on disk. It is neither replayed nor retried here."""
        if call.endpoint not in self._rate_limits:
            self._prepare(call.endpoint, call.purpose.role)
        completion = await self._attempt(call, self._rate_limits[call.endpoint], reservation, gate)
        # A stream's last chunks may still be on their way to the program.
        await self._recorder.durable(is_alone=not (self.sender.is_busy or gate.is_streamed))
        return completion

    async def close(self) -> None:
        await self.sender.close(also=self.keys.renewals)

    def _defer(self, call: Call, reservation: Reservation | None, is_new: bool) -> None:
        if is_new:
            _require_room_for_panel(call, reservation)
        if reservation:
            reservation.waits_for_batch = True
        self._batcher.defer(call)

    async def _buy(self, call: Call, reservation: Reservation | None) -> CallResult:
        endpoint = call.endpoint
        if endpoint not in self._rate_limits:
            self._prepare(endpoint, call.purpose.role)
        _require_room_for_panel(call, reservation)
        rate_limit = self._rate_limits[endpoint]
        retries = self._retries[endpoint]
        tries = 0
        while True:
            tries += 1
            completion = await self._attempt(call, rate_limit, reservation, is_retry=tries > 1)
            if completion.failure is None:
                retries.succeeded()
                break
            if not await retries.may_try_again(completion, tries, self._recorder.now()):
                break
        return result_of(endpoint, completion)

    def _prepare(self, endpoint: Endpoint, role: Role) -> None:
        """A plan checks the endpoints that it knows of. Users' Python may call others."""
        if endpoint.digest not in self._state.ledger.endpoints:
            raise ValueError(f'the journal has no price for "{endpoint.frozen.model}"')
        try:
            require_price(endpoint, role, self._state.all_limits)
            endpoint.prepare()
        except InputError as error:
            self._admission.stop("config", str(error))
            raise Paused from None
        rate_limit = RateLimit(endpoint, self._concurrency)
        if endpoint.frozen.relayed:
            rate_limit = self._relayed_rate_limits.setdefault(endpoint.frozen.model, rate_limit)
        self._rate_limits[endpoint] = rate_limit
        self._retries[endpoint] = Retries(endpoint, rate_limit, self._admission)

    async def _attempt(
        self,
        call: Call,
        rate_limit: RateLimit,
        reservation: Reservation | None,
        gate: Gate | None = None,
        is_retry: bool = False,
    ) -> AttemptCompleted:
        """An attempt whose key had expired does not count, and is followed by another."""
        while True:
            completion = await self._attempt_once(call, rate_limit, reservation, gate, is_retry)
            if not (call.endpoint.key_command and was_refused(completion)):
                return completion
            is_retry = True

    async def _attempt_once(
        self,
        call: Call,
        rate_limit: RateLimit,
        reservation: Reservation | None,
        gate: Gate | None,
        is_retry: bool,
    ) -> AttemptCompleted:
        role = call.purpose.role
        with Slot(rate_limit, self._slots, is_retry) as slot:
            hold = await self._turns.wait(call, rate_limit, slot, gate)

            # Nothing is awaited between finding room and taking it.
            job = self._state.saved_calls.jobs.get(call.key)
            self._store_images(call)
            position = job.attempt if job else self._append_start(call, hold, gate)
            held = open_attempt(hold.usd, hold.tokens)
            self._admission.begin_attempt(role, held)
            self._trials.begin_attempt(call.endpoint)
            reserved = reservation.take(role, held) if reservation else NOTHING
            sent = rate_limit.sent(hold.tokens)
            key = self.keys.lend(call.endpoint)
            try:
                completion = await self.sender.send(call, position, job, slot, key)
            finally:
                if key:
                    key.give_back()
                self._trials.end_attempt(call.endpoint)
                self._admission.end_attempt(role, held)

            sent.settle(completion)
            failure = completion.failure
            # A program is given the provider's own answer, and backs off by itself.
            if failure and failure.kind == "throttled" and gate is None:
                rate_limit.throttled(sent, retry_after(completion.exchange, self._recorder.now()))
            if failure and reservation and reserved.calls:
                reservation.add(role, reserved)  # The task still has this call to make.
            return completion

    def _store_images(self, call: Call) -> None:
        try:
            store_images(self._recorder, call.request)
        except InputError as error:
            self._admission.stop("config", str(error))
            raise Paused from None

    def _append_start(self, call: Call, hold: Hold, gate: Gate | None) -> int:
        started = AttemptStarted(
            call=call.key,
            purpose=call.purpose,
            endpoint=call.endpoint.digest,
            hold=hold.usd,
            hold_tokens=hold.tokens,
            request=self._secrets.scrub(call.request.text),
            hold_basis=call.endpoint.hold_basis,
        )
        if gate:
            started = gate.starting(started)
        return self._recorder.append(started, self._shared.checked_at).position


def _require_room_for_panel(call: Call, reservation: Reservation | None) -> None:
    if reservation and call.purpose.role == "panel" and not reservation.may_call_panel:
        raise Paused
