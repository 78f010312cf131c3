"""Runs a user's function, sync or async, in this process.

It never runs on the engine's event loop, where code that blocks or exits would stop time-outs,
Ctrl-C and every open call. A sync function gets a thread of its own, and async functions share a
second loop. Their `llm` hands each call back to the engine's loop, which owns the journal.

Whatever a function raises, even `SystemExit`, leaves only its own case ungraded.
"""

import asyncio
import copy
import decimal
import functools
import inspect
import math
import numbers
import threading
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

import msgspec

from ..endpoints.secrets.secrets import Secrets
from ..files.jsontext import as_dict, map_text, storable_text
from ..files.names import Fields
from .loading import UserFunction
from .users_llm import Llm, awaitable, blocking


class Returned(msgspec.Struct, frozen=True):
    value: Any = None
    error: str | None = None
    """A traceback."""
    lost: bool = False
    """The worker that was running it died."""
    redacted: bool = False
    """The worker removed a secret from the value."""
    not_finite: bool = False
    """The value, or its `score`, was NaN or infinite, and has become null."""
    raised: str = ""
    """The error alone, without its traceback."""


class Executor(Protocol):
    async def run(
        self, function: UserFunction, arguments: Sequence[Any], llm: Llm | None
    ) -> Returned:
        """The first argument is a case's fields. `llm`, if given, is passed last."""
        ...


class LocalExecutor:
    async def run(
        self, function: UserFunction, arguments: Sequence[Any], llm: Llm | None
    ) -> Returned:
        # A copy, so that a function that changes its case cannot change it for the others.
        fields, *others = copy.deepcopy(list(arguments))
        return await _outcome(function.function, [Fields(fields), *others], llm)


async def run_by_name(function: UserFunction, arguments: Mapping[str, Any]) -> Returned:
    """In this process, even on Ray."""
    # As a function that is not async, it gives its coroutine back, if it has one, to be awaited.
    call = functools.partial(function.function, **copy.deepcopy(arguments))
    return await _outcome(lambda: call(), [], None)


async def _outcome(function: Callable[..., Any], arguments: list[Any], llm: Llm | None) -> Returned:
    try:
        value = await _call(function, arguments, llm)
        plain = msgspec.to_builtins(value, str_keys=True, enc_hook=_to_builtin)
        return Returned(_as_journaled(plain), not_finite=_is_not_finite(plain))
    except BaseException as error:
        task = asyncio.current_task()
        if task and task.cancelling():
            raise  # The engine is stopping this case, so the error is not the function's.
        return Returned(error=_traceback(error), raised=f"{type(error).__name__}: {error}")


async def _call(function: Callable[..., Any], arguments: list[Any], llm: Llm | None) -> Any:
    if _is_async(function):
        if llm:
            arguments = [*arguments, awaitable(llm)]
        return await _on_users_loop(function(*arguments))
    if llm:
        arguments = [*arguments, blocking(llm)]
    value = await _in_thread(function, arguments)
    if inspect.isawaitable(value):  # An async function, inside a decorator that is not.
        return await _on_users_loop(value)
    return value


def _is_async(function: Callable[..., Any]) -> bool:
    """It may also be an object whose `__call__` is async."""
    if inspect.iscoroutinefunction(function):
        return True
    return inspect.iscoroutinefunction(type(function).__call__)


class _ValueOrError(msgspec.Struct, frozen=True):
    """Errors cross threads as values, since a future gives some, like `SystemExit`, a meaning."""

    value: Any = None
    error: BaseException | None = None

    def value_or_raise(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.value


@functools.cache
def _users_loop() -> asyncio.AbstractEventLoop:
    """All functions share it, as they may share a client that is tied to its loop."""
    loop = asyncio.new_event_loop()

    def serve() -> None:
        while True:
            with suppress(SystemExit, KeyboardInterrupt):  # The task that raised it has it too.
                loop.run_forever()

    threading.Thread(target=serve, name="evalledger-async", daemon=True).start()
    return loop


async def _on_users_loop(awaitable: Awaitable[Any]) -> Any:
    async def work() -> _ValueOrError:
        try:
            # A task inherits the engine's decimal settings, and must not be able to change them.
            with decimal.localcontext():
                return _ValueOrError(value=await awaitable)
        except BaseException as error:
            return _ValueOrError(error=error)

    finished = asyncio.run_coroutine_threadsafe(work(), _users_loop())
    result = await asyncio.wrap_future(finished)
    return result.value_or_raise()


async def _in_thread(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """A daemon thread, since a function that hangs must not keep the process from leaving."""
    engine_loop = asyncio.get_running_loop()
    finished: asyncio.Future[_ValueOrError] = engine_loop.create_future()

    def finish(result: _ValueOrError) -> None:
        if not finished.done():  # Nobody waits for a function that timed out.
            finished.set_result(result)

    def work() -> None:
        try:
            result = _ValueOrError(value=function(*arguments))
        except BaseException as error:
            result = _ValueOrError(error=error)
        with suppress(RuntimeError):  # The run has ended.
            engine_loop.call_soon_threadsafe(finish, result)

    threading.Thread(target=work, daemon=True).start()
    result = await finished
    return result.value_or_raise()


def _as_journaled(plain: Any) -> Any:
    """The value as the journal will give it back, and so known to be storable."""
    storable = map_text(plain, storable_text)
    return msgspec.json.decode(msgspec.json.encode(storable, enc_hook=_to_builtin))


def _is_not_finite(plain: Any) -> bool:
    number = as_dict(plain).get("score", plain)
    return isinstance(number, float) and not math.isfinite(number)


def _to_builtin(value: Any) -> Any:
    """Pydantic models, NumPy values, fractions and subclasses of the built-in types."""
    for method in ("model_dump", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    for builtin in (str, int, float):
        if isinstance(value, builtin):
            return builtin(value)
    if isinstance(value, numbers.Real):
        return float(value)
    raise TypeError(
        f"The function returned a {type(value).__name__}. Return text, or data that JSON can hold."
    )


@functools.cache
def _secrets_of_this_process() -> Secrets:
    """On a Ray worker, a function may load keys that the engine never sees."""
    return Secrets()


def without_secrets(returned: Returned) -> Returned:
    """For a worker, before it hands a value to the engine."""
    value = _secrets_of_this_process().scrub_value(returned.value)
    return msgspec.structs.replace(returned, value=value, redacted=value != returned.value)


def _traceback(error: BaseException) -> str:
    """Without our own frames, which would mean nothing to the user."""
    report = traceback.TracebackException.from_exception(error)
    ours = __file__, inspect.getfile(blocking)
    report.stack[:] = [frame for frame in report.stack if frame.filename not in ours]
    return _secrets_of_this_process().scrub_error("".join(report.format()))
