"""Takes signals over while calls are open, and then gives them back."""

import signal
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager


@contextmanager
def signals_taken(numbers: Iterable[int], on_signal: Callable[[int], object]) -> Generator[None]:
    """Only the main thread may set a handler, so in any other this does nothing."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle(number: int, _: object) -> None:
        on_signal(number)

    earlier_handlers = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)
