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

from ..errors import InputError
from .executor import Llm, LocalExecutor, Returned
from .loading import UserFunction, load_function

_MOST_OPEN_METHODS = 100_000


@contextmanager
def ray_executor(address: str, concurrency: int) -> Generator["RayExecutor"]:
    """An empty address starts Ray on this machine, for this run alone."""
    with _environment(
        RAY_USAGE_STATS_ENABLED="0",
        RAY_BACKEND_LOG_LEVEL="warning",
        RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
        **_local_only(address),
    ):
        try:
            ray: Any = __import__("ray")
        except ImportError:
            raise InputError(
                '--ray needs the ray extra. In a checkout, run  pip install ".[ray]"'
            ) from None
        ours = not ray.is_initialized()
        if ours:
            _connect(ray, address)
    try:
        workers = max(min(concurrency, int(ray.cluster_resources().get("CPU", 1))), 1)
        yield RayExecutor(
            ray, workers, home=os.environ.get("HOME") if ours and not address else None
        )
    finally:
        if ours:
            ray.shutdown()


def _local_only(address: str) -> dict[str, str]:
    """This variable, despite its name, keeps Ray on loopback on every platform."""
    return {} if address else {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def _connect(ray: Any, address: str) -> None:
    try:
        if address:
            ray.init(address, logging_level=logging.ERROR)
            return
        # Even with usage reporting off, Ray asks cloud metadata services where it is running, unless
        # it finds this file in its home. The actors put the real home back.
        home = Path(tempfile.mkdtemp(prefix="evalledger-ray-"))
        atexit.register(shutil.rmtree, home, ignore_errors=True)
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        with _environment(HOME=str(home)):
            ray.init("local", include_dashboard=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"--ray: cannot use Ray at {address or 'this machine'}: {error}") from None


@contextmanager
def _environment(**values: str) -> Generator[None]:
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
        self._ray, self._home = ray, home
        # With Ray's own retries, a function could run again without the journal knowing.
        options = {"max_restarts": 0, "max_task_retries": 0, "max_concurrency": _MOST_OPEN_METHODS}
        self._actor_class = ray.remote(num_cpus=0, scheduling_strategy="SPREAD", **options)(Worker)
        self._actors: list[Any] = [None] * workers
        self._busy = [0] * workers
        self._numbers = itertools.count()

    async def run(
        self, function: UserFunction, arguments: Sequence[Any], llm: Llm | None
    ) -> Returned:
        seat, number = self._busy.index(min(self._busy)), next(self._numbers)
        actor = self._actors[seat] = self._actors[seat] or self._actor_class.remote(self._home)
        self._busy[seat] += 1
        serving: list[asyncio.Task[None]] = []
        try:
            code = function.reference, str(function.folder), function.sources
            await actor.start.remote(number, code, arguments, llm is not None)
            while not isinstance(message := await actor.next_message.remote(number), Returned):
                assert llm is not None
                serving.append(asyncio.create_task(_serve(actor, llm, *message)))
            return message
        except self._ray.exceptions.RayError as error:
            if self._actors[seat] is actor:
                self._actors[seat] = None
            return Returned(error=f"The Ray worker was lost: {error}", lost=True)
        finally:
            self._busy[seat] -= 1
            for task in serving:
                task.cancel()


async def _serve(actor: Any, llm: Llm, request: int, model: str, prompt: Any) -> None:
    try:
        reply = await llm(model, prompt)
    except asyncio.CancelledError:
        raise
    except BaseException as error:  # A pause too is raised inside the user's function.
        reply = error
    actor.deliver.remote(request, reply)


class Worker:
    """The actor."""

    def __init__(self, home: str | None) -> None:
        if home:
            os.environ["HOME"] = home
        self._functions: dict[str, UserFunction] = {}
        self._running: dict[int, tuple[asyncio.Queue[Any], asyncio.Task[None]]] = {}
        self._replies: dict[int, asyncio.Future[str | BaseException]] = {}
        self._requests = itertools.count()
        self._copy: Path | None = None

    async def start(
        self,
        number: int,
        code: tuple[str, str, dict[str, bytes]],
        arguments: Sequence[Any],
        takes_llm: bool,
    ) -> None:
        messages: asyncio.Queue[Any] = asyncio.Queue()

        async def llm(model: str, prompt: Any) -> str:
            request = next(self._requests)
            self._replies[request] = asyncio.get_running_loop().create_future()
            messages.put_nowait((request, model, prompt))
            if isinstance(reply := await self._replies[request], BaseException):
                raise reply
            return reply

        async def work() -> None:
            try:
                returned = await LocalExecutor().run(
                    self._function(*code), arguments, llm if takes_llm else None
                )
            except ValueError as error:
                returned = Returned(error=f"On the Ray worker, {error}")
            messages.put_nowait(returned)

        self._running[number] = messages, asyncio.create_task(work())

    async def next_message(self, number: int) -> Any:
        message = await self._running[number][0].get()
        if isinstance(message, Returned):
            del self._running[number]
        return message

    async def deliver(self, request: int, reply: str | BaseException) -> None:
        if not (waiting := self._replies.pop(request)).done():
            waiting.set_result(reply)

    def _function(self, reference: str, folder: str, sources: dict[str, bytes]) -> UserFunction:
        """From the experiment's folder if this machine has it as frozen, and otherwise from a copy."""
        if reference not in self._functions:
            root, files = Path(folder), {name: source for name, source in sources.items() if name}
            if not all(
                (root / name).is_file() and (root / name).read_bytes() == files[name]
                for name in files
            ):
                root = self._copy = self._copy or Path(tempfile.mkdtemp(prefix="evalledger-"))
                for name, source in files.items():
                    (root / name).parent.mkdir(parents=True, exist_ok=True)
                    (root / name).write_bytes(source)
            self._functions[reference] = load_function(root, reference)
        return self._functions[reference]
