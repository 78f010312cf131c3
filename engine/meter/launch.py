"""One launch of `evalledger meter`: a run of its journal, whose calls are all one program's."""

import asyncio
import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from decimal import Decimal
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...journal.errors import JournalError, LockedError
from ...journal.events import AttemptCompleted, Purpose
from ...projections.formatting import counted
from ..diagnostics import log
from ..endpoints.secrets.secrets import Secrets
from ..endpoints.variables import CERTIFICATES_MISSING, AppliedFile, applying
from ..errors import InputError, Place
from ..experiment.limits import dollars_given, limits_of
from ..experiment.load import load
from ..experiment.settings import LimitsSettings, Settings
from ..files import env_file
from ..paying.appender import Appender
from ..paying.paid_path import PaidPath
from ..queries.budgets import BudgetPlace, status_for_run, status_of_budget
from .booking import Booking, Terms, Wording
from .environment import read_variables, require_other_upstreams
from .program import (
    Program,
    find_program,
    given_descriptors,
    handling_signals,
    is_demand,
    is_hang_up,
)
from .server import Meter, listening_socket, load_what_calls_need
from .summary import Summary, summary_of
from .upstreams import Upstreams

_MOST_OPEN_CALLS = 10_000
"""How many are made at once is for the program to decide."""
_SECONDS_BEFORE_SAYING_SO = 1.0


class MeterFlags(Struct, frozen=True, kw_only=True):
    journal: Path
    file: Path | None = None
    limit_usd: Decimal | str | None = None
    per_run_usd: Decimal | str | None = None
    max_tokens: int | None = None
    replay: bool = False
    offline: bool = False
    port: int = 0


