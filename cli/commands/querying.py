"""list, status and log."""

from pathlib import Path
from typing import Any, get_args

import click

from ...engine.errors import InputError, suggest
from ...journal.events import Role
from ..options import TARGET_HELP, json_option, target_options
from .reporting import report, show
from .results import print_result
from .spending import exit_if_any_unreadable, spend


@click.command("list")
@click.argument(
    "folder",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    default=".",
    metavar="[DIR]",
)
@json_option
def list_(folder: Path, as_json: bool) -> None:
    """List the experiments in a folder, and their total cost.

    DIR is the current folder by default.
    """
    from ...engine.queries.listing import list_experiments
    from ..render.listing import listing_blocks

    listing = list_experiments(folder)
    print_result(listing, listing_blocks, as_json)
    exit_if_any_unreadable(listing.unreadable)


@click.command(epilog=TARGET_HELP)
@target_options
def status(target: Path, journal: Path | None, as_json: bool) -> None:
    """Show a run's progress, and what is left of its limits.

    This also lists the experiment's revisions and open batches. For a shared budget's file, it
    shows who has used the budget.
    """
    from ...engine.queries.budgets import budget_named, status_of_budget, with_its_budget
    from ...engine.queries.read import snapshot, status_of
    from ..render.history import ROWS_IN_STATUS
    from ..render.shared_budget import budget_status_blocks
    from ..render.status import status_blocks

    if budget := budget_named(target, journal):
        print_result(status_of_budget(budget), budget_status_blocks, as_json)
        return
    with snapshot(target, journal, needs_rows=False) as seen:
        found = status_of(seen, latest=None if as_json else ROWS_IN_STATUS)
        found = with_its_budget(found, seen.state, seen.journal.folder)
    print_result(found, status_blocks, as_json)


@click.command(epilog=TARGET_HELP)
@target_options
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the run ends.")
@click.option(
    "--since", type=click.IntRange(min=1), default=1, metavar="N", help="Start at event N."
)
@click.option(
    "-n",
    "--last",
    type=click.IntRange(min=0),
    metavar="N",
    help="Print only the last N events that match.",
)
@click.option("--type", multiple=True, help="Only events of this type, such as attempt_completed.")
@click.option("--case", multiple=True, metavar="ID", help="Only events of this case.")
@click.option("--arm", multiple=True, metavar="NAME", help="Only events of this arm.")
@click.option("--grader", multiple=True, metavar="NAME", help="Only events of this grader.")
@click.option("--model", multiple=True, metavar="NAME", help="Only events of this model.")
@click.option(
    "--role",
    multiple=True,
    type=click.Choice(get_args(Role)),
    help="Only calls made in this role. A metered program's role is program.",
)
@click.option(
    "--outcome",
    multiple=True,
    type=click.Choice(["settled", "void", "unknown"]),
    help="Only attempts whose cost is known (settled), nothing (void) or unknown.",
)
@click.option("--attempt", multiple=True, metavar="ID", help="Only events of this attempt.")
@click.option("--run", multiple=True, type=int, metavar="N", help="Only events of run N.")
@click.option("--round", multiple=True, metavar="NAME", help="Only events of this round.")
def log(
    target: Path,
    journal: Path | None,
    as_json: bool,
    follow: bool,
    since: int,
    last: int | None,
    **filters: Any,
) -> None:
    """Print a journal's events, one on each line.

    Each filter can be repeated, to allow several values.
    """
    from ...engine.queries.locations import find_any_journal
    from ...projections.views.log import EVENT_TYPES
    from .log_output import EventFilter, print_log

    for name in filters["type"]:
        if name not in EVENT_TYPES:
            raise InputError(f'--type: there is no event "{name}". {suggest(name, EVENT_TYPES)}')
    given = {field: values for field, values in filters.items() if values}
    folder = find_any_journal(target, journal)
    print_log(folder, EventFilter(since, given), last=last, follow=follow, as_json=as_json)


COMMANDS = (list_, status, spend, report, log, show)
