"""Logs. They go to standard error, and never hold a prompt, a reply or a key."""

import logging
import sys
from contextlib import suppress

import structlog


class _Stderr:
    """Looked up at each write, since a live display replaces it."""

    def _write(self, message: str) -> None:
        with suppress(OSError):  # A closed pipe must not end a run.
            print(message, file=sys.stderr, flush=True)

    debug = info = warning = error = _write


def configure_logging(verbosity: int, as_json: bool) -> None:
    level = (logging.WARNING, logging.INFO, logging.DEBUG)[min(verbosity, 2)]
    plain = structlog.dev.ConsoleRenderer(
        colors=False, repr_native_str=True, pad_event_to=0, pad_level=False
    )
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            *([structlog.processors.TimeStamper("iso")] if verbosity or as_json else []),
            structlog.processors.JSONRenderer() if as_json else plain,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(),  # pyright: ignore[reportUnknownLambdaType, reportUnknownArgumentType]
    )
