"""An experiment with its journal open: planned, and ready to run."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from decimal import Decimal
from typing import Self, TypedDict

from ...journal import chain, store
from ...journal.design import Selection, Split
from ...journal.events import FORMAT, JournalCreated, Record, RunPaused
from ...journal.store import Journal, Writer
from ...projections.folds.state import State, replay
from ...projections.folds.texts import Texts
from ...projections.formatting import counted
from ...projections.views.progress import RunProgress
from ...projections.views.report import Report, report
from ..errors import InputError
from ..experiment.load import Experiment, limits_of
from ..experiment.rehearsal import rehearsal
from ..files.numbers import number
from ..paying.recorder import Recorder
from ..queries.locations import StrPath, journal_for
from ..usercode.executor import Executor, LocalExecutor
from ..work.answering import Answering
from ..work.calibrating import Calibrating
from ..work.catalog import Catalog
from ..work.context import History
from .opening import opening_events
from .plan import Planner
from .scheduler import Scheduler

_EVENTS_BETWEEN_COMMITS = 50


class Flags(TypedDict, total=False):
    """The flags of `plan`, `run` and `calibrate`."""

    journal: StrPath | None
    limit_usd: Decimal | float | str | None
    pilot: int | None
    offline: bool
    simulate: bool
    retry_approvals: bool
    ray: str | None
    """An address, or "" to start Ray on this machine."""
    calibrate: bool
    split: Split
    tags: Sequence[str]


class Session:
    def __init__(self, experiment: Experiment, flags: Flags, write: bool) -> None:
        """With `write`, it holds the journal's lock from before the plan until it is closed."""
        if unknown := flags.keys() - Flags.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        simulate = flags.get("simulate", False)
        self._experiment = experiment = rehearsal(experiment) if simulate else experiment
        self._flags, self._offline = flags, flags.get("offline", False)
        self.folder = journal_for(experiment.path, flags.get("journal"), simulate).absolute()
        self.limits = limits_of(experiment.settings.limits, _dollars(flags.get("limit_usd")))
        self.scheduler: Scheduler | None = None
        self._journal: Journal | None = None
        with ExitStack() as self._cleanup:
            if store.exists(self.folder):
                self._journal = self._cleanup.enter_context(
                    (Writer if write else Journal)(self.folder)
                )
            self.state = replay(self._journal.records()) if self._journal else State()
            if simulate and not all(
                endpoint.simulated for endpoint in self.state.ledger.endpoints.values()
            ):
                raise InputError(
                    f"--simulate: {self.folder} holds real work. Give the rehearsal another --journal."
                )
            self._books = History(self.state, Texts(self.state, self._read))
            self._plan()
            self.progress = RunProgress(self.state, self.plan.calls)
            if write and not self._offline:
                for _, endpoint in self._planner.endpoints:
                    endpoint.prepare()
            self._cleanup = self._cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _read(self, position: int) -> Record:
        assert self._journal is not None
        return self._journal.record(position)

    def _plan(self) -> None:
        flags, catalog = self._flags, Catalog(self._experiment, self.state.revisions)
        if flags.get("calibrate"):
            self._workload = Calibrating(
                catalog, Selection(flags.get("split", "validation"), tuple(flags.get("tags", ())))
            )
        else:
            self._workload = Answering(catalog, flags.get("retry_approvals", False))
        for case in self._workload.cases if self._journal else ():
            if case.id.startswith(f"{self.state.ledger.journal_id}-"):
                raise InputError(
                    f'{case.where}: "{case.id}" has the form of an attempt id. Give it another.'
                )
        self.tasks = self._workload.unfinished(self._books)
        self._held_back: RunPaused | None = None
        if (pilot := flags.get("pilot")) is not None:
            chosen = {case.id for case in self._workload.selected[:pilot]}
            if later := [task for task in self.tasks if task.case.id not in chosen]:
                self.tasks = [task for task in self.tasks if task.case.id in chosen]
                self._held_back = RunPaused(
                    "pilot", f"the pilot covered {counted(len(chosen), 'case')}"
                )
                for task in later:
                    task.owed(self._books)  # A mistake in a later case should show now.
        self._planner = Planner(
            self._workload, self._books, self.tasks, self.limits, int(time.time() * 1000)
        )
        self.plan = self._planner.plan()

    @property
    def bounded(self) -> bool:
        """Whether some limit governs every call that is owed."""
        roles = {role for role, calls in self.plan.calls.items() if calls}
        return not roles or any(not limit.panel_only or roles == {"panel"} for limit in self.limits)

    async def run(self, on_start: Callable[[], object] | None = None) -> Report:
        with ExitStack() as stack:
            executor: Executor = LocalExecutor()
            if (address := self._flags.get("ray")) is not None:
                from ..usercode.on_ray import ray_executor

                concurrency = self._experiment.settings.concurrency
                executor = stack.enter_context(ray_executor(address, concurrency))
            writer = self._journal or self._create()
            assert isinstance(writer, Writer)
            recorder = Recorder(writer, self.state, self.progress)
            stack.callback(recorder.close)
            for count, event in enumerate(
                opening_events(self._workload, self.state, self.limits), 1
            ):
                recorder.append(event)
                if count % _EVENTS_BETWEEN_COMMITS == 0:
                    await recorder.durable()
            await recorder.durable()
            catalog = self._workload.catalog
            self.scheduler = Scheduler(self._books, recorder, catalog, executor, self._offline)
            if on_start:
                on_start()
            await self.scheduler.run(
                self.tasks,
                self._held_back,
                claims=bool(self.limits) and self._planner.limits_are_near,
            )
        return report(self.state, self._read, own_run=self.state.runs.all[-1])

    def _create(self) -> Writer:
        created = JournalCreated(FORMAT, os.urandom(4).hex(), self._experiment.path.stem)
        record, line = chain.seal(chain.GENESIS.decode(), 1, int(time.time() * 1000), created)
        self._journal = writer = self._cleanup.enter_context(Writer(self.folder, [line]))
        self.state.apply(record)
        return writer


def _dollars(given: Decimal | float | str | None) -> Decimal | None:
    try:
        value = None if given is None else number(str(given))
    except ValueError as error:
        raise InputError(f"--limit-usd: {error}.") from None
    if value is not None and not 0 <= value < 10**15:
        raise InputError(f"--limit-usd: {given} is not an amount that can be spent.")
    return value
