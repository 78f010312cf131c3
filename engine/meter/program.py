"""The program that `evalledger meter` runs, with the terminal, streams and signals of its own."""

import asyncio
import errno
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, suppress

from ..errors import InputError
from ..paying.signal_handlers import signals_taken

_SIGNAL_NAMES = ("SIGINT", "SIGQUIT", "SIGBREAK", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_SIGNALS = {getattr(signal, name): name for name in _SIGNAL_NAMES if hasattr(signal, name)}
_FROM_THE_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")
_DEMANDS = (*_FROM_THE_KEYBOARD, "SIGTERM")
_KILLED_BY_A_SIGNAL = 128
"""A shell adds the signal's number to this."""


def find_program(name: str) -> str:
    """Raises InputError."""
    if path := shutil.which(name):
        return path
    if os.path.isfile(name):
        raise _needs_an_interpreter(name)
    raise InputError(f"{name}: there is no such program. Give its path, or put it on PATH.")


def _needs_an_interpreter(name: str) -> InputError:
    return InputError(
        f"{name}: this file cannot be run as it is. Put its interpreter first, "
        f"as in  evalledger meter -- python {name}"
    )


def given_descriptors() -> list[int]:
    """Those that we were started with, as for `<(...)`.

    Ask before the journal is opened: LMDB leaves its file open for any child to write to.
    """
    descriptors: list[int] = []
    if sys.platform != "win32" and os.path.isdir("/dev/fd"):
        for number in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):  # The listing's own is closed by now.
                if os.get_inheritable(number):
                    descriptors.append(number)
    return descriptors


class Program:
    def __init__(
        self, command: Sequence[str], variables: Mapping[str, str], descriptors: Collection[int]
    ) -> None:
        """Starts it, with `variables` over our own environment. Raises InputError."""
        name = command[0]
        self._keyboard_signals: set[int] = set()
        try:
            self._process = subprocess.Popen(
                command,
                executable=find_program(name),
                env={**os.environ, **variables},
                pass_fds=descriptors,
            )
        except OSError as error:
            if error.errno == errno.ENOEXEC:
                raise _needs_an_interpreter(name) from None
            reason = error.strerror
            if error.errno == errno.ENOENT:  # The program itself has just been found.
                reason = "the interpreter that its first line names is missing"
            raise InputError(f"{name}: it cannot be started: {reason}.") from None

    async def exit_code(self) -> int:
        code = await asyncio.to_thread(self._process.wait)
        return _KILLED_BY_A_SIGNAL - code if code < 0 else code

    def pass_on(self, number: int) -> None:
        """A terminal sends its signals to the program too, which must not get them twice."""
        if _SIGNALS[number] in _FROM_THE_KEYBOARD and _has_the_terminal():
            self._keyboard_signals.add(number)
        else:
            self.send(number)

    @property
    def was_ended_by_ctrl_c(self) -> bool:
        died_of_it = self._process.returncode == -signal.SIGINT
        return died_of_it and signal.SIGINT in self._keyboard_signals

    def send(self, number: int) -> None:
        with suppress(ProcessLookupError):
            self._process.send_signal(number)


def end_as_by_ctrl_c() -> None:
    """A shell goes on with its loop or script unless its child died of the signal itself."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.raise_signal(signal.SIGINT)


def is_demand(number: int) -> bool:
    """Whether a signal is a person's way of saying stop."""
    return _SIGNALS[number] in _DEMANDS


def is_hang_up(number: int) -> bool:
    return _SIGNALS[number] == "SIGHUP"


def handling_signals(on_signal: Callable[[int], object]) -> AbstractContextManager[None]:
    """`on_signal` is called in the event loop. An ignored signal stays so, for the program too."""
    loop = asyncio.get_running_loop()
    caught = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    return signals_taken(caught, lambda number: loop.call_soon_threadsafe(on_signal, number))


def _has_the_terminal() -> bool:
    if sys.platform == "win32":
        return True  # There, every program on a console gets its Ctrl-C.
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
