"""The signals that would end the process, and so waste its open calls.

Some are a person's way of saying stop, and a second of those means at once. The rest only tell of
something, and may well come twice: when a terminal closes, both the shell and the kernel send
SIGHUP. So no number of those gives up an open call.

Left alone are the signals of a crash, which no program can go on from, and those of profilers.
"""

import signal
from collections.abc import Callable
from contextlib import AbstractContextManager

from ..paying.signal_handlers import signals_taken


def _known_here(*names: str) -> frozenset[int]:
    """Each system has only some of them."""
    return frozenset(getattr(signal, name) for name in names if hasattr(signal, name))


_ALWAYS_CAUGHT = _known_here("SIGINT", "SIGTERM")
_DEMANDS = _ALWAYS_CAUGHT | _known_here("SIGQUIT", "SIGBREAK")
_NOTICES = _known_here("SIGHUP", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGXCPU", "SIGPWR", "SIGPOLL")


def catching_signals(on_signal: Callable[[bool], object]) -> AbstractContextManager[None]:
    """`on_signal` is told whether the signal is a demand to stop."""
    caught = filter(_is_ours_to_catch, _DEMANDS | _NOTICES)
    return signals_taken(caught, lambda number: on_signal(number in _DEMANDS))


def _is_ours_to_catch(number: int) -> bool:
    """One that is ignored, as under nohup, or that the user's program handles, ends nothing."""
    return number in _ALWAYS_CAUGHT or signal.getsignal(number) == signal.SIG_DFL
