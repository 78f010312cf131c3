"""A program that takes a prompt on its standard input. It is never run through a shell."""

import asyncio
import os
import shutil
import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...journal.design import Paths
from ...journal.events import Exchange
from ...journal.value import digest
from ..errors import Place
from ..experiment.settings import EndpointSettings
from .endpoint import Attempt
from .network import MOST_REPLY_BYTES
from .self_reporting import BookedAs, SelfReportingEndpoint, check_paths, usage_paths

_SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl")
_LONGEST_SHEBANG = 4096
_KEPT_ERROR_BYTES = 8192
_SECONDS_TO_DRAIN = 1
_STDIN = 0
_STDOUT = 1


class CommandEndpoint(SelfReportingEndpoint):
    # An agent may act on the world, so one that fails is not run again unless the user asks.
    default_attempts = 1

    def __init__(
        self, place: Place, settings: EndpointSettings, booked_as: BookedAs, folder: Path
    ) -> None:
        """The program runs in `folder`."""
        self._folder = folder.absolute()
        self._arguments = settings.command or []
        paths = Paths(answer=settings.answer, usage=usage_paths(settings.usage), cost=settings.cost)
        check_paths(place, paths)
        # An edited script is another program, whose old answers must not be served.
        scripts = [digest(source) for source in _scripts(self._folder, self._arguments)]
        identity = digest(self._arguments, scripts, settings.version)
        super().__init__(place, settings, booked_as, "command", identity, paths)

    def prepare(self) -> None:
        program = self._arguments[0]
        if not shutil.which(self._folder / program if os.sep in program else program):
            raise self.place.at("command").error(
                f'there is no program "{program}" to run. '
                "Give a list of arguments, such as [python, agent.py]."
            )

    async def submit(self, attempt: Attempt) -> Exchange:
        loop = asyncio.get_running_loop()
        try:
            # Its own session keeps Ctrl-C from reaching it, and lets its children be ended with it.
            process, output = await loop.subprocess_exec(
                _Output, *self._arguments, cwd=self._folder, start_new_session=True
            )
        except (OSError, ValueError) as error:
            return Exchange(error=f"the command cannot be started: {error}", unsent=True)
        try:
            await self._run_to_end(process, output, attempt.call.request.text)
        except TimeoutError:
            return Exchange(error=f"the command did not finish within {self.timeout:g} s")
        finally:
            if not output.drained.is_set():
                _end_group(process.get_pid())
            process.close()
        if len(output.stdout) > MOST_REPLY_BYTES:
            limit = f"{MOST_REPLY_BYTES >> 20} MB"
            return Exchange(error=f"the output is larger than the limit of {limit}")
        return Exchange(
            status=process.get_returncode(),
            body=output.stdout.decode(errors="replace"),
            error=output.stderr.decode(errors="replace"),
        )

    async def _run_to_end(
        self, process: asyncio.SubprocessTransport, output: "_Output", prompt: str
    ) -> None:
        stdin = process.get_pipe_transport(_STDIN)
        assert isinstance(stdin, asyncio.WriteTransport)
        stdin.write(prompt.encode())
        stdin.write_eof()
        async with asyncio.timeout(self.timeout):
            await output.finished.wait()
        # A child that it left behind could hold the pipes open for ever, even outside its group.
        _end_group(process.get_pid())
        with suppress(TimeoutError):
            await asyncio.wait_for(output.drained.wait(), _SECONDS_TO_DRAIN)


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.stdout = bytearray()
        self.stderr = bytearray()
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
        self.finished.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _scripts(folder: Path, arguments: Sequence[str]) -> list[bytes]:
    """The source of each of the user's scripts that the arguments name."""
    sources: list[bytes] = []
    for index, argument in enumerate(arguments):
        if index > 0 and arguments[index - 1] == "-m":
            argument = argument.replace(".", "/") + ".py"
        is_own_program = index == 0 and os.sep in argument and not os.path.isabs(argument)
        with suppress(OSError, ValueError):  # It only looks like a file's name.
            if argument.endswith(_SCRIPT_SUFFIXES):
                sources.append((folder / argument).read_bytes())
            elif is_own_program:
                with (folder / argument).open("rb") as program:
                    # The first line is left out: its interpreter's path differs between machines.
                    if program.readline(_LONGEST_SHEBANG).startswith(b"#!"):
                        sources.append(program.read())
    return sources
