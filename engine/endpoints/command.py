"""A program that takes a prompt on its standard input. It is never run through a shell."""

import asyncio
import os
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...journal.design import FrozenEndpoint, Paths
from ...journal.events import Exchange
from ...journal.money import to_pico
from ...journal.prices import Price
from ...journal.value import digest
from ..errors import KeyPath
from ..experiment.load import Experiment
from ..experiment.settings import EndpointSettings
from .endpoint import Attempt
from .network import MOST_REPLY_BYTES
from .self_reporting import SelfReportingEndpoint, check_paths, usage_paths

_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl")
_KEPT_ERROR_BYTES = 8192
_SECONDS_TO_DRAIN = 1


class CommandEndpoint(SelfReportingEndpoint):
    # An agent may act on the world, so one that fails is not run again unless the user asks.
    default_attempts = 1

    def __init__(
        self,
        experiment: Experiment,
        place: KeyPath,
        settings: EndpointSettings,
        model: str,
        priced_name: str | None,
        price: Price | None,
    ) -> None:
        self._experiment = experiment
        self._arguments = arguments = settings.command or []
        paths = Paths(answer=settings.answer, usage=usage_paths(settings.usage), cost=settings.cost)
        scripts = [digest(source) for source in _scripts(experiment.folder, arguments)]
        frozen = FrozenEndpoint(
            model,
            "command",
            "command",
            priced_name,
            identity=digest(arguments, scripts, settings.version),
            price=price,
            max_usd=None if settings.max_usd is None else to_pico(settings.max_usd),
            paths=check_paths(experiment, place, paths),
            family=settings.family,
        )
        super().__init__(place, settings, frozen, settings.max_tokens)

    def prepare(self) -> None:
        program = self._arguments[0]
        if not shutil.which(
            self._experiment.folder.absolute() / program if os.sep in program else program
        ):
            raise self._experiment.error(
                (*self.place, "command"),
                f'there is no program "{program}" to run. Give a list of arguments, such as [python, agent.py].',
            )

    async def send(self, attempt: Attempt) -> Exchange:
        loop = asyncio.get_running_loop()
        try:
            # Its own session keeps Ctrl-C from reaching it, and lets its children be ended with it.
            process, output = await loop.subprocess_exec(
                _Output, *self._arguments, cwd=self._experiment.folder, start_new_session=True
            )
        except (OSError, ValueError) as error:
            return Exchange(error=f"the command cannot be started: {error}", unsent=True)
        try:
            stdin = process.get_pipe_transport(0)
            assert isinstance(stdin, asyncio.WriteTransport)
            stdin.write(attempt.call.request.encode())
            stdin.write_eof()
            async with asyncio.timeout(self.timeout):
                await output.over.wait()
            # A child that it left behind could hold the pipes open for ever, even one outside its group.
            _end_group(process.get_pid())
            with suppress(TimeoutError):
                await asyncio.wait_for(output.drained.wait(), _SECONDS_TO_DRAIN)
        except TimeoutError:
            return Exchange(error=f"the command did not finish within {self.timeout:g} s")
        finally:
            if not output.drained.is_set():
                _end_group(process.get_pid())
            process.close()
        if len(output.stdout) > MOST_REPLY_BYTES:
            return Exchange(
                error=f"the output is larger than the limit of {MOST_REPLY_BYTES >> 20} MB"
            )
        stdout, stderr = (data.decode(errors="replace") for data in (output.stdout, output.stderr))
        return Exchange(process.get_returncode(), body=stdout, error=stderr)


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.over = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != 1:
            self.stderr = (self.stderr + data)[-_KEPT_ERROR_BYTES:]
        elif len(self.stdout) > MOST_REPLY_BYTES:
            self.over.set()
        else:
            self.stdout += data

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _scripts(folder: Path, arguments: Sequence[str]) -> Iterator[bytes]:
    """An edited script is another program, whose old answers must not be served."""
    for before, argument in zip([None, *arguments], arguments, strict=False):
        name = f"{argument.replace('.', '/')}.py" if before == "-m" else argument
        with suppress(OSError, ValueError):
            if name.endswith(_SCRIPTS):
                yield (folder / name).read_bytes()
            elif before is None and os.sep in name and not os.path.isabs(name):
                with (folder / name).open("rb") as program:
                    # The first line may name an interpreter by a path that differs between machines.
                    if program.readline(4096).startswith(b"#!"):
                        yield program.read()
