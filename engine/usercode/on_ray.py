"""Runs users' functions on Ray actors. The journal, the budget and every `llm` call stay here.

An actor never calls us. We ask it for each function's next message, which is either a request for a
call or the function's end, so the only thing that a dead actor can lose is unpaid work.
"""

import asyncio
import atexit
import itertools
import logging
import os
import shutil
import tempfile
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..endpoints.variables import from_files
from ..errors import InputError
from .executor import Returned
from .loading import UserFunction
from .ray_worker import HOME_VARIABLE, Code, LlmRequest, Worker
from .users_llm import Llm

_MOST_OPEN_METHODS = 100_000
"""On one actor. Each running function keeps a `next_message` open, so Ray must not queue them."""


@contextmanager
def ray_executor(address: str, concurrency: int) -> Generator["RayExecutor"]:
    """An empty address starts Ray on this machine, for this run alone."""
    with _environment(_ray_variables(address)):
        ray = _import_ray()
        # The user's own program may have connected already, and then Ray is not ours to shut down.
        we_connect = not ray.is_initialized()
        if we_connect:
            _connect(ray, address)
    started_here = we_connect and not address
    try:
        cpus = int(ray.cluster_resources().get("CPU", 1))
        workers = max(min(concurrency, cpus), 1)
        real_home = os.environ.get(HOME_VARIABLE) if started_here else None
        yield RayExecutor(ray, workers, real_home)
    finally:
        if we_connect:
            ray.shutdown()


def _ray_variables(address: str) -> dict[str, str]:
    """Ray reads some of these as it is imported."""
    variables = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_BACKEND_LOG_LEVEL": "warning",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    }
    if not address:
        # Despite its name, this keeps Ray on loopback on every platform.
        variables["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    return variables


def _import_ray() -> Any:
    try:
        return __import__("ray")  # Not a statement, so that type checking does not need the extra.
    except ImportError:
        raise InputError(
            '--ray needs the ray extra. In a checkout, run  pip install ".[ray]"'
        ) from None


def _connect(ray: Any, address: str) -> None:
    try:
        if address:
            ray.init(address, logging_level=logging.ERROR)
        else:
            _start_locally(ray)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"--ray: cannot use Ray at {address or 'this machine'}: {error}") from None


def _start_locally(ray: Any) -> None:
    # Even with usage reporting off, Ray asks cloud metadata services where it is running, unless
    # it finds this file in its home. The actors put the real home back.
    home = Path(tempfile.mkdtemp(prefix="evalledger-ray-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with _environment({HOME_VARIABLE: str(home)}):
        ray.init("local", include_dashboard=False, logging_level=logging.ERROR)


@contextmanager
def _environment(values: dict[str, str]) -> Generator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


class RayExecutor:
    def __init__(self, ray: Any, workers: int, home: str | None) -> None:
        self._ray = ray
        self._home = home
        self._variables = from_files()
        """Those of `.env`. A cluster that was already running has not inherited them."""
        as_actor = ray.remote(
            num_cpus=0,
            scheduling_strategy="SPREAD",
            # With Ray's own retries, a function could run again without the journal knowing.
            max_restarts=0,
            max_task_retries=0,
            max_concurrency=_MOST_OPEN_METHODS,
        )
        self._actor_class = as_actor(Worker)
        self._actors: list[Any] = [None] * workers
        """Each is started when it is first needed, and again after it dies."""
        self._loads = [0] * workers
        """How many functions each actor is running."""
        self._execution_ids = itertools.count()

    async def run(
        self, function: UserFunction, arguments: Sequence[Any], llm: Llm | None
    ) -> Returned:
        index = self._loads.index(min(self._loads))
        if self._actors[index] is None:
            self._actors[index] = self._actor_class.remote(self._home, self._variables)
        actor = self._actors[index]
        self._loads[index] += 1
        try:
            return await self._run_on(actor, function, arguments, llm)
        except self._ray.exceptions.RayError as error:
            if self._actors[index] is actor:  # Another case may have replaced it already.
                self._actors[index] = None
            return Returned(error=f"The Ray worker was lost: {error}", lost=True)
        finally:
            self._loads[index] -= 1

    async def _run_on(
        self, actor: Any, function: UserFunction, arguments: Sequence[Any], llm: Llm | None
    ) -> Returned:
        execution_id = next(self._execution_ids)
        code = Code(function.reference, str(function.folder), function.sources)
        calls: list[asyncio.Task[None]] = []
        try:
            await actor.start.remote(execution_id, code, arguments, llm is not None)
            while True:
                message = await actor.next_message.remote(execution_id)
                if isinstance(message, Returned):
                    return message
                assert llm is not None
                # Not awaited, since an async function may have several calls open at once.
                calls.append(asyncio.create_task(_serve(actor, llm, message)))
        finally:
            for call in calls:
                call.cancel()


async def _serve(actor: Any, llm: Llm, request: LlmRequest) -> None:
    try:
        reply = await llm(request.asked)
    except asyncio.CancelledError:
        raise
    except BaseException as error:  # A pause too is raised inside the user's function.
        reply = error
    actor.deliver.remote(request.id, reply)
