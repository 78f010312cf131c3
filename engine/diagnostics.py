"""Logs. They go to standard error, and never hold a prompt, a reply or a key."""

import logging
import sys
from contextlib import suppress

import structlog
from structlog.typing import Processor

_LEVELS = (logging.WARNING, logging.INFO, logging.DEBUG)
"""By the number of times that `-v` was given."""


class _StderrLogger:
    def _write(self, message: str) -> None:
        with suppress(OSError):  # A closed pipe must not end a run.
            # `sys.stderr` is looked up at each write, since a live display replaces it.
            print(message, file=sys.stderr, flush=True)

    debug = info = warning = error = _write


def _new_logger(*_: object) -> _StderrLogger:
    return _StderrLogger()


def configure_logging(verbosity: int, as_json: bool) -> None:
    processors: list[Processor] = [structlog.processors.add_log_level]
    if verbosity or as_json:
        processors.append(structlog.processors.TimeStamper("iso"))
    processors.append(_renderer(as_json))
    level = _LEVELS[min(verbosity, len(_LEVELS) - 1)]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=_new_logger,
    )


def _renderer(as_json: bool) -> Processor:
    if as_json:
        return structlog.processors.JSONRenderer()
    return structlog.dev.ConsoleRenderer(
        colors=False, repr_native_str=True, pad_event_to=0, pad_level=False
    )
