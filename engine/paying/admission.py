"""Admission: what keeps the limits.

An attempt is admitted only if its hold, the most that it can cost, fits under every limit beside
all that is settled, unknown or held already. Those totals come from the budget fold, and the
attempt's start is appended in the same turn of the event loop as the check. So two attempts can
never be given the same room, and a replay finds the same totals.

A hold is usually far more than the attempt's real cost. So a hold that does not fit waits while
any attempt is open, since settling that one may make room. It is refused only after that.

A refusal is a fact kept here, which becomes the event that ends the run. `Paused` only unwinds the
work in hand, so catching it changes nothing.
"""

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any, TypeVar, get_args

from msgspec import Struct

from ...journal.events import LimitPassed, Role, RunPaused
from ...journal.limits import Limit
from ...projections.folds.budget import NOTHING, Amount, Demand, describe, total_usd, wanted
from ..diagnostics import log
from .recorder import Recorder

T = TypeVar("T")


class Paused(BaseException):
    """The run cannot make this call. It is no Exception, so that users' handlers let it through."""


class Shortfall(Struct, frozen=True):
    limit: Limit
    demand: Demand
    used: int
    """Of the limit, apart from the holds of open attempts."""


def error_to_raise(errors: Sequence[BaseException]) -> BaseException:
    """Of work that ran side by side. A pause must not hide a real error."""
    for error in errors:
        if not isinstance(error, Paused):
            return error
    return errors[0]


