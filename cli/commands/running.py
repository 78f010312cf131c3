"""demo, plan, run and calibrate."""

import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import click

from ...engine.errors import InputError
from .. import output
from ..exits import Exit, exit_of
from ..options import PATH, SPLIT, journal_option, json_option, logging_options, stacked

if TYPE_CHECKING:
    from ...engine.runner.session import Flags, Session

_DEMO = Path(__file__).parents[1] / "demo"

_planning = stacked(
    click.argument("file", type=PATH),
    click.option("--limit-usd", metavar="X", help="Replace limits.usd."),
    click.option(
        "--pilot", type=click.IntRange(min=1), metavar="N", help="Only the first N cases."
    ),
    click.option(
        "--simulate", is_flag=True, help="Rehearse on simulated models, in a journal of its own."
    ),
    journal_option,
    json_option,
    logging_options,
)
_running = stacked(
    click.option("-y", "--yes", is_flag=True, help="Do not ask first."),
    click.option("--offline", is_flag=True, help="Send nothing; use saved replies only."),
)
_selecting = stacked(
    click.option("--split", type=SPLIT, help="The labels to grade; validation by default."),
    click.option(
        "--tag", "tags", multiple=True, help="Only labels with this tag. Repeat for any of several."
    ),
)


@click.command()
@click.argument("folder", type=PATH, default="evalledger-demo", metavar="[DIR]")
@json_option
@logging_options
def demo(folder: Path, as_json: bool) -> None:
    """Write a sample experiment and run it offline."""
    for sample in sorted(_DEMO.iterdir()):
        if not (folder / sample.name).exists():
            output.save(folder / sample.name, [sample.read_bytes()])
    file = folder / "support.yaml"
    code = _run(file, as_json, None, {})
    name, other = shlex.quote(str(file)), shlex.quote(str(folder / ".evalledger" / "again"))
    output.note(
        "\nTo see a run stop at its limit, and then resume without paying twice:\n"
        f"  evalledger run {name} --journal {other} --limit-usd 0.08\n"
        f"  evalledger run {name} --journal {other}"
    )
    sys.exit(code)


@click.command()
@_planning
@click.option("--calibrate", is_flag=True, help="Plan the calibration, not the experiment.")
@_selecting
def plan(file: Path, as_json: bool, **given: Any) -> None:
    """Show the calls still owed and their cost."""
    from ...engine import api, load
    from ..render.plan import plan_blocks
    from ..render.terminal import show

    with redirect_stdout(sys.stderr):
        experiment = load(file)
        only_calibrates = experiment.settings.calibrate and not experiment.settings.arms
        given["calibrate"] = bool(
            given["calibrate"] or given["split"] or given["tags"] or only_calibrates
        )
        given["split"] = given["split"] or "validation"
        planned = api.plan(experiment, **given)
    output.print_json(planned) if as_json else show(plan_blocks(planned))


@click.command()
@_planning
@_running
@click.option(
    "--retry-approvals", is_flag=True, help="Run interrupted or failed approve steps again."
)
@click.option(
    "--ray",
    is_flag=False,
    flag_value="",
    metavar="[ADDRESS]",
    help="Run Python arms and graders on Ray.",
)
def run(file: Path, as_json: bool, yes: bool, **flags: Unpack["Flags"]) -> None:
    """Run an experiment, or resume it."""
    sys.exit(_run(file, as_json, not yes, flags))


@click.command()
@_planning
@_running
@_selecting
def calibrate(file: Path, as_json: bool, yes: bool, **flags: Unpack["Flags"]) -> None:
    """Measure candidate rubrics against labels."""
    flags["calibrate"], flags["split"] = True, flags.get("split") or "validation"
    sys.exit(_run(file, as_json, not yes, flags))


def _run(file: Path, as_json: bool, ask: bool | None, flags: "Flags") -> Exit:
    """`ask` is None for the demo, which asks only if it has been edited to call real models."""
    import asyncio

    from ...engine.api import open_session
    from ...engine.diagnostics import configure_logging
    from ..render.ending import ending
    from ..render.plan import plan_blocks
    from ..render.progress import run_with_progress
    from ..render.report import report_blocks
    from ..render.terminal import show

    meta = click.get_current_context().meta
    as_logs = meta.get("log_json", False)
    configure_logging(max(meta.get("verbose", 0), as_logs), as_logs)
    try:
        # What users' Python prints must not mix with the results.
        with redirect_stdout(sys.stderr), open_session(file, flags, write=True) as session:
            if not as_logs:
                show(plan_blocks(session.plan), err=True)
            free = (
                flags.get("offline")
                or flags.get("simulate")
                or not any(session.plan.calls.values())
            )
            if not free and (
                ask or (ask is None and not all(group.simulated for group in session.plan.groups))
            ):
                _confirm(session)
            report = asyncio.run(run_with_progress(session, as_logs))
    except KeyboardInterrupt:
        output.note("Interrupted. The same command resumes.")
        return Exit.PAUSED
    calibrating = flags.get("calibrate", False)
    output.print_json(report) if as_json else show(
        report_blocks(report, not calibrating, calibrating)
    )
    if not as_logs:
        output.note(ending(report, session, file, flags))
    return exit_of(report, flags.get("split"))


def _confirm(session: "Session") -> None:
    if sys.stdin and sys.stdin.isatty():
        if not click.confirm("Run it?", default=False, err=True):
            raise InputError("Nothing was sent.")
    elif not session.bounded:
        raise InputError(
            "Nothing was sent: there is no terminal to ask on, and no limit on what this could cost.\n"
            "Set limits.usd, or give --limit-usd X or --yes."
        )


COMMANDS = (demo, plan, run, calibrate)
