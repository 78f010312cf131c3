"""A run's part in a shared budget, as its event loop sees it.

`covers` needs no I/O, and is all that most attempts ask. Turns at the budget are taken one at a
time, on a thread. Only what is on disk in the run's own journal is ever reported.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

from msgspec.structs import replace

from ....journal import leases
from ....journal.chain import mark_of
from ....journal.errors import JournalError, LockedError
from ....journal.events import AllowanceChanged, BudgetJoined, Record
from ....journal.prices import DAY_MS
from ....projections.folds.allowances import Membership, utc_day
from ....projections.views.shared_budget import BudgetStatus
from ...diagnostics import log
from ...errors import InputError
from ...queries.budgets import BudgetPlace, require_intact
from ...queries.experiment_files import path_from
from ..appender import Appender, now_ms
from ..recorder import Recorder
from .dealing import Dealer, Denied, Granted, Report
from .reports import DaysByMember, Reports

T = TypeVar("T")
Keep = Literal["all", "reserved", "nothing"]

SECONDS_BETWEEN_ASKS = 0.1
_SECONDS_BETWEEN_REPORTS = 5.0
_SECONDS_TO_GIVE_WAY = 0.5
_SECONDS_FOR_AN_EDITOR_TO_SAVE = 0.5
_LOCKED_TRIES_BEFORE_SAYING_SO = 4
_MOST_LOCKED_TRIES = 60


class Share:
    def __init__(
        self, place: BudgetPlace, journal: Appender, recorder: Recorder, hurry: threading.Event
    ) -> None:
        self.place = place
        self.reserved: Callable[[], int] = int
        """The dollars that running tasks have set aside."""
        self.in_flight: Callable[[], int] = int
        """The holds of the attempts that this process is waiting for."""
        self.checked_at = 0
        """The time of the last `spare`. An attempt starts at it, to be on the day that had room."""
        self._journal = journal
        self._recorder = recorder
        self._dealer = Dealer(place, hurry)
        self._reports = Reports(recorder.state)
        self._loop = asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1, "evalledger-budget")
        self._one_turn = asyncio.Lock()
        self._last_denial: tuple[float, str, DaysByMember, Denied] | None = None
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
            lambda: self._dealer.join(experiment, folder, run, reached), may_hurry=True
        )
        budget = self._dealer.book.budget
        require_intact(self.place, budget, state, folder)
        self._reports.follow_earlier_runs(budget, self._journal.written)
        wall_clock = now_ms()
        if budget.time_at(wall_clock) > wall_clock:
            self._recorder.skip_to(budget.time_at(wall_clock))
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
            collected = self._reports.collected()
            answer = await self._ask_budget(await self._report_on_disk(), day, usd)
            if isinstance(answer, Denied):
                self._last_denial = self._loop.time(), day, collected, answer
                is_stale = self.covers(usd) or collected != self._reports.collected()
                return None if is_stale else answer
            self._last_denial = None
            self._recorder.append(AllowanceChanged(day, answer.usd, answer.at))
            return None

    async def hand_back(self, keep: Keep) -> None:
        """Report, and give up the rest of what is spare: all of it if the budget is passed."""
        async with self._one_turn:
            is_within_budget = await self._hand_back(keep)
            if not is_within_budget and self.spare() > 0:
                await self._hand_back("nothing")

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
        news = self._news()
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_ASKS)
            request = leases.last_request(self.place.folder)
            has_overrun = self.spare() < 0 and self._membership.used(self._today) != used
            is_due = self._loop.time() - reported_at >= _SECONDS_BETWEEN_REPORTS
            keep: Keep = "reserved"
            if request != self._last_request:
                self._last_request = request
                self._gives_way_until = self._loop.time() + _SECONDS_TO_GIVE_WAY
            elif not (is_due or has_overrun or self._news() != news):
                continue
            elif self._membership.used(self._today) != used:
                keep = "all"
            reported_at = self._loop.time()
            used = self._membership.used(self._today)
            news = self._news()
            await self.hand_back(keep)

    async def leave(self) -> None:
        """The run's end must be on disk."""
        report = await self._report_on_disk()
        report = replace(report, own=replace(report.own, allowance=0, in_flight=0))
        self._journal.after_commit = None
        try:
            await self._loop.run_in_executor(self._thread, self._dealer.leave, report)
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

    def _news(self) -> tuple[bytes, DaysByMember]:
        """What calls for a report as soon as it changes."""
        return self.place.content(), self._reports.collected()

    async def _hand_back(self, keep: Keep) -> bool:
        spare = self.spare()
        day = self._today
        self._drop_earlier_days_allowance()
        kept = {"all": spare, "reserved": self.reserved(), "nothing": 0}[keep]
        if spare > kept:
            self._lower_allowance(by=spare - kept)
        report = await self._report_on_disk()
        return await self._turn(lambda: self._dealer.report(report, day))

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
        at, its_day, collected, denial = self._last_denial
        if collected != self._reports.collected():
            return None
        is_recent = its_day == day and self._loop.time() - at < SECONDS_BETWEEN_ASKS
        return denial if is_recent and usd - self.spare() > denial.room else None

    async def _report_on_disk(self) -> Report:
        report = self._reports.latest(self.in_flight())
        await self._recorder.durable()
        return report

    async def _ask_budget(self, report: Report, day: str, usd: int) -> Granted | Denied:
        try:
            return await self._turn(lambda: self._dealer.ask(report, day, usd))
        except InputError:
            await asyncio.sleep(_SECONDS_FOR_AN_EDITOR_TO_SAVE)
            return await self._turn(lambda: self._dealer.ask(report, day, usd))

    async def _turn(self, work: Callable[[], T], may_hurry: bool = False) -> T:
        """It waits half a minute for the lock, unless it is cancelled or hurried."""
        book = self._dealer.book
        tries = 0
        while True:
            tries += 1
            try:
                return await self._loop.run_in_executor(self._thread, work)
            except LockedError:
                if tries == _MOST_LOCKED_TRIES or (
                    may_hurry and book.is_too_long_in_a_hurry(tries)
                ):
                    raise
                if tries == _LOCKED_TRIES_BEFORE_SAYING_SO:
                    log.warning(f"waiting for {book.lock_holder()} to unlock {self.place.name}")