class Admission:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._budget = recorder.state.budget
        self.stopped: RunPaused | None = None
        """Why nothing more is admitted."""
        self.stopped_buying: RunPaused | None = None
        """The same, but work that costs nothing goes on, such as filing a batch's replies."""
        self.exhausted: RunPaused | None = None
        """The first refusal at a limit. A smaller hold may still be admitted after it."""
        self.shortfall: Shortfall | None = None
        """What that refusal lacked."""
        self.panel_exhausted: RunPaused | None = None
        """The first refusal at one of the panel's own limits."""
        self._open_holds: dict[Role, Amount] = dict.fromkeys(get_args(Role), NOTHING)
        self._changed = asyncio.Event()
        self._stop = asyncio.Event()

    @property
    def may_buy(self) -> bool:
        return self.stopped is None and self.stopped_buying is None

    @property
    def has_open_attempts(self) -> bool:
        return any(holds.calls for holds in self._open_holds.values())

    def usd_in_flight(self) -> int:
        return total_usd(self._open_holds)

    def begin_batch_round(self) -> None:
        """Batches have settled, so what was refused may fit now."""
        self.exhausted = None
        self.shortfall = None
        self.panel_exhausted = None
        if self._budget.warn_only:
            self._warn_of_passed_limits()

    async def fits_now(self, role: Role, hold: Amount) -> bool:
        """Whether the hold fits. If so, nothing may be awaited before `begin_attempt`.

        False comes after a wait, and means that things have changed: ask again. If waiting could
        not help, this raises Paused.
        """
        if not self.may_buy:
            raise Paused
        limit = self.limit_passed_by({role: hold})
        if limit is None:
            return True
        if not self._settling_could_make_room(limit):
            self.refuse(limit, {role: hold}, "the next call")
            raise Paused
        await self.next_change()
        return False

    def require_hope(self, role: Role, hold: Amount) -> None:
        """Raise Paused if the hold would not fit even if every open attempt cost nothing.

        A program's other calls may never stop coming, so its wait for them could last for ever.
        """
        demand: Demand = {role: hold}
        limit = self.limit_passed_by(demand)
        if limit is None or limit.measure == "unknown":
            return
        if self._used_for_good(limit) + wanted(limit, demand) > limit.value:
            self.refuse(limit, demand, "the next call")
            raise Paused

    def begin_attempt(self, role: Role, hold: Amount) -> None:
        self._open_holds[role] += hold

    def end_attempt(self, role: Role, hold: Amount) -> None:
        self._open_holds[role] -= hold
        # The holds of a batch's items would give the warning too early; see `begin_batch_round`.
        if self._budget.warn_only and not self._recorder.state.batches.waiting:
            self._warn_of_passed_limits()
        self.announce_change()

    def limit_passed_by(self, demand: Demand) -> Limit | None:
        """The panel's own limits come first, since stopping only the panel lets the rest go on."""
        if self._budget.warn_only:
            return None
        passed = list(self._budget.exceeded(demand))
        for limit in passed:
            if limit.panel_only:
                return limit
        return passed[0] if passed else None

    def passed_limit_on_unknown(self) -> Limit | None:
        """An item of a batch adds nothing to it, but may not be sent once it has been passed."""
        if self._budget.warn_only:
            return None
        for limit in self._budget.limits:
            if limit.measure == "unknown" and self._budget.used_of(limit) > limit.value:
                return limit
        return None

    def refuse(self, limit: Limit, demand: Demand, what: str) -> None:
        used = describe(limit, self._budget.used_of(limit))
        reason = f"{limit.name} is {describe(limit, limit.value)}, and {used} is used"
        if limit.measure in ("usd", "tokens", "calls"):
            reason += f"; {what} needs room for {describe(limit, wanted(limit, demand))}"
        log.info("limit reached", limit=limit.name, reason=reason)
        pause = RunPaused(limit.name, reason)
        if limit.panel_only:
            self.panel_exhausted = self.panel_exhausted or pause
        elif self.exhausted is None:
            self.exhausted = pause
            self.shortfall = Shortfall(limit, demand, self._used_for_good(limit))

    def refuse_for(self, pause: RunPaused) -> None:
        """At a limit that is kept elsewhere."""
        log.info("limit reached", limit=pause.code, reason=pause.reason)
        self.exhausted = self.exhausted or pause

    def stop(self, code: str, reason: str) -> None:
        """Admit nothing more. The first reason is the one that is kept."""
        if self.stopped is None:
            log.info("stopping", code=code, reason=reason)
            self.stopped = RunPaused(code, reason)
            self._stop.set()
            self.announce_change()

    def stop_buying(self, code: str, reason: str) -> None:
        """Unlike `stop`, this lets free work go on. The first reason is the one that is kept."""
        if self.stopped_buying is None:
            log.info("stopping", code=code, reason=reason)
            self.stopped_buying = RunPaused(code, reason)

    def raise_if_stopped(self) -> None:
        if self.stopped:
            raise Paused

    async def sleep(self, seconds: float) -> None:
        """Raises Paused, without waiting any longer, if the run stops meanwhile."""
        await self.sleep_until_stopped(seconds)
        self.raise_if_stopped()

    async def sleep_until_stopped(self, most_seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(most_seconds):
                await self._stop.wait()

    async def unless_stopped(self, work: Coroutine[Any, Any, T], grace: float = 0) -> T:
        """Raises Paused if the run stops, and the work is not done within `grace` seconds."""
        working = asyncio.create_task(work)
        stopping = asyncio.create_task(self._stop.wait())
        try:
            await asyncio.wait([working, stopping], return_when=asyncio.FIRST_COMPLETED)
            if grace:
                await asyncio.wait([working], timeout=grace)
        finally:
            stopping.cancel()
            working.cancel()
            await asyncio.wait([working])
        if working.cancelled():
            raise Paused
        return working.result()

    async def next_change(self) -> None:
        """Wait until there may be more room, or the run stops."""
        await self._changed.wait()

    def announce_change(self) -> None:
        # Those who are waiting now are woken. Those who come later wait for the next change.
        self._changed.set()
        self._changed.clear()

    def warn_once(self, limit: Limit) -> None:
        if limit not in self._budget.passed:
            log.warning("limit passed", limit=limit.name, value=describe(limit, limit.value))
            self._recorder.append(LimitPassed(limit))

    def _settling_could_make_room(self, limit: Limit) -> bool:
        if limit.panel_only:
            return self._open_holds["panel"].calls > 0
        return self.has_open_attempts

    def _used_for_good(self, limit: Limit) -> int:
        if limit.measure == "calls":
            return self._budget.used_of(limit)  # A call counts however it settles.
        return self._budget.used_of(limit) - wanted(limit, self._open_holds)

    def _warn_of_passed_limits(self) -> None:
        for limit in self._budget.limits:
            if limit.measure == "seconds":
                continue
            # Open holds would give the warning long before the money is really spent.
            spent = self._budget.used_of(limit) - wanted(limit, self._open_holds)
            if spent > limit.value:
                self.warn_once(limit)
