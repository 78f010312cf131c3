"""An experiment with its journal open: planned, and ready to run."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, ExitStack, nullcontext
from typing import Self

import msgspec
from msgspec.structs import replace

from ...journal import store
from ...journal.calibration import Selection
from ...journal.limits import SHARED
from ...journal.store import Journal
from ...projections.folds.texts import Texts
from ...projections.views.progress import RunProgress
from ...projections.views.report import Report
from ...projections.views.warnings.answers import about_editions
from ...projections.views.warnings.unmetered import unmetered_notice
from ..checkpoints.after_a_run import after_a_run
from ..checkpoints.folding import read_state
from ..checkpoints.window_keeping import WindowKeeper
from ..endpoints.secrets.secrets import Secrets
from ..experiment.limits import dollars_given, limits_of
from ..experiment.load import Experiment
from ..experiment.rehearsal import rehearsal
from ..paying.appender import Appender, now_ms
from ..paying.paid_path import PaidPath
from ..paying.required_prices import require_price
from ..queries.budgets import BudgetPlace, status_for_run
from ..queries.locations import journal_for
from ..work.answering import Answering
from ..work.batching import Batching
from ..work.calibrating import Calibrating
from ..work.catalog import Catalog
from ..work.context import History
from ..work.own_spending import known_to_be_unmetered
from ..work.workload import Workload
from .case_secrets import check_cases
from .flags import Flags
from .freezing import freeze
from .journal_checks import require_case_ids_unlike_attempts, require_no_real_work
from .journal_notices import journal_notices
from .planning.budget_plan import budget_notices
from .planning.plan import Planner
from .round_names import round_name, round_notices
from .scheduler import Scheduler
from .stopping.early_stopping import StoppingPlan, in_full
from .task_source import TaskQueue, within_pilot
from .users_programs import executor_for, meter_for


class Session:
    def __init__(self, experiment: Experiment, flags: Flags, write: bool) -> None:
        """With `write`, it holds the journal's lock from before the plan until it is closed."""
        if unknown := flags.keys() - Flags.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        simulate = flags.get("simulate", False)
        if flags.get("in_full"):
            experiment = in_full(experiment)
        self._experiment = rehearsal(experiment) if simulate else experiment
        self._settings = self._experiment.settings
        # A rehearsal's settings name no keys, but its cases and its Python can still hold them.
        self._secrets = Secrets(msgspec.to_builtins(experiment.settings))
        self._flags = flags
        self.round = round_name(flags, self._secrets)
        self._offline = flags.get("offline", False)
        self.folder = journal_for(experiment.path, flags.get("journal"), simulate).absolute()
        limit_usd = dollars_given("--limit-usd", flags.get("limit_usd"))
        self.limits = limits_of(self._settings.limits, limit_usd)
        budget_file = None if simulate or self._offline else experiment.budget_file()
        self._budget = BudgetPlace.of(budget_file) if budget_file else None
        self._all_limits = (*self.limits, SHARED) if self._budget else self.limits
        self._warn_only = self._settings.limits.on_exceed == "warn"
        self.scheduler: Scheduler | None = None
        """Set from the start of the run until its tasks have ended."""
        self._appender: Appender | None = None
        with ExitStack() as cleanup:
            self._history = self._open_journal(cleanup, write)
            self.state = self._history.state
            if simulate:
                require_no_real_work(self.state, self.folder)
            self._meter = meter_for(experiment, flags, self._secrets, self.state)
            self._make_plan()
            if self._budget:
                self._add_budget_to_plan(self._budget)
            self.progress = RunProgress(self.state, self.plan.calls, bool(self._unmetered))
            if write and not self._offline:
                for endpoint in self._planner.endpoints:
                    endpoint.prepare()
            self._limits_are_near = self._planner.limits_are_near or self._budget is not None
            del self._planner  # It keeps a little for every case.
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def bounded(self) -> bool:
        """Whether some limit governs every call that is owed."""
        roles = {role for role, calls in self.plan.calls.items() if calls}
        if not roles or self._budget:
            return True
        if roles == {"panel"}:
            return bool(self.limits)
        return any(not limit.panel_only for limit in self.limits)

    async def run(self, on_start: Callable[[], object] | None = None) -> Report:
        """`on_start` is called as soon as the scheduler can be interrupted."""
        appender = self._appender
        assert appender is not None, "the session was not opened to write"
        await self._do_tasks(appender, on_start)
        self._let_go_of_cases()
        appender.save_last_checkpoint()  # Now, so that its memory does not add to the report's.
        found = after_a_run(appender.written, self.state)
        found.name = self._experiment.path.stem
        return found

    async def _do_tasks(self, appender: Appender, on_start: Callable[[], object] | None) -> None:
        with executor_for(self._flags, self._settings.concurrency) as executor:
            appender.create(self._experiment.path.stem)
            appender.listeners.append(self.progress.apply)
            self._keep_a_window(appender)
            async with self._paid_path(appender) as paid_path, self._serving(paid_path):
                self.progress.finished_in_batch = paid_path.batcher.finished_in
                self.scheduler = Scheduler(
                    paid_path,
                    self._stopping.source(paid_path) if self._stopping else self._tasks,
                    executor,
                    most_tasks=self._settings.concurrency,
                    limits_are_near=self._limits_are_near,
                    prepare=self._meter.start_programs if self._meter else None,
                    batching=self._batching,
                )
                if on_start:
                    on_start()
                await self.scheduler.run()

    def _keep_a_window(self, appender: Appender) -> None:
        if self._to_do and isinstance(self._workload, Answering):
            at_once = self._settings.concurrency
            keeper = WindowKeeper(appender.written, self.state, self._to_do, at_once)
            appender.window_keeper = keeper

    def _let_go_of_cases(self) -> None:
        """The report reads only the journal, and can then use the memory that they took."""
        self.scheduler = None
        self._tasks = TaskQueue([])
        del self._workload, self._stopping, self._to_do

    def _serving(self, paid_path: PaidPath) -> AbstractAsyncContextManager[None]:
        return self._meter.serving(paid_path) if self._meter else nullcontext()

    def _paid_path(self, appender: Appender) -> PaidPath:
        return PaidPath(
            appender,
            self.limits,
            self._secrets,
            self._catalog.endpoints,
            experiment=freeze(
                self._experiment,
                self.folder,
                self._workload,
                self.state,
                self._flags.get("in_full", False),
            ),
            concurrency=self._settings.concurrency,
            warn_only=self._warn_only,
            offline=self._offline,
            waits_for_batches=not self._flags.get("no_wait", False),
            budget=self._budget,
        )

    def _open_journal(self, cleanup: ExitStack, write: bool) -> History:
        if not write and store.exists(self.folder):
            journal = cleanup.enter_context(Journal(self.folder))
            state = read_state(journal)
            return History(state, Texts(state, journal.record))
        # Where there is no journal, this locks nothing and makes nothing.
        self._appender = cleanup.enter_context(Appender(self.folder))
        return History(self._appender.state, self._appender.texts)

    def _make_plan(self) -> None:
        self._catalog = Catalog(self._experiment, self._secrets, self.state.revisions)
        self._batching = Batching(self._catalog, self._all_limits, self._flags.get("batch", False))
        self._history = replace(self._history, batching=self._batching)
        self._workload = self._build_workload()
        self._secrets.protect_named_in(self._workload.included)
        notices = journal_notices(self._experiment, self._workload, self.folder, self.state)
        notices += check_cases(self._workload, self._secrets)
        notices += round_notices(self.state, self._workload)
        notices += about_editions(self.state)
        self._unmetered = known_to_be_unmetered(self._settings, self._workload, self.state)
        is_rehearsal = self._flags.get("simulate", False)
        notices += [unmetered_notice(code, is_rehearsal) for code in self._unmetered]
        require_case_ids_unlike_attempts(self.state, self._workload)
        self._stopping = StoppingPlan.of(
            self._workload,
            self._history,
            self._flags.get("pilot"),
            self._settings.concurrency,
            batched=self._batching.is_in_use,
        )
        if self._stopping:
            tasks = self._stopping.tasks
            notices += self._stopping.notices()
        else:
            tasks, pause = within_pilot(self._workload, self._history, self._flags.get("pilot"))
            self._tasks = TaskQueue(tasks, pause)
        self._to_do = [task.case.content for task in tasks]
        waves = self._stopping.waves if self._stopping else {}
        self._planner = Planner(self._history, tasks, self.limits, now_ms(), waves, self._warn_only)
        self.plan = self._planner.plan(
            self._experiment.path.stem,
            self._workload,
            simulated=any(endpoint.frozen.simulated for endpoint in self._catalog.endpoints),
            concurrency=self._settings.concurrency,
            callable_endpoints=self._catalog.endpoints,
        )
        self.plan.warnings[:0] = [*self._planner.about_batch_rounds(self._workload), *notices]
        self.plan = replace(self.plan, round=self.round)
        if self._stopping:
            self.plan = replace(self.plan, early_stopping=self._stopping.outlook())

    def _add_budget_to_plan(self, budget: BudgetPlace) -> None:
        for endpoint in self._planner.endpoints:
            require_price(endpoint, "arm", [SHARED])
        status = status_for_run(budget, self.state, self.folder)
        self.plan = replace(self.plan, shared=status)
        self.plan.warnings.extend(budget_notices(status, self.plan, self._unmetered))

    def _build_workload(self) -> Workload:
        flags = self._flags
        if flags.get("calibrate"):
            selection = Selection(flags.get("split", "validation"), tuple(flags.get("tags", ())))
            return Calibrating(self._experiment, self._catalog, selection)
        retry_approvals = flags.get("retry_approvals", False)
        return Answering(
            self._experiment,
            self._catalog,
            self._secrets,
            self._history,
            retry_approvals,
            self._meter,
            self.round,
        )
