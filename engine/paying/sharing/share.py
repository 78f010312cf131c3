"""A run's part in a shared budget, as its event loop sees it.

`covers` needs no I/O, and is all that most attempts ask. Turns at the budget are taken one at a
time, on a thread. Only what is on disk in the run's own journal is ever reported.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

import structlog
from msgspec.structs import replace

from ....journal import leases
from ....journal.errors import JournalError, LockedError
from ....journal.events import AllowanceChanged, BudgetJoined, Record, UseReported
from ....journal.prices import DAY_MS
from ....projections.folds.allowances import Membership, utc_day
from ....projections.views.shared_budget import BudgetStatus
from ...errors import InputError
from ...queries.budgets import BudgetPlace, require_intact
from ...queries.experiment_files import path_from
from ..appender import Appender, now_ms
from ..recorder import Recorder
from .budget_journal import mark_of
from .dealing import Dealer, Denied, Granted

log = structlog.get_logger()

T = TypeVar("T")
Keep = Literal["all", "reserved", "nothing"]

SECONDS_BETWEEN_ASKS = 0.1
_SECONDS_BETWEEN_REPORTS = 5.0
_SECONDS_TO_GIVE_WAY = 0.5
_SECONDS_FOR_AN_EDITOR_TO_SAVE = 0.5
_LOCKED_TRIES_BEFORE_SAYING_SO = 4
_TRIES_TO_JOIN = 60


class Share:
    def __init__(self, place: BudgetPlace, journal: Appender, recorder: Recorder) -> None:
        self.place = place
        self.reserved: Callable[[], int] = int
        """The dollars that running tasks have set aside."""
        self.in_flight: Callable[[], int] = int
        """The holds of the attempts that this process is waiting for."""
        self.checked_at = 0
        """The time of the last `spare`. An attempt starts at it, to be on the day that had room."""
        self._journal = journal
        self._recorder = recorder
        self._dealer = Dealer(place)
        self._loop = asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1, "evalledger-budget")
        self._one_turn = asyncio.Lock()
        self._last_denial: tuple[float, str, Denied] | None = None
        self._last_request = ""
        self._gives_way_until = 0.0

    @property
    def gives_way(self) -> bool:
        """Another run is waiting, so no task is to start beside those that are running."""
        return self._loop.time() < self._gives_way_until

    def spare(self) -> int:
        # A machine that slept through midnight must not go on with the day before.
        wall_clock = now_ms()
        if wall_clock // DAY_MS > self._recorder.now() * 1000 // DAY_MS:
            self._recorder.skip_to(wall_clock)
        self.checked_at = int(self._recorder.now() * 1000)
        return self._membership.spare(self._today)

    def covers(self, usd: int) -> bool:
        return self.spare() >= usd or not usd

    async def join(self, experiment: str) -> None:
        """Raises JournalError or InputError. The run's start must be on disk."""
        state = self._recorder.state
        folder = self._journal.folder
        run = state.ledger.run
        reached = mark_of(state.head)
        await self._turn(
            lambda: self._dealer.join(experiment, folder, run, reached), _TRIES_TO_JOIN
        )
        budget = self._dealer.book.budget
        require_intact(self.place, budget, state, folder)
        # A clock that was set back over midnight must not bring the day before back.
        tomorrow = now_ms() + DAY_MS
        if budget.latest_day == utc_day(tomorrow):
            self._recorder.skip_to(tomorrow - tomorrow % DAY_MS)
        self._last_request = leases.last_request(self.place.folder)
        self._journal.after_commit = self._note_in_lease
        file = path_from(folder, self.place.file) or self.place.file.as_posix()
        await self._recorder.commit(BudgetJoined(budget.id, file, self._dealer.member))

    async def ask(self, usd: int) -> Denied | None:
        """For that much to spare. None means that it is worth asking `covers` again."""
        async with self._one_turn:
            if self.covers(usd):
                return None
            day = self._today
            self._drop_earlier_days_allowance()
            if denial := self._denial_that_stands(day, usd):
                return denial
            answer = await self._ask_budget(await self._use_on_disk(), day, usd)
            if isinstance(answer, Denied):
                self._last_denial = self._loop.time(), day, answer
                return None if self.covers(usd) else answer
            self._last_denial = None
            self._recorder.append(AllowanceChanged(day, answer.usd, answer.at))
            return None

    async def hand_back(self, keep: Keep) -> None:
        """Report, and give up the rest of what is spare."""
        async with self._one_turn:
            spare = self.spare()
            self._drop_earlier_days_allowance()
            kept = {"all": spare, "reserved": self.reserved(), "nothing": 0}[keep]
            if spare > kept:
                self._lower_allowance(by=spare - kept)
            use = await self._use_on_disk()
            await self._turn(lambda: self._dealer.report(use))

    def ask_others_to_hand_back(self) -> None:
        self._last_request = f"{self._dealer.member} {self._loop.time()}"
        leases.post_request(self.place.folder, self._last_request)

    async def status(self) -> BudgetStatus:
        day = self._today
        async with self._one_turn:
            return await self._turn(lambda: self._dealer.status(day))

    async def keep_budget_told(self) -> None:
        """For as long as the run lasts. Its spare goes back if it is wanted, or lies unused."""
        reported_at = self._loop.time()
        used = 0
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_ASKS)
            request = leases.last_request(self.place.folder)
            has_overrun = self.spare() < 0 and self._membership.used(self._today) != used
            is_due = self._loop.time() - reported_at >= _SECONDS_BETWEEN_REPORTS
            keep: Keep = "reserved"
            if request != self._last_request:
                self._last_request = request
                self._gives_way_until = self._loop.time() + _SECONDS_TO_GIVE_WAY
            elif not (is_due or has_overrun):
                continue
            elif self._membership.used(self._today) != used:
                keep = "all"
            reported_at = self._loop.time()
            used = self._membership.used(self._today)
            await self.hand_back(keep)

    async def leave(self) -> None:
        """The run's end must be on disk."""
        use = replace(await self._use_on_disk(), allowance=0, in_flight=0)
        self._journal.after_commit = None
        try:
            await self._loop.run_in_executor(self._thread, self._dealer.leave, use)
        except JournalError as error:
            log.warning(f"the run keeps its allowance until `evalledger settle`: {error}")

    def close(self) -> None:
        self._journal.after_commit = None
        self._thread.shutdown()
        self._dealer.close()

    @property
    def _membership(self) -> Membership:
        membership = self._recorder.state.allowances.current
        assert membership is not None
        return membership

    @property
    def _today(self) -> str:
        return utc_day(self.checked_at)

    def _drop_earlier_days_allowance(self) -> None:
        if self._membership.day != self._today and self._membership.allowance:
            self._lower_allowance(by=self._membership.allowance)

    def _lower_allowance(self, by: int) -> None:
        membership = self._membership
        self._recorder.append(AllowanceChanged(membership.day, membership.allowance - by))
        self._last_denial = None

    def _note_in_lease(self, written: Record) -> None:
        assert self._dealer.lease is not None
        self._dealer.lease.note(mark_of(written))

    def _denial_that_stands(self, day: str, usd: int) -> Denied | None:
        """A thousand calls that wait together need one turn between them."""
        if self._last_denial is None:
            return None
        at, its_day, denial = self._last_denial
        is_recent = its_day == day and self._loop.time() - at < SECONDS_BETWEEN_ASKS
        return denial if is_recent and usd - self.spare() > denial.room else None

    async def _use_on_disk(self) -> UseReported:
        membership = self._membership
        held = sum(use.held for use in membership.days.values())
        use = UseReported(
            member=self._dealer.member,
            days=dict(membership.days),
            as_of=mark_of(self._recorder.state.head),
            allowance=membership.allowance,
            in_flight=min(self.in_flight(), held),
        )
        await self._recorder.durable()
        return use

    async def _ask_budget(self, use: UseReported, day: str, usd: int) -> Granted | Denied:
        try:
            return await self._turn(lambda: self._dealer.ask(use, day, usd))
        except InputError:
            await asyncio.sleep(_SECONDS_FOR_AN_EDITOR_TO_SAVE)
            return await self._turn(lambda: self._dealer.ask(use, day, usd))

    async def _turn(self, work: Callable[[], T], most_tries: int | None = None) -> T:
        """It waits for the lock until it is cancelled, or has tried that often."""
        tries = 0
        while True:
            tries += 1
            try:
                return await self._loop.run_in_executor(self._thread, work)
            except LockedError:
                if tries == most_tries:
                    raise
                if tries == _LOCKED_TRIES_BEFORE_SAYING_SO:
                    log.warning(f"waiting for another process to unlock {self.place.name}")
