"""plan, run and calibrate."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import click

from ..options import PATH, SPLIT, journal_option, json_option, logging_options, stacked
from .demo import demo
from .results import print_result

if TYPE_CHECKING:
    from ...engine.runner.flags import Flags

_USUAL_SPLIT = "validation"

_planning_options = stacked(
    click.argument("file", type=PATH),
    click.option(
        "--limit-usd",
        metavar="X",
        help="Use this limit in place of limits.usd. What earlier runs spent counts towards it.",
    ),
    click.option(
        "--pilot",
        type=click.IntRange(min=1),
        metavar="N",
        help="Take only the first N cases. The full run reuses their results.",
    ),
    click.option(
        "--simulate",
        is_flag=True,
        help="Rehearse for free on simulated models, in a separate journal.",
    ),
    click.option(
        "--batch",
        is_flag=True,
        help="Use the providers' batch APIs: about half the price, and up to a day's wait.",
    ),
    journal_option,
    json_option,
    logging_options,
)
_running_options = stacked(
    click.option("-y", "--yes", is_flag=True, help="Do not ask before sending calls."),
    click.option(
        "--offline", is_flag=True, help="Send no calls, and use only the replies that are saved."
    ),
    click.option(
        "--no-wait",
        is_flag=True,
        help="Exit while batches are still running. A later run collects them.",
    ),
)
_in_full_option = click.option(
    "--in-full",
    is_flag=True,
    help="Take every case, even if decide.stop_early would end the run sooner.",
)
_round_option = click.option(
    "--round",
    metavar="NAME",
    help="Get new answers in place of the saved ones, to check for drift. The same NAME resumes.",
)
_selecting_options = stacked(
    click.option(
        "--split",
        type=SPLIT,
        help="Calibrate on this split of the labels. The default is validation.",
    ),
    click.option(
        "--tag",
        "tags",
        multiple=True,
        metavar="TAG",
        help="Calibrate only on labels with this tag. Repeat it to allow several.",
    ),
)


@click.command()
@_planning_options
@_round_option
@_in_full_option
@click.option("--calibrate", is_flag=True, help="Plan the calibration, not the experiment.")
@_selecting_options
def plan(file: Path, as_json: bool, **flags: Any) -> None:
    """Check an experiment, and estimate what it will cost.

    FILE is the experiment file. Calls that are already saved are left out. Nothing is sent, and
    no key is needed.
    """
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
    "--retry-approvals",
    is_flag=True,
    help="Run an arm's approve step again where it failed or was interrupted.",
)
@click.option(
    "--ray",
    is_flag=False,
    flag_value="",
    metavar="[ADDRESS]",
    help="Run Python arms and graders on Ray: locally, or on the cluster at ADDRESS.",
)
def run(file: Path, as_json: bool, yes: bool, **flags: Unpack["Flags"]) -> None:
    """Run an experiment, or resume it.

    FILE is the experiment file. Only the calls that are not yet saved are sent. The exit code is 0
    for a pass or no decision, 1 for a fail, 3 for a pause and 4 for an inconclusive result.
    """
    from .session import run_and_report

    sys.exit(run_and_report(file, flags, ask="never" if yes else "always", as_json=as_json))


@click.command()
@_planning_options
@_running_options
@_selecting_options
def calibrate(file: Path, as_json: bool, yes: bool, **flags: Unpack["Flags"]) -> None:
    """Measure how well judges agree with your labels.

    FILE is an experiment file with a `calibrate` section. The same command resumes.
    """
    from .session import run_and_report

    flags["calibrate"] = True
    flags["split"] = flags.get("split") or _USUAL_SPLIT
    sys.exit(run_and_report(file, flags, ask="never" if yes else "always", as_json=as_json))


COMMANDS = (demo, plan, run, calibrate)
