"""A run as the command line conducts it: show the plan, ask, run with progress, and report."""

import asyncio
import gc
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import cache, partial
from pathlib import Path
from typing import Literal

import click

from ...engine.api import open_session, run_in_new_loop
from ...engine.diagnostics import configure_logging, log
from ...engine.errors import InputError
from ...engine.queries.against import PREVIOUS, names_earlier_results
from ...engine.queries.locations import journal_for
from ...engine.queries.shell import command_line
from ...engine.runner.flags import Flags
from ...engine.runner.planning.plan import Plan
from ...engine.runner.session import Session
from ...projections.views.report import Report
from ...projections.views.since_edit import SinceEdit, since_edit
from .. import output
from ..exits import Exit, exit_of
from ..render.ending import NextCommands, ending
from ..render.layout.blocks import Block
from ..render.layout.terminal import show
from ..render.plan import plan_blocks
from ..render.progress import ProgressDisplay, progress_display
from ..render.report.report import report_blocks
from ..streams import can_be_asked
from .results import print_result

WhenToAsk = Literal["always", "never", "unless simulated"]
"""When to ask before calls are sent."""
_SECONDS_BETWEEN_GLANCES = 0.5


def run_and_report(
    file: Path,
    flags: Flags,
    ask: WhenToAsk,
    as_json: bool,
    in_brief: Callable[[Report], Iterable[Block]] | None = None,
) -> Exit:
    """`in_brief` is shown in place of the plan, the report and a finished run's last words."""
    logging_flags = click.get_current_context().meta
    json_logs: bool = logging_flags.get("log_json", False)
    verbosity: int = logging_flags.get("verbose", 0)
    if json_logs:
        verbosity = max(verbosity, 1)
    configure_logging(verbosity, json_logs)
    _exempt_modules_from_collection()

    try:
        # What users' Python prints must not mix with the results.
        with redirect_stdout(sys.stderr), open_session(file, flags, write=True) as session:
            # With JSON logs, standard error is for machines, and has no plan and no ending.
            if json_logs:
                for notice in session.plan.warnings:
                    log.warning("plan_warning", code=notice.code, message=notice.message)
            elif not in_brief:
                show(plan_blocks(session.plan), err=True)
            if _must_ask(session.plan, flags, ask):
                _confirm(session.bounded)
            report = run_in_new_loop(_run_with_progress(session, json_logs))
    except KeyboardInterrupt:
        output.note("Interrupted. The same command resumes.")
        return Exit.PAUSED

    calibrating = flags.get("calibrate", False)
    to_blocks = partial(report_blocks, experiment=not calibrating, calibration=calibrating)
    try:
        print_result(report, in_brief or to_blocks, as_json)
    except InputError as error:
        # Its own exit code would say that nothing was sent.
        output.note(f"{error} The results are saved, and `evalledger report` prints them.")
    pause = session.state.runs.all[-1].pause
    if not json_logs and (pause or not in_brief):
        settled = session.progress.settled_in_run
        since = None if calibrating else since_edit(session.state)
        output.note(ending(report, pause, settled, next_commands(file, flags, since), since))
    return exit_of(report, flags.get("split"))


@cache
def _exempt_modules_from_collection() -> None:
    """Or Python searches them all for garbage, several times over, as the process ends.

    Users' modules are loaded later, and are collected as usual, which closes any file left open.
    """
    gc.freeze()


def _must_ask(plan: Plan, flags: Flags, ask: WhenToAsk) -> bool:
    if flags.get("offline") or flags.get("simulate") or not any(plan.calls.values()):
        return False
    if ask == "unless simulated":
        return not all(group.simulated for group in plan.groups)
    return ask == "always"


def _confirm(bounded: bool) -> None:
    """With no terminal to ask on, a limit that bounds the run stands for a yes."""
    if can_be_asked():
        if not click.confirm("Run it?", default=False, err=True):
            raise InputError("Nothing was sent.")
    elif not bounded:
        raise InputError(
            "Nothing was sent: there is no terminal to ask on, "
            "and no limit on what this could cost.\n"
            "Set limits.usd, or give --limit-usd X or --yes."
        )


async def _run_with_progress(session: Session, json_logs: bool) -> Report:
    began = time.monotonic()
    with progress_display(session.plan.simulated, json_logs) as display:
        watcher = asyncio.create_task(_watch(session, display, began))
        try:
            return await session.run()
        finally:
            watcher.cancel()


async def _watch(session: Session, display: ProgressDisplay, began: float) -> None:
    """A new batch is shown at once, so that the run does not seem to hang."""
    drawn_at = began
    drawn_batches: set[str | None] = set()
    while True:
        await asyncio.sleep(min(display.seconds_between_updates, _SECONDS_BETWEEN_GLANCES))
        now = time.monotonic()
        batches = {batch.id for batch in session.progress.batches}
        seconds = display.seconds_between_updates
        if batches and session.scheduler and session.scheduler.is_between_batch_rounds:
            seconds = display.seconds_between_idle_updates
        if now - drawn_at >= seconds or not batches <= drawn_batches:
            display.draw(session.progress.update(now - began))
            drawn_at = now
            drawn_batches = batches


def next_commands(file: Path, flags: Flags, since: SinceEdit | None = None) -> NextCommands:
    journal = flags.get("journal")
    simulate = flags.get("simulate", False)
    # The file alone leads only to its usual journal.
    target = journal_for(file, journal, simulate) if journal or simulate else file

    resume = _resume_arguments(file, flags)
    limit_usd = flags.get("limit_usd")
    same_limit = [] if limit_usd is None else ["--limit-usd", str(limit_usd)]
    return NextCommands(
        report=command_line(["evalledger", "report", str(target), "--html", "report.html"]),
        resume=command_line(resume),
        resume_with_same_limit=command_line(resume + same_limit),
        show=command_line(["evalledger", "show", str(target)]),
        against=_against_flag(since) if since else "",
    )


def _against_flag(since: SinceEdit) -> str:
    if names_earlier_results(PREVIOUS):
        return f"--against {PREVIOUS}"
    return f"--against revision:{since.revision}"


def _resume_arguments(file: Path, flags: Flags) -> list[str]:
    """Without --pilot, --offline and --limit-usd, which may be what stopped the run."""
    command = "calibrate" if flags.get("calibrate") else "run"
    arguments = ["evalledger", command, str(file)]
    split = flags.get("split", "validation")
    if split != "validation":
        arguments += ["--split", split]
    for tag in flags.get("tags", ()):
        arguments += ["--tag", tag]
    if (journal := flags.get("journal")) is not None:
        arguments += ["--journal", str(journal)]
    if (round_name := flags.get("round")) is not None:
        arguments += ["--round", round_name]
    if flags.get("in_full"):
        arguments.append("--in-full")
    if flags.get("simulate"):
        arguments.append("--simulate")
    if flags.get("batch"):
        arguments.append("--batch")
    if flags.get("no_wait"):
        arguments.append("--no-wait")
    if (address := flags.get("ray")) is not None:
        arguments.append("--ray")
        if address:
            arguments.append(address)
    return arguments
