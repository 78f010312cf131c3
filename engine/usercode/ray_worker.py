"""The Ray actor that runs users' functions. `on_ray.py` is the other end, in the engine."""

import asyncio
import itertools
import os
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from .executor import LocalExecutor, Returned, without_secrets
from .loading import UserFunction, load_function
from .users_llm import Asked

HOME_VARIABLE = "USERPROFILE" if os.name == "nt" else "HOME"
"""Where Python looks for `~`."""


class Code(Struct, frozen=True):
    """A `UserFunction` without the function, which a worker must import for itself."""

    reference: str
    folder: str
    sources: dict[str, bytes]


class LlmRequest(Struct, frozen=True):
    id: int
    asked: Asked


_Messages = asyncio.Queue[LlmRequest | Returned]


class _Execution(Struct, frozen=True):
    """A function that is running."""

    messages: _Messages
    task: asyncio.Task[None]
    """Kept here, since the event loop holds it only weakly."""


class Worker:
    def __init__(self, home: str | None, variables: dict[str, str]) -> None:
        for name, value in variables.items():
            os.environ.setdefault(name, value)
        if home:
            os.environ[HOME_VARIABLE] = home
        self._functions: dict[str, UserFunction] = {}
        self._executions: dict[int, _Execution] = {}
        self._awaited_replies: dict[int, asyncio.Future[object]] = {}
        self._request_ids = itertools.count()
        self._folder_of_copies: Path | None = None

    async def start(
        self, execution_id: int, code: Code, arguments: Sequence[Any], takes_llm: bool
    ) -> None:
        messages: _Messages = asyncio.Queue()
        task = asyncio.create_task(self._execute(code, arguments, takes_llm, messages))
        self._executions[execution_id] = _Execution(messages, task)

    async def next_message(self, execution_id: int) -> LlmRequest | Returned:
        message = await self._executions[execution_id].messages.get()
        if isinstance(message, Returned):
            del self._executions[execution_id]
        return message

    async def deliver(self, request_id: int, reply: object) -> None:
        awaited = self._awaited_replies.pop(request_id)
        if not awaited.done():  # The function may have given up on it.
            awaited.set_result(reply)

    async def _execute(
        self, code: Code, arguments: Sequence[Any], takes_llm: bool, messages: _Messages
    ) -> None:
        llm = partial(self._ask_engine, messages) if takes_llm else None
        try:
            returned = await LocalExecutor().run(self._function(code), arguments, llm)
        except ValueError as error:
            returned = Returned(error=f"On the Ray worker, {error}")
        messages.put_nowait(without_secrets(returned))

    async def _ask_engine(self, messages: _Messages, asked: Asked) -> Any:
        request = LlmRequest(next(self._request_ids), asked)
        awaited = asyncio.get_running_loop().create_future()
        self._awaited_replies[request.id] = awaited
        messages.put_nowait(request)
        reply = await awaited
        if isinstance(reply, BaseException):
            raise reply
        return reply

    def _function(self, code: Code) -> UserFunction:
        if code.reference not in self._functions:
            folder = self._folder_holding(code)
            self._functions[code.reference] = load_function(folder, code.reference)
        return self._functions[code.reference]

    def _folder_holding(self, code: Code) -> Path:
        """The experiment's own folder if this machine has it as frozen, and otherwise a copy."""
        # A source with no path is in an installed package, which this machine must have too.
        files = {path: content for path, content in code.sources.items() if path}
        folder = Path(code.folder)
        if all(_holds(folder / path, content) for path, content in files.items()):
            return folder
        if self._folder_of_copies is None:
            self._folder_of_copies = Path(tempfile.mkdtemp(prefix="evalledger-"))
        for path, content in files.items():
            copy = self._folder_of_copies / path
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        return self._folder_of_copies


def _holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.read_bytes() == content
