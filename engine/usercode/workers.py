"""A user's function in processes of its own, under the interpreter that its app uses."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ..endpoints.command import close_once_exited, find_from
from ..endpoints.process_groups import ended_afterwards, start_options
from ..endpoints.transport.network import MOST_REPLY_BYTES
from ..errors import Place
from ..files import jsontext
from . import locate_script, worker_script
from .executor import Returned
from .loading import parts_of_reference
from .sources import file_of, import_roots, source_files_in

_SECONDS_TO_LOCATE = 60
_SECONDS_TO_LEAVE = 2
_SHOWN_STDERR_CHARACTERS = 500


class _Location(Struct):
    root: str | None
    """The folder that the module's top package is in."""
    path: list[str]
    standard_library: str


class RemoteFunction:
    """One that has been found and read, but not imported: that could make calls."""

    def __init__(self, place: Place, folder: Path, reference: str, interpreter: str | None) -> None:
        """`place` is the arm's. Raises InputError."""
        self._place = place
        self.folder = folder.resolve()
        self._interpreter = self._find_interpreter(interpreter)
        try:
            self._module, self._attribute = parts_of_reference(reference)
        except ValueError as error:
            raise place.at("python").error(str(error)) from None
        self._location = self._locate()
        self.sources = self._read_sources()
        """As those of a `UserFunction`."""

    @property
    def arguments(self) -> list[str]:
        """Those that start a worker."""
        return [*self._arguments_for(worker_script.__file__), self._attribute]

    def require_unchanged(self) -> None:
        """A worker that starts late must run the code that its answers are filed under."""
        if self._read_sources() != self.sources:
            raise self._place.at("python").error("its code was edited during the run. Run again.")

    def _arguments_for(self, script: str) -> list[str]:
        return [self._interpreter, script, str(self.folder), self._module]

    def _find_interpreter(self, given: str | None) -> str:
        if given is None:
            return sys.executable
        # Links are not followed, since a virtual environment's Python is one.
        if found := find_from(self.folder, os.path.expanduser(given)):
            return os.path.abspath(found)
        raise self._place.at("interpreter").error(
            f'there is no program "{given}". Give the path of your app\'s Python from this file, '
            "such as .venv/bin/python."
        )

    def _locate(self) -> _Location:
        try:
            ended = subprocess.run(
                self._arguments_for(locate_script.__file__),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS_TO_LOCATE,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            problem = str(error)
        else:
            _, mark, message = ended.stdout.partition(locate_script.MARK.encode())
            if mark:
                return msgspec.json.decode(message.splitlines()[0], type=_Location)
            problem = ended.stderr.decode(errors="replace").strip()[-_SHOWN_STDERR_CHARACTERS:]
        raise self._place.at("interpreter").error(
            f"{self._interpreter} does not run as Python 3.9 or later. {problem}".strip()
        )

    def _read_sources(self) -> dict[str, bytes]:
        location = self._location
        if location.root is None:
            raise self._place.at("python").error(
                f'there is no module "{self._module}" in {self.folder}, '
                f"and {self._interpreter} has none installed."
            )
        standard_library = Path(location.standard_library).resolve()
        roots = import_roots(self.folder, [*location.path, location.root], standard_library)
        files = source_files_in(roots, self._module)
        sources = {
            file.path.relative_to(self.folder).as_posix(): file.content for file in files.values()
        }
        if not sources and (installed := file_of(self._module, [Path(location.root)])):
            return {"": installed.read_bytes()}  # It has no path in the folder.
        return sources


class Worker(asyncio.SubprocessProtocol):
    """It answers one case at a time."""

    def __init__(self, function: RemoteFunction) -> None:
        self._function = function
        self._process: asyncio.SubprocessTransport | None = None
        self._ending = ExitStack()
        self._unread = bytearray()
        self._messages: asyncio.Queue[Returned] = asyncio.Queue()
        self._exited = asyncio.Event()
        self.is_idle = False
        """It is alive, and is waiting for a case."""

    async def start(self, variables: Mapping[str, str]) -> Returned:
        """Returns once the function is imported, or with why it could not be."""
        self._function.require_unchanged()
        self._process, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: self,
            *self._function.arguments,
            cwd=self._function.folder,
            stderr=None,
            **start_options(variables),
        )
        self._ending.enter_context(ended_afterwards(self._process.get_pid()))
        return await self._next_message()

    async def answer(self, fields: str) -> Returned:
        """`fields` are a case's, as one line of JSON."""
        self.is_idle = False
        self._stdin().write(fields.encode() + b"\n")
        return await self._next_message()

    async def close(self) -> None:
        """An idle one is given a moment to leave by itself, as its app may have logs to flush."""
        try:
            if self.is_idle:
                self._stdin().close()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._exited.wait(), _SECONDS_TO_LEAVE)
        finally:
            self.is_idle = False
            self._ending.close()
            if self._process:
                await close_once_exited(self._process, self._exited)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._unread += data
        if len(self._unread) > MOST_REPLY_BYTES:
            self._unread.clear()
            error = f"The answer is larger than the limit of {MOST_REPLY_BYTES >> 20} MB."
            self._messages.put_nowait(Returned(error=error, lost=True))
        elif b"\n" in data:
            *lines, self._unread = self._unread.split(b"\n")
            for line in lines:
                if line.startswith(worker_script.MARK):
                    self._messages.put_nowait(_returned(line[len(worker_script.MARK) :].decode()))

    def process_exited(self) -> None:
        self.is_idle = False
        self._exited.set()
        code = self._process.get_returncode() if self._process else None
        error = f"The function's process ended with the code {code}."
        self._messages.put_nowait(Returned(error=error, lost=True))

    async def _next_message(self) -> Returned:
        returned = await self._messages.get()
        self.is_idle = not returned.lost and not self._exited.is_set()
        return returned

    def _stdin(self) -> asyncio.WriteTransport:
        assert self._process is not None
        stdin = self._process.get_pipe_transport(0)
        assert isinstance(stdin, asyncio.WriteTransport)
        return stdin


def _returned(line: str) -> Returned:
    try:
        # Written and read again, so that it is as the journal will give it back.
        message: dict[str, Any] = jsontext.parse(jsontext.dump(jsontext.parse(line)))
    except ValueError as error:
        return Returned(error=f"The answer cannot be stored: {error}")
    return Returned(message.get("value"), message.get("error"))
