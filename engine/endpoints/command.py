"""A program that takes a prompt on its standard input. It is never run through a shell."""

import asyncio
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ...journal.design import Paths
from ...journal.events import Exchange
from ...journal.value import digest
from ..errors import Place
from ..experiment.settings import EndpointSettings
from .deadline import Deadline
from .endpoint import Attempt
from .process_groups import ended_afterwards, start_options
from .self_reporting import BookedAs, SelfReportingEndpoint, check_paths, usage_paths
from .transport.network import MOST_REPLY_BYTES

_SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl")
_LONGEST_SHEBANG = 4096
_KEPT_ERROR_BYTES = 8192
_SECONDS_TO_DRAIN = 1
_SECONDS_TO_DIE = 0.5
_STDIN = 0
_STDOUT = 1


class Command:
    def __init__(self, place: Place, arguments: Sequence[str], folder: Path) -> None:
        """The program runs in `folder`."""
        self._place = place
        self._folder = folder.absolute()
        self._arguments = list(arguments)
        self._starting = asyncio.Lock()
        self.scripts = [digest(source) for source in _scripts(self._folder, arguments)]
        """An edited script is another program, whose old answers must not be served."""

    def prepare(self) -> None:
        """Raises InputError."""
        program = self._arguments[0]
        found = find_from(self._folder, program)
        if not found:
            raise self._place.error(
                f'there is no program "{program}" to run. '
                "Give a list of arguments, such as [python, agent.py]."
            )
        if sys.platform == "win32":
            # Windows would look for a relative path from our own folder, and not find npx.cmd.
            self._arguments = [os.path.abspath(found), *self._arguments[1:]]

    async def run(
        self, prompt: str, timeout: float | None, variables: Mapping[str, str] | None = None
    ) -> Exchange:
        """`variables` are laid over our own environment."""
        loop = asyncio.get_running_loop()
        try:
            # One at a time, or the first would be unguarded until the last had started.
            async with self._starting:
                process, output = await loop.subprocess_exec(
                    _Output, *self._arguments, cwd=self._folder, **start_options(variables)
                )
        except (OSError, ValueError) as error:
            return Exchange(error=f"the command cannot be started: {error}", unsent=True)
        try:
            await self._run_to_end(process, output, prompt, timeout)
        except TimeoutError:
            return Exchange(error=f"the command did not finish within {timeout:g} s")
        finally:
            await close_once_exited(process, output.exited)
        if len(output.stdout) > MOST_REPLY_BYTES:
            limit = f"{MOST_REPLY_BYTES >> 20} MB"
            return Exchange(error=f"the output is larger than the limit of {limit}")
        return Exchange(
            status=process.get_returncode(),
            body=output.stdout.decode(errors="replace"),
            error=output.stderr.decode(errors="replace"),
        )

    async def _run_to_end(
        self,
        process: asyncio.SubprocessTransport,
        output: "_Output",
        prompt: str,
        timeout: float | None,
    ) -> None:
        stdin = process.get_pipe_transport(_STDIN)
        assert isinstance(stdin, asyncio.WriteTransport)
        # A child that it left behind could hold the pipes open for ever, even outside its group.
        with ended_afterwards(process.get_pid()):
            stdin.write(prompt.encode())
            stdin.write_eof()
            async with Deadline(timeout):
                await output.finished.wait()
        with suppress(TimeoutError):
            async with Deadline(_SECONDS_TO_DRAIN):
                await output.drained.wait()


class CommandEndpoint(SelfReportingEndpoint):
    # An agent may act on the world, so one that fails is not run again unless the user asks.
    default_attempts = 1

    def __init__(
        self, place: Place, settings: EndpointSettings, booked_as: BookedAs, folder: Path
    ) -> None:
        arguments = settings.command or []
        self._command = Command(place.at("command"), arguments, folder)
        paths = Paths(answer=settings.answer, usage=usage_paths(settings.usage), cost=settings.cost)
        check_paths(place, paths)
        identity = digest(arguments, self._command.scripts, settings.version)
        super().__init__(place, settings, booked_as, "command", identity, paths)

    def prepare(self) -> None:
        self._command.prepare()

    async def submit(self, attempt: Attempt) -> Exchange:
        return await self._command.run(attempt.call.request.text, self.timeout)


async def close_once_exited(process: asyncio.SubprocessTransport, exited: asyncio.Event) -> None:
    """Closing one that has just been killed would reap it, and asyncio would then complain."""
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_DIE):
                await exited.wait()
    finally:
        process.close()


def find_from(folder: Path, program: str) -> str | None:
    """A bare name is looked for on PATH."""
    return shutil.which(str(folder / program) if os.path.dirname(program) else program)


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.exited = asyncio.Event()
        self.finished = asyncio.Event()
        """The program has exited, or has written more than a reply may hold."""
        self.drained = asyncio.Event()
        """Its pipes have closed too."""

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != _STDOUT:
            self.stderr = (self.stderr + data)[-_KEPT_ERROR_BYTES:]
        elif len(self.stdout) > MOST_REPLY_BYTES:
            self.finished.set()
        else:
            self.stdout += data

    def process_exited(self) -> None:
        self.exited.set()
        self.finished.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


def _scripts(folder: Path, arguments: Sequence[str]) -> list[bytes]:
    """The source of each of the user's scripts that the arguments name."""
    sources: list[bytes] = []
    for index, argument in enumerate(arguments):
        if index > 0 and arguments[index - 1] == "-m":
            argument = argument.replace(".", "/") + ".py"
        is_own_program = index == 0 and os.path.dirname(argument) and not os.path.isabs(argument)
        with suppress(OSError, ValueError):  # It only looks like a file's name.
            if argument.endswith(_SCRIPT_SUFFIXES):
                sources.append((folder / argument).read_bytes())
            elif is_own_program:
                with (folder / argument).open("rb") as program:
                    # The first line is left out: its interpreter's path differs between machines.
                    if program.readline(_LONGEST_SHEBANG).startswith(b"#!"):
                        sources.append(program.read())
    return sources
