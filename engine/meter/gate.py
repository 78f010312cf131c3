"""What a relayed call must pass besides the run's limits, and how its start is recorded."""

import asyncio

from msgspec.structs import replace

from ...journal.events import AttemptStarted, Relayed, RunPaused
from ..endpoints.deadline import running_clock
from ..endpoints.endpoint import Call, Hold
from ..paying.paid_path import PaidPath
from .booking import Booking
from .excerpts import Excerpts
from .refusals import Refusal
from .relayed_endpoints import RelayedRequest
from .shortfalls import about_case_limit

_NOTICEABLE_SECONDS = 0.25


class CallGate:
    """The paid path's `Gate` for one call."""

    def __init__(
        self,
        paid_path: PaidPath,
        excerpts: Excerpts,
        call: Call,
        relayed: Relayed,
        booking: Booking,
    ) -> None:
        self._state = paid_path.state
        self._admission = paid_path.admission
        self._excerpts = excerpts
        self._call = call
        self._relayed = relayed
        self._booking = booking
        assert isinstance(call.request, RelayedRequest)
        self.is_streamed = call.request.relay.may_stream
        self.attempt: int | None = None
        """Once it has started."""
        self.has_queued = False
        self._now = running_clock().now
        self._arrived_at = self._now()

    def has_room(self, hold: Hold) -> bool:
        booking = self._booking
        if booking.refusal:
            raise booking.refusal.with_traceback(None)
        case_limit = booking.terms.case_limit
        if case_limit is None:
            return True
        used = case_limit.used(self._state)
        needed = hold.usd or 0
        if used.ended + needed > case_limit.usd:
            message = about_case_limit(case_limit, used, needed, self._call, booking.terms.wording)
            raise Refusal("case_limit", message)
        return used.ended + used.open + needed <= case_limit.usd

    def refused_by_budget(self, refusal: RunPaused) -> None:
        if self._booking.terms.outlasts_budget:
            self._booking.budget_pause = refusal
            raise Refusal("budget", f"the call is not sent: {refusal.reason}")

    def starting(self, started: AttemptStarted) -> AttemptStarted:
        booking = self._booking
        buying = asyncio.current_task()
        assert buying is not None
        booking.open.mark_sent(buying)
        arm = started.purpose.arm
        if arm and arm not in self._state.metered_cases.first_holds:
            self._admission.announce_change()  # Other cases wait to see how much room to ask for.
        position = self._state.position + 1
        self.attempt = position
        self.has_queued = self._now() - self._arrived_at > _NOTICEABLE_SECONDS
        stored, excerpts = self._excerpts.shorten(started.request, position)
        case_limit = booking.terms.case_limit
        relayed = replace(
            self._relayed,
            allowance=case_limit.key if case_limit else None,
            replaces=booking.unheard.pop(started.call, None),
            queued=self.has_queued,
            excerpts=excerpts,
        )
        key = self._state.relayed_calls.key_for(started.call, position)
        return replace(started, call=key, request=stored, relayed=relayed)
