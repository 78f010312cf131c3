"""Plays a schedule: all its members at once, on one virtual clock, perhaps under one budget."""

import asyncio
import os
import random
import tempfile
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from evalledger.engine.checkpoints import parts, spacing, writing
from evalledger.engine.endpoints.command import Command
from evalledger.engine.endpoints.transport.network import Network
from evalledger.engine.paying import budget_admission, recorder
from evalledger.engine.paying.sharing import share
from evalledger.engine.runner import scheduler
from evalledger.engine.work.tools import toolbox
from evalledger.journal import checkpoint_files
from support.clock import VirtualLoop, run_virtually

from . import promises
from .budget import Budget
from .checkpoints import LateThread
from .disk import writes_going_to
from .experiment import ExperimentMember
from .meter import MeterMember

EPOCH = 1_800_000_000
DAY = 86_400
KEYS = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "sk-7fQ2xLm9VbT4")
AMPLE_MICRODOLLARS = 10**8

_playing = ContextVar("playing")
"""The member whose task this is."""


def play(schedule):
    """Raises AssertionError at the first promise that is broken. Returns the world as it ends."""
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder), schedule.kinds)
        for step in schedule.steps:
            world.take(step)
        world.recover_from(schedule.steps[-1])
        return world


class World:
    def __init__(self, folder, kinds):
        self.members = []
        for number, kind in enumerate(kinds):
            make = MeterMember if kind.conversations else ExperimentMember
            self.members.append(make(folder / f"member-{number}", kind))
        self.steps_taken = 0
        self.checkpoints_loaded = 0
        self._budget = Budget(folder / "team.yaml", self.members)
        self._now = EPOCH

    def take(self, step):
        self.steps_taken += 1
        if step.seconds_before is None:
            self._now += 2 * DAY - self._now % DAY - 2
        else:
            self._now += step.seconds_before
        is_shared = step.budget_microdollars is not None
        if is_shared:
            self._budget.set_to(step.budget_microdollars)
        chance = random.Random(step.runs[0].seed)
        with self._environment(step):
            self._spoil_checkpoints(chance, step.spoil_rate)
            with self._in_place_of_the_outside(step):
                self._now += run_virtually(self._run_together(step, is_shared))
            self._spoil_checkpoints(chance, step.spoil_rate)
            for member in self.members:
                promises.check(member)
            if is_shared:
                self._budget.check(step.settles)

    def recover_from(self, last):
        """Once nothing goes wrong, all the work gets done."""
        calm = replace(
            last,
            seconds_before=30,
            runs=tuple(run.calmed() for run in last.runs),
            budget_microdollars=last.budget_microdollars and AMPLE_MICRODOLLARS,
            settles=True,
        )
        for _ in range(self._runs_to_recover()):
            self.take(calm)
            if all(member.is_done() for member in self.members):
                return
        raise AssertionError("calm runs finish the work")

    def _runs_to_recover(self):
        """A run pauses on finding a batch cancelled, and leaves the tries that it finds used up."""
        endings = []
        for member in self.members:
            endings += [batch.ending for batch in member.batch_provider.batches.values()]
        # A run can wait for a batch that its provider never created.
        has_batches = any(member.kind.batches for member in self.members)
        return 2 + endings.count("cancelled") if has_batches else 1

    async def _run_together(self, step, is_shared):
        """Returns the seconds that it took."""
        budget = self._budget.place if is_shared else None

        async def run_one(member, run):
            _playing.set(member)
            await member.play(run, self._now, budget)

        async with asyncio.timeout(DAY / 4):  # Runs that waited for each other would not end.
            await asyncio.gather(*map(run_one, self.members, step.runs))
        return int(asyncio.get_running_loop().time()) + 1

    def _spoil_checkpoints(self, chance, rate):
        for owner in (*self.members, self._budget):
            owner.checkpoints.spoil(chance, rate)

    @contextmanager
    def _environment(self, step):
        variables = {"PATH": os.defpath, spacing.VARIABLE: str(step.checkpoint_every or "")}
        load = parts.load

        def load_counted(*given, **keys):
            loaded = load(*given, **keys)
            self.checkpoints_loaded += loaded is not None
            return loaded

        with (
            patch.object(os, "environ", variables | KEYS),
            patch.object(parts, "load", load_counted),
            patch.object(checkpoint_files, "can_write", lambda _: True),  # Even on a small disk.
        ):
            yield

    @contextmanager
    def _in_place_of_the_outside(self, step):
        no_room = budget_admission.no_room

        def no_room_noted(status, *rest):
            self._budget.note_pause(status, _playing.get())
            return no_room(status, *rest)

        replacements = [
            (Network, "request", lambda _, *given: _playing.get().request(*given)),
            (Command, "run", lambda _, *given: _playing.get().run_program(*given)),
            # A thread would take real time, through which the virtual clock would race.
            (toolbox, "run_by_name", lambda *given: _playing.get().run_tool(*given)),
            (VirtualLoop, "create_server", _note_server),
            (writing, "Thread", LateThread),
            (recorder, "time", SimpleNamespace(time=lambda: self._now)),
            (share, "now_ms", lambda: self._now * 1000),
            (scheduler, "catching_signals", lambda _: nullcontext()),
            (budget_admission, "no_room", no_room_noted),
        ]
        random.seed(step.runs[0].seed)  # For the jitter of retries.
        with ExitStack() as stack:
            stack.enter_context(writes_going_to(lambda: _playing.get().disk))
            for owner, name, replacement in replacements:
                stack.enter_context(patch.object(owner, name, replacement))
            yield


async def _note_server(_loop, factory, **_):
    _playing.get().server = factory
    return SimpleNamespace(close=lambda: None)
