"""Several experiments at once under one budget, on one virtual clock, each with its own bill."""

import asyncio
import os
import random
import sys
from contextlib import ExitStack, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from decimal import Decimal
from types import SimpleNamespace
from unittest.mock import patch

import msgspec

from evalledger.engine.api import open_session
from evalledger.engine.audit.budget_settling import settle_budget
from evalledger.engine.audit.verifying import verify
from evalledger.engine.endpoints.network import Network
from evalledger.engine.paying import budget_admission, recorder
from evalledger.engine.paying.sharing import share
from evalledger.engine.queries.budgets import BudgetPlace, status_of_budget
from evalledger.engine.runner import scheduler
from evalledger.journal import Journal, JournalError, store
from evalledger.journal.money import to_usd
from evalledger.journal.store import Writer
from support.batch_simulation import EPOCH, KEYS, BatchWorld
from support.clock import run_virtually
from support.simulation import World

DAY = 86_400
_running = ContextVar("running", default=None)


@dataclass(frozen=True)
class BudgetStep:
    """One run of each of the first few experiments. A crash counts events in both journals."""

    steps: tuple
    microdollars: int
    settles: bool = False
    seconds_to_midnight: int = 3


class BudgetWorld:
    def __init__(self, folder):
        self.file = folder / "team.yaml"
        self.place = BudgetPlace.of(self.file)
        self.worlds = []
        for name, kind in (("a", World), ("b", World), ("c", BatchWorld)):
            (folder / name).mkdir()
            self.worlds.append(kind(folder / name))
        self.began = EPOCH
        self.most_allowed = Decimal(0)
        self.false_pauses = []

    def run(self, step):
        limit = Decimal(step.microdollars) / 10**6
        self.file.write_text(f"budget: {{usd: {limit}}}")
        self.began += 2 * DAY - self.began % DAY - step.seconds_to_midnight
        self.most_allowed = max(self.most_allowed, limit)
        playing = list(zip(self.worlds, step.steps, strict=False))
        with ExitStack() as stack:
            for patched in self._patches():
                stack.enter_context(patched)
            reports = run_virtually(self._run_together(playing))
        replayed = [
            world._check_promises(live, world.requests)
            for (world, _), live in zip(playing, reports, strict=True)
        ]
        self._check_budget(is_settled=False)
        if step.settles:
            assert settle_budget(self.file, None, write_off=False).is_complete
            self._check_budget(is_settled=True)
        return replayed

    def _patches(self):
        append = Writer.append

        def append_until_crash(writer, lines):
            world = _running.get()
            kept = lines[: world.events_to_crash]
            world.events_to_crash -= len(kept)
            if kept:
                append(writer, kept)
            if writer.folder == world.journal:
                world.disk.durable = writer.length
            if len(kept) < len(lines):
                world.disk.crashed = True
                raise JournalError("crashed")

        no_room = budget_admission.no_room

        def no_room_if_true(status, what, usd):
            reason = no_room(status, what, usd)
            if not _counts_only_what_is_awaited(status, _running.get()):
                self.false_pauses.append(reason)
            return reason

        return [
            patch.object(budget_admission, "no_room", no_room_if_true),
            patch.object(Writer, "append", append_until_crash),
            patch.object(Network, "request", lambda _, *parts: _running.get()._request(*parts)),
            patch.object(recorder, "time", SimpleNamespace(time=lambda: self.began)),
            patch.object(share, "now_ms", lambda: self.began * 1000),
            patch.object(scheduler, "catching_signals", lambda _: nullcontext()),
            patch.dict(os.environ, KEYS),
        ]

    async def _run_together(self, playing):
        async with asyncio.timeout(DAY / 24):  # Runs that waited for each other would not end.
            return await asyncio.gather(*(self._run_one(world, step) for world, step in playing))

    async def _run_one(self, world, step):
        _running.set(world)
        step = replace(step, similar=False)
        world.step, world.chance = step, random.Random(step.seed)
        world.most_repeats = max(world.most_repeats, step.repeats)
        world.began, world.seconds_to_run = self.began, (0, 3, 20)
        world.disk.crashed = False
        crash = step.crash_after_events
        world.events_to_crash = sys.maxsize if crash is None else crash
        cases = "".join(f'{{"id": "c{n}"}}\n' for n in range(step.cases))
        (world.folder / "cases.jsonl").write_text(cases)
        settings = world._settings(step)
        limits = msgspec.structs.replace(settings.limits, shared="../team.yaml")
        settings = msgspec.structs.replace(settings, limits=limits)
        experiment = msgspec.structs.replace(world.experiment, settings=settings)
        flags = {"journal": world.journal, "no_wait": step.no_wait}
        with open_session(experiment, flags, write=True) as session, suppress(JournalError):
            world.live_state = session.state

            def schedule_interrupts():
                for delay in step.interrupts:
                    asyncio.get_running_loop().call_later(delay, session.scheduler.interrupt)

            return await session.run(schedule_interrupts)
        return None

    def _check_budget(self, is_settled):
        bill = sum(world.bill for world in self.worlds)
        assert bill <= self.most_allowed, "promise 2: a shared budget"
        assert not self.false_pauses, "promise 1: a pause at a budget is true"
        used = status_of_budget(self.place).used
        assert used.settled_usd <= bill <= used.total_usd, "promise 1: a budget brackets the bill"
        assert not used.running_usd
        if is_settled:
            assert used.total_usd == sum(world.committed for world in self.worlds)
            assert not used.crashed_usd
        if store.exists(self.place.folder):
            with Journal(self.place.folder) as journal:
                assert verify(journal).problems == []


def _counts_only_what_is_awaited(status, world):
    """Of the refused run's own journal, which may have collected batches since it began."""
    allowances = world.live_state.allowances
    earlier = [each for each in allowances.by_run.values() if each is not allowances.current]
    held = sum(use.held for each in earlier for use in each.days.values())
    own = [group for group in status.experiments if os.path.samefile(group.journal, world.journal)]
    return sum(group.awaited_usd for group in own) == to_usd(held)
