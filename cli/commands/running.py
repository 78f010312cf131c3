"""demo, plan, run and calibrate."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import click

from ...engine.queries.shell import command_line
from .. import output
from ..options import PATH, SPLIT, journal_option, json_option, logging_options, stacked
from .results import print_result

if TYPE_CHECKING:
    from ...engine.runner.flags import Flags

_DEMO = Path(__file__).parents[1] / "demo"
_USUAL_SPLIT = "validation"

_planning_options = stacked(
    click.argument("file", type=PATH),
    click.option("--limit-usd", metavar="X", help="Replace limits.usd."),
    click.option(
        "--pilot", type=click.IntRange(min=1), metavar="N", help="Only the first N cases."
    ),
    click.option(
        "--simulate", is_flag=True, help="Rehearse on simulated models, in a journal of its own."
    ),
    click.option("--batch", is_flag=True, help="Send calls in batches, at about half the price."),
    journal_option,
    json_option,
    logging_options,
)
_running_options = stacked(
    click.option("-y", "--yes", is_flag=True, help="Do not ask first."),
    click.option("--offline", is_flag=True, help="Send nothing; use saved replies only."),
    click.option("--no-wait", is_flag=True, help="Leave batches running; a later run collects."),
)
_in_full_option = click.option(
    "--in-full", is_flag=True, help="Do every case, in spite of decide.stop_early."
)
_round_option = click.option(
    "--round", metavar="NAME", help="Buy the answers afresh. The same name resumes."
)
_selecting_options = stacked(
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
    from .session import run_and_report

    for sample in sorted(_DEMO.iterdir()):
        if not (folder / sample.name).exists():
            output.save(folder / sample.name, [sample.read_bytes()])
    file = folder / "support.yaml"
    # The sample may have been edited to call real models.
    code = run_and_report(file, flags={}, ask="unless simulated", as_json=as_json)
    second_journal = folder / ".evalledger" / "again"
    run_again = command_line(["evalledger", "run", str(file), "--journal", str(second_journal)])
    output.note(
        "\nTo see a run stop at its limit, and then resume without paying twice:\n"
        f"  {run_again} --limit-usd 0.08\n"
        f"  {run_again}"
    )
    sys.exit(code)


@click.command()
@_planning_options
@_round_option
@_in_full_option
@click.option("--calibrate", is_flag=True, help="Plan the calibration, not the experiment.")
@_selecting_options
def plan(file: Path, as_json: bool, **flags: Any) -> None:
    """Show the calls still owed and their cost."""
    from ...engine import api, load
    from ..render.plan import plan_blocks

    # What users' Python prints must not mix with the results.
    with redirect_stdout(sys.stderr):
        experiment = load(file)
        selects_labels = flags["split"] or flags["tags"]
        only_calibrates = experiment.settings.calibrate and not experiment.settings.arms
        if selects_labels or only_calibrates:
            flags["calibrate"] = True
        flags["split"] = flags["split"] or _USUAL_SPLIT
        planned = api.plan(experiment, **flags)
    print_result(planned, plan_blocks, as_json)


@click.command()
@_planning_options
@_running_options
@_round_option
@_in_full_option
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
    from .session import run_and_report

    sys.exit(run_and_report(file, flags, ask="never" if yes else "always", as_json=as_json))


@click.command()
@_planning_options
@_running_options
@_selecting_options
def calibrate(file: Path, as_json: bool, yes: bool, **flags: Unpack["Flags"]) -> None:
    """Measure candidate rubrics against labels."""
    from .session import run_and_report

    flags["calibrate"] = True
    flags["split"] = flags.get("split") or _USUAL_SPLIT
    sys.exit(run_and_report(file, flags, ask="never" if yes else "always", as_json=as_json))


COMMANDS = (demo, plan, run, calibrate)
