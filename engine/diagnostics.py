"""Logs. They go to standard error, and never hold a prompt, a reply or a key.

structlog is slow to import, so it is loaded only for `-v`, JSON logs and users' Python. A warning
never imports it, since a run may have no file descriptor left by then.
"""

import logging
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger, Processor

_LEVELS = (logging.WARNING, logging.INFO, logging.DEBUG)
"""By the number of times that `-v` was given."""


class _Log:
    """It follows structlog's configuration. Where there is none, it shows only warnings."""

    def debug(self, event: str, **fields: object) -> None:
        if _is_configured():
            _logger().debug(event, **fields)

    def info(self, event: str, **fields: object) -> None:
        if _is_configured():
            _logger().info(event, **fields)

    def warning(self, event: str, **fields: object) -> None:
        if _is_configured():
            _logger().warning(event, **fields)
        else:
            pairs = [f"{name}={fields[name]!r}" for name in sorted(fields)]
            _StderrLogger().warning(" ".join(["[warning]", event, *pairs]))


log = _Log()
_is_put_off = False
"""Whether a command has asked for warnings alone, and structlog has not been told."""


def configure_logging(verbosity: int, as_json: bool) -> None:
    global _is_put_off
    _is_put_off = not (verbosity or as_json or _is_configured())
    if not _is_put_off:
        _configure_structlog(verbosity, as_json)


def configure_for_users_code() -> None:
    """It may log with structlog, which prints every level until it is configured."""
    global _is_put_off
    if _is_put_off:
        _is_put_off = False
        _configure_structlog(verbosity=0, as_json=False)


def _is_configured() -> bool:
    if "structlog" not in sys.modules:
        return False
    import structlog

    return structlog.is_configured()


def _logger() -> "FilteringBoundLogger":
    import structlog

    return structlog.get_logger()


class _StderrLogger:
    def _write(self, message: str) -> None:
        with suppress(OSError):  # A closed pipe must not end a run.
            # `sys.stderr` is looked up at each write, since a live display replaces it.
            print(message, file=sys.stderr, flush=True)

    debug = info = warning = error = _write


def _new_logger(*_: object) -> _StderrLogger:
    return _StderrLogger()


def _configure_structlog(verbosity: int, as_json: bool) -> None:
    import structlog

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


def _renderer(as_json: bool) -> "Processor":
    import structlog

    if as_json:
        return structlog.processors.JSONRenderer()
    return structlog.dev.ConsoleRenderer(
        colors=False, repr_native_str=True, pad_event_to=0, pad_level=False
    )