class Launch:
    def __init__(self, flags: MeterFlags, command: Sequence[str]) -> None:
        """With no command, it serves until it is interrupted. Raises InputError."""
        self._flags = flags
        self._command = command
        if command:
            find_program(command[0])
        settings = Settings()
        place = Place()
        self._budget: BudgetPlace | None = None
        env_folder = Path.cwd()
        if flags.file:
            experiment = load(flags.file)
            # Never both files, or one's key could go to the other's address.
            if not env_file.is_env_file(env_folder / env_file.NAME):
                env_folder = experiment.folder
            settings = experiment.settings
            place = experiment.place
            if not flags.offline and (budget_file := experiment.budget_file()):
                self._budget = BudgetPlace.of(budget_file)
        self._descriptors = given_descriptors()
        self._limits = _with_flags(settings.limits, flags)
        self._env_file = AppliedFile(env_folder)
        with applying(self._env_file, only_for_network=True):
            self._variables = read_variables(env_folder)
            require_other_upstreams(self._variables, flags.port)
            self._secrets = Secrets(msgspec.to_builtins(settings))
            self._secrets.protect_variables(self._variables)
            models = settings.models
            self._upstreams = Upstreams(place.at("models"), models, self._variables, self._secrets)
        for notice in self._env_file.notices:
            if notice.code == CERTIFICATES_MISSING:
                log.warning(notice.message)
        self._program: Program | None = None
        self._early_signals: list[int] = []
        """Those that came before there was a program to pass them to."""
        self._told_to_stop = asyncio.Event()
        self._is_settling = False
        self.was_ended_by_ctrl_c = False

    def run(self, on_ready: Callable[[Mapping[str, str]], object]) -> Summary:
        """With no command, `on_ready` is given the variables that a program must have."""
        with applying(self._env_file, only_for_network=True), ExitStack() as stack:
            try:
                journal = stack.enter_context(Appender(self._flags.journal, needs_rows=False))
                listener = stack.enter_context(listening_socket(self._flags.port))
                if self._budget:
                    status_for_run(self._budget, journal.state, self._flags.journal)
                journal.create(self._flags.journal.resolve().name)
            except LockedError:
                raise JournalError(
                    f"{self._flags.journal}: another meter or run is using this journal. Give each "
                    "its own with --journal, or put several programs under one meter. For one "
                    "budget over several journals, set limits.shared in each one's --file."
                ) from None
            return asyncio.run(self._run(journal, listener, on_ready))

    async def _run(
        self,
        journal: Appender,
        listener: socket.socket,
        on_ready: Callable[[Mapping[str, str]], object],
    ) -> Summary:
        state = journal.state
        paid_path = PaidPath(
            journal,
            limits_of(self._limits, None),
            self._secrets,
            endpoints=(),
            concurrency=_MOST_OPEN_CALLS,
            warn_only=self._limits.on_exceed == "warn",
            offline=self._flags.offline,
            budget=self._budget,
        )

        def forget(completion: AttemptCompleted) -> None:
            if completion.attempt > booking.position:
                state.forget(completion.attempt)

        booking = Booking(self._terms(), state.position, forget, journal.requests)
        meter = Meter(paid_path, self._upstreams, self._variables, listener)
        client = meter.new_client()
        client.booking = booking
        with handling_signals(partial(self._signalled, paid_path)):
            async with paid_path, meter:
                exit_code = await self._until_the_end(meter.variables_for(client), on_ready)
                client.booking = None
                await self._let_open_calls_settle(booking)
                pause = paid_path.reason_for_pause() if booking.refusal else booking.budget_pause
                await paid_path.end(pause)
        summary = summary_of(state, booking, meter.wrong_keys, exit_code)
        if self._budget:
            # The run has said so already if the budget cannot be read.
            with suppress(InputError, JournalError):
                return replace(summary, shared=status_of_budget(self._budget))
        return summary

    def _terms(self) -> Terms:
        flags = self._flags
        limits: dict[str, str] = {}
        if flags.limit_usd is not None:
            limits["limits.usd"] = "--limit-usd"
        if flags.per_run_usd is not None:
            limits["limits.per_run.usd"] = "--per-run-usd"
        how_to_go_on = "start again with --replay, which buys no saved reply twice"
        return Terms(
            purpose=Purpose("program"),
            wording=Wording("--max-tokens", limits, how_to_go_on),
            replays=flags.replay or flags.offline,
            max_tokens=flags.max_tokens,
            outlasts_budget=True,
        )

    async def _until_the_end(
        self, variables: Mapping[str, str], on_ready: Callable[[Mapping[str, str]], object]
    ) -> int:
        if self._command:
            self._program = Program(self._command, variables, self._descriptors)
            for number in self._early_signals:
                self._program.send(number)
        else:
            on_ready(variables)
        load_what_calls_need()  # While the program starts up.
        if self._program is None:
            await self._told_to_stop.wait()
            return 0
        exit_code = await self._program.exit_code()
        self.was_ended_by_ctrl_c = self._program.was_ended_by_ctrl_c
        self._program = None
        return exit_code

    def _signalled(self, paid_path: PaidPath, number: int) -> None:
        if self._program:
            self._program.pass_on(number)
        elif is_demand(number) or (is_hang_up(number) and not self._is_settling):
            self._early_signals.append(number)
            self._told_to_stop.set()
        if is_demand(number) or is_hang_up(number):
            paid_path.hurry.set()

    async def _let_open_calls_settle(self, booking: Booking) -> None:
        """They are paid for whether or not anyone is left to read them."""
        self._is_settling = True
        self._told_to_stop.clear()
        settled = asyncio.create_task(booking.open.finish())
        ends = [settled, asyncio.create_task(self._told_to_stop.wait())]
        first = asyncio.FIRST_COMPLETED
        done, _ = await asyncio.wait(ends, timeout=_SECONDS_BEFORE_SAYING_SO, return_when=first)
        if not done:
            calls = counted(len(booking.open), "open call")
            log.warning(f"waiting for {calls} to settle; interrupt to leave at once")
            await asyncio.wait(ends, return_when=first)
        for task in ends:
            task.cancel()


def _with_flags(limits: LimitsSettings, flags: MeterFlags) -> LimitsSettings:
    """A limit that is typed is a hard one, whatever the file says."""
    if flags.limit_usd is not None:
        usd = dollars_given("--limit-usd", flags.limit_usd)
        limits = replace(limits, usd=usd, on_exceed="stop")
    if flags.per_run_usd is not None:
        per_run_usd = dollars_given("--per-run-usd", flags.per_run_usd)
        per_run = replace(limits.per_run, usd=per_run_usd)
        limits = replace(limits, per_run=per_run, on_exceed="stop")
    return limits
