"""Admission. Nothing is sent without passing here, and the totals come from the budget projection.

There are two doors. A case is let in when the worst case of its calls fits beside what started cases
still owe, so that a pause leaves whole cases. An attempt is let in when its hold fits, which is what
keeps the limit. Whatever does not fit waits while anything is open, and is refused only after that.

A refusal is a fact on the gate, which becomes an event. `Paused` only unwinds the work in hand, so
catching it changes nothing.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import structlog

from ...journal.events import LimitPassed, Role, RunPaused
from ...journal.limits import Limit
from ...projections.folds.budget import NOTHING, Amount, Demand, describe, wanted
from .planned_call import PlannedCall, serial_demand, worst_demand
from .recorder import Recorder

log = structlog.get_logger()


class Paused(BaseException):
    """The run cannot make this call. It is no Exception, so that users' handlers let it through."""


def gravest(errors: Sequence[BaseException]) -> BaseException:
    """Of work that ran side by side. A pause must not hide a real error."""
    return next((error for error in errors if not isinstance(error, Paused)), errors[0])


class Reservation:
    """A started case's claim on the budget."""

    def __init__(self, claim: dict[Role, Amount], panel: bool) -> None:
        self.claim = claim
        self.panel = panel
        """Whether it may call the panel."""


class Admission:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._state, self._budget = recorder.state, recorder.state.budget
        self.stopped: RunPaused | None = None
        """Why nothing more is admitted."""
        self.exhausted: RunPaused | None = None
        """Why no more cases that cost anything are started."""
        self.panel_exhausted: RunPaused | None = None
        self._tickets = 0
        self._claimed: dict[Role, Amount] = dict.fromkeys(("arm", "judge", "panel"), NOTHING)
        self._in_flight = self._claimed.copy()
        self._changed = asyncio.Event()
        self._stop = asyncio.Event()

    def stop(self, code: str, reason: str) -> None:
        if self.stopped is None:
            log.info("stopping", code=code, reason=reason)
            self.stopped = RunPaused(code, reason)
            self._stop.set()
            self._notify()

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stop.wait()
        self.check()

    def check(self) -> None:
        if self.stopped:
            raise Paused

    async def start_case(self, owed: Sequence[PlannedCall], strict: bool) -> Reservation | None:
        """None if the case may not start. A strict case must fit at its very worst."""
        while not self.stopped:
            owed = [
                each for each in owed if each.purpose.role != "panel" or not self.panel_exhausted
            ]
            claim = worst_demand(owed, self._state.observed_costs)
            # A case with an accepted job started in an earlier run, and polling the job is free.
            asks = not any(each.reattach for each in owed) and any(
                amount.calls for amount in claim.values()
            )
            if self.exhausted and asks:
                return None
            together: dict[Role, Amount] = {
                role: amount + self._claimed[role] for role, amount in claim.items()
            }
            limit = self._exceeded(self._claimed | together) if asks else None
            if limit and self._tickets:
                await self._changed.wait()
                continue
            needed = (
                claim if strict or not limit else serial_demand(owed, self._state.observed_costs)
            )
            if limit := limit and self._exceeded(needed):
                self._refuse(limit, needed, "the next case")
                continue
            self._tickets += 1
            for role, amount in claim.items():
                self._claimed[role] += amount
            return Reservation(claim, panel=not self.panel_exhausted)
        return None

    def end_case(self, ticket: Reservation) -> None:
        self._tickets -= 1
        for role, amount in ticket.claim.items():
            self._claimed[role] -= amount
        self._notify()

    async def wait_for_room(self, role: Role, hold: Amount, ticket: Reservation) -> bool:
        """Whether the hold fits now. If not, waits for a change, after which the caller must ask again."""
        if self.stopped or (role == "panel" and not ticket.panel):
            raise Paused
        limit = self._exceeded({role: hold})
        if limit is None:
            return True
        if not any(
            amount.calls
            for each, amount in self._in_flight.items()
            if each == role or not limit.panel_only
        ):
            self._refuse(limit, {role: hold}, "the next call")
            raise Paused
        await self._changed.wait()
        return False

    def begin_attempt(self, role: Role, hold: Amount, ticket: Reservation) -> Amount:
        """An attempt has started, so its hold replaces part of its case's claim. Returns that part."""
        self._in_flight[role] += hold
        if role not in ticket.claim:
            return NOTHING
        left = ticket.claim[role] - hold
        part = ticket.claim[role] - left
        ticket.claim[role], self._claimed[role] = left, self._claimed[role] - part
        return part

    def land(self, role: Role, hold: Amount, ticket: Reservation, claim_again: Amount) -> None:
        self._in_flight[role] -= hold
        if claim_again.calls:
            ticket.claim[role] += claim_again
            self._claimed[role] += claim_again
        if self._budget.warn_only:
            for limit in self._budget.limits:
                # Open holds would give the warning long before the money is really spent.
                if (
                    limit.measure != "seconds"
                    and self._budget.used_of(limit) - wanted(limit, self._in_flight) > limit.value
                ):
                    self.warn_once(limit)
        self._notify()

    def warn_once(self, limit: Limit) -> None:
        if limit not in self._budget.passed:
            log.warning("limit passed", limit=limit.name, value=describe(limit, limit.value))
            self._recorder.append(LimitPassed(limit))

    def _exceeded(self, demand: Demand) -> Limit | None:
        """The panel's own limits come first, since stopping only the panel may let the rest go on."""
        if self._budget.warn_only:
            return None
        return min(
            self._budget.exceeded(demand), key=lambda limit: not limit.panel_only, default=None
        )

    def _refuse(self, limit: Limit, demand: Demand, what: str) -> None:
        used, more = self._budget.used_of(limit), wanted(limit, demand)
        reason = (
            f"{limit.name} is {describe(limit, limit.value)}, and {describe(limit, used)} is used"
        )
        if limit.measure in ("usd", "tokens", "calls"):
            reason += f"; {what} needs room for {describe(limit, more)}"
        pause = RunPaused(limit.name, reason)
        log.info("limit reached", limit=limit.name, reason=reason)
        if limit.panel_only:
            self.panel_exhausted = self.panel_exhausted or pause
        else:
            self.exhausted = self.exhausted or pause

    def _notify(self) -> None:
        self._changed.set()
        self._changed.clear()
