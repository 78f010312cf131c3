"""Runs a user's function, sync or async, in this process."""

import asyncio
import copy
import decimal
import functools
import inspect
import threading
import traceback
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any, Protocol

import msgspec

from ..files.jsontext import map_text, storable_text
from ..files.names import fold
from .loading import UserFunction

Llm = Callable[[str, Any], Coroutine[Any, Any, str]]


class LlmError(Exception):
    """A call through `llm` gave no usable reply."""


class Returned(msgspec.Struct, frozen=True):
    value: Any = None
    error: str | None = None
    """A traceback."""
    lost: bool = False
    """The worker that was running it died."""


class Executor(Protocol):
    async def run(
        self, function: UserFunction, arguments: Sequence[Any], llm: Llm | None
    ) -> Returned:
        """The first argument is a case's fields. `llm`, if given, is passed last."""
        ...


class Fields(dict[str, Any]):
    """A case. `case["question"]` also finds a column that was saved as `Question`."""

    def __missing__(self, key: str) -> Any:
        for name, value in self.items():
            if fold(name) == fold(str(key)):
                return value
        raise KeyError(key)

    def get(self, key: str, default: Any = None) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        try:
            return self[key]
        except KeyError:
            return default


class LocalExecutor:
    async def run(
        self, function: UserFunction, arguments: Sequence[Any], llm: Llm | None
    ) -> Returned:
        fields, *rest = copy.deepcopy(list(arguments))
        given, target = [Fields(fields), *rest], function.function
        try:
            if any(inspect.iscoroutinefunction(each) for each in (target, type(target).__call__)):
                value = await _on_users_loop(target(*given, *([_awaitable(llm)] if llm else [])))
            else:
                value = await _in_thread(target, [*given, *([_blocking(llm)] if llm else [])])
                if inspect.isawaitable(value):
                    value = await _on_users_loop(value)
            plain = map_text(
                msgspec.to_builtins(value, str_keys=True, enc_hook=_plain), storable_text
            )
            # As the journal will give it back, and so known to be storable.
            return Returned(msgspec.json.decode(msgspec.json.encode(plain, enc_hook=_plain)))
        except (
            BaseException
        ) as error:  # Even sys.exit() in a user's code leaves only its own case ungraded.
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            return Returned(error=_traceback(error))


def _blocking(llm: Llm) -> Callable[[str, Any], str]:
    loop = asyncio.get_running_loop()

    def call(model: str, prompt: Any) -> str:
        return asyncio.run_coroutine_threadsafe(llm(model, prompt), loop).result()

    return call


def _awaitable(llm: Llm) -> Llm:
    loop = asyncio.get_running_loop()

    async def call(model: str, prompt: Any) -> str:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(llm(model, prompt), loop))

    return call


@functools.cache
def _users_loop() -> asyncio.AbstractEventLoop:
    """Apart from the engine's, so that code which blocks or exits cannot stop time-outs, Ctrl-C or open calls.

    All functions share it, as they may share a client that is tied to its loop.
    """
    loop = asyncio.new_event_loop()

    def serve() -> None:
        while True:
            with suppress(SystemExit, KeyboardInterrupt):  # The task that raised it has it too.
                loop.run_forever()

    threading.Thread(target=serve, name="evalledger-async", daemon=True).start()
    return loop


async def _on_users_loop(work: Awaitable[Any]) -> Any:
    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            with decimal.localcontext():
                return await work, None
        except BaseException as error:
            return None, error

    value, error = await asyncio.wrap_future(
        asyncio.run_coroutine_threadsafe(outcome(), _users_loop())
    )
    if error is not None:
        raise error
    return value


async def _in_thread(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """A daemon thread, since a function that hangs must not keep the process from leaving."""
    loop = asyncio.get_running_loop()
    outcome: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()

    def work() -> None:
        try:
            result = function(*arguments), None
        except BaseException as error:
            result = None, error
        with suppress(RuntimeError):  # The run has ended.
            loop.call_soon_threadsafe(lambda: outcome.done() or outcome.set_result(result))

    threading.Thread(target=work, daemon=True).start()
    value, error = await outcome
    if error is not None:
        raise error
    return value


def _plain(value: Any) -> Any:
    """Pydantic models, NumPy values and subclasses of the built-in types."""
    for method in ("model_dump", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    for kind in (str, int, float):
        if isinstance(value, kind):
            return kind(value)
    raise TypeError(
        f"The function returned a {type(value).__name__}. Return text, or data that JSON can hold."
    )


def _traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
    return storable_text("".join(report.format()))
