"""Sends an attempt that has been admitted, and journals what comes back."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from ...journal.events import AttemptCompleted, Exchange, JobAccepted
from ..diagnostics import log
from ..endpoints.deadline import running_clock
from ..endpoints.endpoint import Attempt, Call, Receipt, StillRunningError
from ..endpoints.models.other_prices import complete_as_served
from ..endpoints.secrets.secrets import Secrets
from ..endpoints.transport.network import Network
from .admission import Admission, Paused
from .expiring_keys import Key
from .images import text_with_images
from .rate_limit import Slot
from .recorder import Recorder

_SECONDS_TO_CANCEL = 1


class Sender:
    def __init__(self, recorder: Recorder, admission: Admission, secrets: Secrets) -> None:
        self._recorder = recorder
        self._state = recorder.state
        self._admission = admission
        self._secrets = secrets
        self._sending: set[asyncio.Task[Any]] = set()
        self._network = Network()
        self._clock = running_clock()
        self.jobs_left: list[str] = []
        """Why each job that this run gave up waiting for has not settled."""

    @property
    def is_busy(self) -> bool:
        return bool(self._sending)

    async def close(self, also: Sequence[asyncio.Task[Any]]) -> None:
        """End whatever is still being sent, including calls that users' Python was waiting for."""
        sending = [*self._sending, *also]
        self._sending.clear()
        for task in sending:
            task.cancel()
        if sending:
            await asyncio.wait(sending, timeout=_SECONDS_TO_CANCEL)
        await self._network.close()

    async def send(
        self, call: Call, position: int, job: JobAccepted | None, slot: Slot, key: Key | None
    ) -> AttemptCompleted:
        """`job` is given if an earlier run submitted this attempt."""
        ledger = self._state.ledger
        entry = ledger.entries[position]
        attempt = Attempt(
            call=call,
            position=position,
            id=ledger.attempt_id(position),
            run=entry.run,
            network=self._network,
            record=self._recorder.commit,
            sleep=self._admission.sleep,
            text=text_with_images(self._recorder.texts, call.request),
            key=key.text if key else None,
        )
        task = asyncio.current_task()
        assert task is not None
        self._sending.add(task)
        try:
            # If the process dies from here on, the ledger knows that this may have been billed.
            is_alone = call.endpoint.frozen.relayed and len(self._sending) == 1
            await self._recorder.durable(is_alone)
            # On this clock, since a stop is no part of a call's latency or a function's timeout.
            began = self._clock.now()
            if job:
                began -= self._recorder.now() - entry.at / 1000
            self._recorder.replies_awaited += 1
            try:
                exchange = await self._submit_and_collect(attempt, job, slot)
            finally:
                self._recorder.replies_awaited -= 1
        finally:
            self._sending.discard(task)

        # A job may be from an earlier run. It keeps that run's price, but is read by this run's
        # paths, which the user may have corrected since.
        read = partial(
            complete_as_served,
            self._state.pricing,
            ledger.endpoint_of(entry),
            position,
            entry.at,
            round((self._clock.now() - began) * 1000),
            paths=call.endpoint.frozen.paths,
        )
        completion = read(self._secrets.scrub_exchange(exchange, read))
        self._recorder.append(completion)
        if key:
            key.note(call.endpoint.frozen.model, completion)
        log.debug(
            "attempt",
            attempt=attempt.id,
            model=call.endpoint.frozen.model,
            case=call.purpose.case,
            outcome=completion.outcome,
            status=exchange.status,
            ms=completion.ms,
        )
        return completion

    async def _submit_and_collect(
        self, attempt: Attempt, job: JobAccepted | None, slot: Slot
    ) -> Exchange:
        endpoint = attempt.call.endpoint
        if job is None:
            reply = await endpoint.submit(attempt)
            if isinstance(reply, Exchange):
                return reply
            job = JobAccepted(attempt.position, self._secrets.conceal(reply.job_id))
            await self._recorder.commit(job)
        if not endpoint.collects_in_slot:
            slot.release()
        try:
            return await endpoint.collect(attempt, Receipt(self._secrets.reveal(job.job_id)))
        except StillRunningError as error:
            self.jobs_left.append(self._secrets.scrub(str(error)))
            raise Paused from None
