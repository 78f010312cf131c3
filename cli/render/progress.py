"""Progress while a run is going: a live display on a terminal, and elsewhere a plain line now and then."""

import asyncio
import os
import sys
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager, nullcontext

import structlog
from msgspec.structs import asdict

from ...engine.runner.session import Session
from ...journal.money import dollars
from ...projections.views.progress import ProgressUpdate
from ...projections.views.report import Report
from .. import output
from . import words
from .terminal import has_colour

_LIVE_SECONDS, _PLAIN_SECONDS = 0.2, 10.0
_BAR = 24


async def run_with_progress(session: Session, as_logs: bool) -> Report:
    live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not as_logs
    began = time.monotonic()

    async def watch(draw: Callable[[ProgressUpdate], object]) -> None:
        while True:
            await asyncio.sleep(_LIVE_SECONDS if live else _PLAIN_SECONDS)
            draw(session.progress.update(time.monotonic() - began))

    def plain(pulse: ProgressUpdate) -> None:
        if as_logs:
            structlog.get_logger().info(
                "progress", **{k: v if k == "calls" else str(v) for k, v in asdict(pulse).items()}
            )
        else:
            calls = ", ".join(
                f"{role} {done:,}/{planned:,}" for role, (done, planned) in pulse.calls.items()
            )
            output.note("; ".join(filter(None, (calls, _money(pulse), _pace(pulse)))) + marker)

    marker = " [SIMULATED]" if session.plan.simulated else ""
    with _live_display(marker) if live else nullcontext(plain) as draw:
        watcher = asyncio.create_task(watch(draw))
        try:
            return await session.run()
        finally:
            watcher.cancel()


@contextmanager
def _live_display(marker: str) -> Generator[Callable[[ProgressUpdate], object]]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(file=sys.stderr, color_system="standard" if has_colour(sys.stderr) else None)
    solid, empty = ("━", "─") if console.encoding.startswith("utf") else ("#", ".")

    def bar(name: str, share: float, text: str) -> Text:
        filled = round(min(share, 1) * _BAR)
        return Text.assemble(
            f"{name:<6}", (solid * filled, "cyan"), (empty * (_BAR - filled), "dim"), f" {text}"
        )

    def draw(pulse: ProgressUpdate) -> None:
        lines = [
            bar(role, done / planned, f"{done:,} of {planned:,}")
            for role, (done, planned) in pulse.calls.items()
        ]
        if pulse.share_of_limit is not None:
            lines.append(
                bar(
                    "limit",
                    pulse.share_of_limit,
                    f"{pulse.share_of_limit:.0%} of {dollars(pulse.limit_usd)}",
                )
            )
        lines += [Text(f"{'':6}{_money(pulse)}{marker}"), Text(f"{'':6}{_pace(pulse)}", "dim")]
        display.update(Text("\n").join(lines), refresh=True)

    with Live(console=console, auto_refresh=False, transient=True) as display:
        yield draw


def _money(pulse: ProgressUpdate) -> str:
    unknown = f", {dollars(pulse.unknown_usd)} unknown" if pulse.unknown_usd else ""
    unpriced = ", and unpriced calls" if pulse.unpriced else ""
    return (
        f"{dollars(pulse.settled_usd)} settled, {dollars(pulse.held_usd)} held{unknown}{unpriced}"
    )


def _pace(pulse: ProgressUpdate) -> str:
    left = (
        f", about {words.duration(max(pulse.seconds_left, 1))} left" if pulse.seconds_left else ""
    )
    units = "" if pulse.calls else f"{pulse.units:,} units, "
    return f"{units}{pulse.in_flight:,} in flight, {pulse.retries:,} retries, {pulse.ungraded:,} ungraded{left}"
