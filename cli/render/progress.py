"""Draws a run's progress: live on a terminal, and elsewhere as a line now and then."""

import os
import sys
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import partial

from msgspec import Struct, to_builtins
from msgspec.structs import asdict

from ...engine.diagnostics import log
from ...journal.money import dollars
from ...projections.formatting import counted
from ...projections.views.progress import AwaitedBatch, ProgressUpdate
from .. import output
from . import words
from .layout.terminal import has_colour

_SECONDS_BETWEEN_FRAMES = 0.2
_SECONDS_BETWEEN_LINES = 10.0
_SECONDS_BETWEEN_LINES_OF_A_WAIT = 300.0
_NAME_WIDTH = 6
_BAR_WIDTH = 24


class ProgressDisplay(Struct, frozen=True):
    draw: Callable[[ProgressUpdate], None]
    seconds_between_updates: float
    seconds_between_idle_updates: float = _SECONDS_BETWEEN_LINES_OF_A_WAIT
    """While it only waits for batches, which can take a day."""


@contextmanager
def progress_display(simulated: bool, json_logs: bool) -> Generator[ProgressDisplay]:
    """The display that suits standard error."""
    if json_logs:
        yield ProgressDisplay(_log, _SECONDS_BETWEEN_LINES)
    elif sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        with _live_display(simulated) as draw:
            yield ProgressDisplay(draw, _SECONDS_BETWEEN_FRAMES, _SECONDS_BETWEEN_FRAMES)
    else:
        yield ProgressDisplay(partial(_note, simulated=simulated), _SECONDS_BETWEEN_LINES)


def _log(update: ProgressUpdate) -> None:
    fields: dict[str, object] = {name: str(value) for name, value in asdict(update).items()}
    fields["calls"] = update.calls
    fields["batches"] = to_builtins(update.batches)
    log.info("progress", **fields)


def _note(update: ProgressUpdate, simulated: bool) -> None:
    calls = [f"{role} {done:,}/{planned:,}" for role, (done, planned) in update.calls.items()]
    line = words.joined("; ", ", ".join(calls), _money(update), _pace(update))
    output.note(words.marked(line, simulated))
    for batch in update.batches:
        output.note(_waiting_for(batch))


@contextmanager
def _live_display(simulated: bool) -> Generator[Callable[[ProgressUpdate], None]]:
    from rich.cells import cell_len
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    # rich imports its emoji and its widths at first use, when no file descriptor may be left.
    colours = "standard" if has_colour(sys.stderr) else None
    console = Console(file=sys.stderr, color_system=colours, emoji=False)
    cell_len("\N{IDEOGRAPHIC SPACE}")
    # rich's own bar has no empty part without colour, and so would not show how much is left.
    solid, empty = "━─" if console.encoding.startswith("utf") else "#."

    def bar(name: str, share: float, text: str) -> Text:
        filled = round(min(share, 1) * _BAR_WIDTH)
        return Text.assemble(
            name.ljust(_NAME_WIDTH),
            (solid * filled, "cyan"),
            (empty * (_BAR_WIDTH - filled), "dim"),
            f" {text}",
        )

    def draw(update: ProgressUpdate) -> None:
        lines: list[Text] = []
        for role, (done, planned) in update.calls.items():
            lines.append(bar(role, done / planned, f"{done:,} of {planned:,}"))
        share = update.share_of_limit
        if share is not None:
            lines.append(bar("limit", share, f"{share:.0%} of {dollars(update.limit_usd)}"))
        margin = " " * _NAME_WIDTH
        lines.append(Text(margin + words.marked(_money(update), simulated)))
        lines.append(Text(margin + _pace(update), "dim"))
        lines += [Text(margin + output.inert(_waiting_for(batch))) for batch in update.batches]
        live.update(Text("\n").join(lines), refresh=True)

    with Live(console=console, auto_refresh=False, transient=True) as live:
        yield draw


def _waiting_for(batch: AwaitedBatch) -> str:
    what = f"waiting for {batch.id}" if batch.id else "waiting for word of a batch"
    calls = f'{counted(batch.calls, "call")} to "{batch.model}"'
    finished = f"{batch.finished:,} done" if batch.finished else ""
    age = f"sent {words.duration(max(time.time() - batch.sent / 1000, 0))} ago"
    return f"{what}: {words.joined(', ', calls, finished, age)}"


def _money(update: ProgressUpdate) -> str:
    parts = [f"{dollars(update.settled_usd)} settled", f"{dollars(update.held_usd)} held"]
    if update.unknown_usd:
        parts.append(f"{dollars(update.unknown_usd)} unknown")
    if update.unpriced:
        parts.append("and unpriced calls")
    if update.unmetered:
        if not (update.settled_usd or update.held_usd or update.unknown_usd):
            return f"cost {words.NOT_MEASURED}"
        parts.append(f"and more {words.NOT_MEASURED}")
    return ", ".join(parts)


def _pace(update: ProgressUpdate) -> str:
    parts: list[str] = []
    if not update.calls:
        # A run that makes no calls has only its units to show.
        parts.append(f"{update.units:,} units")
    parts.append(f"{update.in_flight:,} in flight")
    parts.append(f"{update.retries:,} retries")
    parts.append(f"{update.ungraded:,} ungraded")
    if update.seconds_left:
        parts.append(f"about {words.duration(max(update.seconds_left, 1))} left")
    return ", ".join(parts)
