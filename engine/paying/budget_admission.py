"""Admission under a shared budget: getting an allowance, waiting for one, or being refused.

A run waits only for money that may come back soon: what live runs have to spare, and the holds of
their calls in flight. A run that waits with no call in flight hands back all that it has. So runs
cannot wait for one another, and each is refused once nothing is left that could make room.
"""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from ...journal.errors import JournalError
from ...journal.events import RunPaused
from ...journal.limits import SHARED
from ..diagnostics import log
from ..endpoints.endpoint import Endpoint, Hold
from ..errors import InputError
from .admission import Admission, Paused
from .sharing.share import SECONDS_BETWEEN_ASKS, Share
from .sharing.wording import no_room

T = TypeVar("T")

_SECONDS_BEFORE_SAYING_SO = 1.0
_LONGEST_STANDSTILL = 900.0
"""In seconds. A run that has been suspended is alive, and will hand nothing back."""


def usd_from_budget(endpoint: Endpoint, hold: Hold) -> int:
    return 0 if endpoint.frozen.simulated else hold.usd or 0


class BudgetAdmission:
    """With no share, everything is covered."""

    def __init__(self, admission: Admission, share: Share | None) -> None:
        self._admission = admission
        self._share = share
        self._reporting: asyncio.Task[None] | None = None
        self._refusals: dict[str, RunPaused] = {}
        self._has_said_that_it_waits = False

    @property
    def checked_at(self) -> int | None:
        """When an attempt that was just found to be covered is to start."""
        return self._share.checked_at if self._share else None

    def covers(self, usd: int) -> bool:
        """If so, nothing may be awaited before the attempt's start is appended."""
        return self._share is None or self._share.covers(usd)

    def covers_another_task(self, usd: int, others_are_running: bool) -> bool:
        if self._share is None or not usd:
            return True
        if others_are_running and self._share.gives_way:
            return False
        return self._share.covers(self._share.reserved() + usd)

    async def ask_for_another_task(self, usd: int, others_are_running: bool) -> bool:
        """It does not wait for other runs. Returns whether things have changed."""
        share = self._share
        assert share is not None
        if others_are_running and share.gives_way:
            return False
        try:
            return await self._guarded(share.ask(share.reserved() + usd)) is None
        except Paused:
            return True

    async def wait_or_refuse(self, usd: int, what: str) -> None:
        """As `wait_for`, but a refusal is noted, and raises Paused."""
        if refusal := await self.wait_for(usd, what):
            self._admission.refuse_for(refusal)
            raise Paused

    async def wait_for(self, usd: int, what: str, is_patient: bool = True) -> RunPaused | None:
        """Returns the refusal, or None if it is worth looking again. Raises Paused at a stop.

        One who `is_patient` is refused only when no attempt is open. The jobs of earlier runs may
        make room by settling, but a program's other calls may never stop coming.
        """
        share = self._share
        assert share is not None
        now = asyncio.get_running_loop().time
        began = moved_at = now()
        position = 0
        while denial := await self._guarded(share.ask(usd)):
            has_open_attempts = self._admission.has_open_attempts
            if denial.position != position:
                position = denial.position
                moved_at = now()
            is_stuck = now() - moved_at > _LONGEST_STANDSTILL and not has_open_attempts
            is_hopeless = usd > denial.most_to_be_had or is_stuck
            if is_hopeless and not (is_patient and has_open_attempts):
                if not is_patient:  # A meter lives on, and its last refusal may be days old.
                    self._refusals.pop(what, None)
                return await self._refusal(share, what, usd)
            if not has_open_attempts:
                self._say_that_it_waits(share, now() - began)
                if share.spare() > 0:
                    await self._guarded(share.hand_back(keep="nothing"))
            if denial.from_others:
                share.ask_others_to_hand_back()
            with suppress(TimeoutError):
                async with asyncio.timeout(SECONDS_BETWEEN_ASKS):
                    await self._admission.next_change()
                    return None
        return None

    def begin_batch_round(self) -> None:
        self._refusals.clear()

    def start_reporting(self) -> None:
        if self._share:
            self._reporting = asyncio.create_task(self._report(self._share))

    async def stop_reporting(self) -> None:
        if self._reporting:
            self._reporting.cancel()
            await asyncio.wait([self._reporting])

    async def _report(self, share: Share) -> None:
        try:
            await share.keep_budget_told()
        except JournalError as error:
            self._admission.stop("config", str(error))

    async def _refusal(self, share: Share, what: str, usd: int) -> RunPaused:
        """Worded once, since the whole budget is read for it, and a batch may have many items."""
        if what not in self._refusals:
            await self._guarded(share.hand_back(keep="reserved"))
            status = await self._guarded(share.status())
            self._refusals[what] = RunPaused(SHARED.name, no_room(status, what, usd))
        return self._refusals[what]

    def _say_that_it_waits(self, share: Share, seconds: float) -> None:
        if seconds >= _SECONDS_BEFORE_SAYING_SO and not self._has_said_that_it_waits:
            self._has_said_that_it_waits = True
            log.warning(f"waiting for other runs to hand back part of {share.place.name}")

    async def _guarded(self, turn: Coroutine[Any, Any, T]) -> T:
        """Raises Paused if the run stops meanwhile. It stops if the budget cannot be read."""
        try:
            result = await self._admission.unless_stopped(turn)
        except (InputError, JournalError) as error:
            self._admission.stop("config", str(error))
            raise Paused from None
        self._admission.raise_if_stopped()
        return result
