"""Planning and running from Python. The command line uses the same session."""

import asyncio
import sys
import threading
from collections.abc import Coroutine, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, Unpack

from ..projections.formatting import Notice
from ..projections.views.report import Report
from .endpoints.models.gateways import gateway_notices
from .endpoints.variables import env_file_applied
from .experiment.load import Experiment, load
from .queries.locations import StrPath
from .runner.flags import Flags
from .runner.planning.plan import Plan
from .runner.session import Session
from .runner.signals import catching_signals

_SECONDS_BETWEEN_LOOKS = 0.1


@contextmanager
def open_session(experiment: Experiment | StrPath, flags: Flags, write: bool) -> Generator[Session]:
    if not isinstance(experiment, Experiment):
        experiment = load(experiment)
    with (
        env_file_applied(experiment.folder) as applied,
        Session(experiment, flags, write) as session,
    ):
        session.plan.warnings.extend(applied.notices)
        if any(arm.given("python", "command") for arm in experiment.settings.arms.values()):
            session.plan.warnings.extend(applied.notices_for_own_code())
        session.plan.warnings.extend(_about_gateways(experiment, session.plan))
        yield session


def _about_gateways(experiment: Experiment, plan: Plan) -> Iterator[Notice]:
    called = {group.model for group in plan.groups if not group.simulated}
    for name, model in experiment.settings.models.items():
        if name in called:
            yield from gateway_notices(name, model)


def plan(experiment: Experiment | StrPath, **flags: Unpack[Flags]) -> Plan:
    """The calls still owed and their cost. Sends nothing and writes nothing."""
    with open_session(experiment, flags, write=False) as session:
        return session.plan


async def run_async(experiment: Experiment | StrPath, **flags: Unpack[Flags]) -> Report:
    """Run or resume, without asking. A pause is not an error: see the report's `state`."""
    with open_session(experiment, flags, write=True) as session:
        return await session.run()


def run(experiment: Experiment | StrPath, **flags: Unpack[Flags]) -> Report:
    """As `run_async`, but blocking. It works inside a running event loop too, as in a notebook."""
    with open_session(experiment, flags, write=True) as session:
        if _in_event_loop():
            return _run_in_thread(session)
        return run_in_new_loop(session.run())


def run_in_new_loop(run: Coroutine[Any, Any, Report]) -> Report:
    if sys.platform == "win32":
        # Jupyter and some libraries choose the selector loop, which cannot start a command there.
        with asyncio.Runner(loop_factory=asyncio.ProactorEventLoop) as runner:
            return runner.run(run)
    return asyncio.run(run)


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _run_in_thread(session: Session) -> Report:
    """Signals reach only the main thread, so it passes each on."""
    started = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(copy_context().run, run_in_new_loop, session.run(started.set))
        result.add_done_callback(lambda _: started.set())

        def pass_on(is_demand: bool) -> None:
            started.wait()
            scheduler = session.scheduler
            if scheduler and not result.done():
                scheduler.interrupt(is_demand)

        with catching_signals(pass_on):
            while not result.done():
                try:
                    # On Windows, no signal is handled during a wait.
                    wait([result], _SECONDS_BETWEEN_LOOKS)
                except KeyboardInterrupt:  # Some notebooks raise it without a signal.
                    pass_on(is_demand=True)
        return result.result()
