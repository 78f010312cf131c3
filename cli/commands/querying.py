"""list, status and log."""

from pathlib import Path
from typing import Any, get_args

import click

from ...engine.errors import InputError, suggest
from ...journal.events import Role
from ..options import json_option, target_options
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
    """List the experiments here, and their total cost."""
    from ...engine.queries.listing import list_experiments
    from ..render.listing import listing_blocks

    listing = list_experiments(folder)
    print_result(listing, listing_blocks, as_json)
    exit_if_any_unreadable(listing.unreadable)


@click.command()
@target_options
def status(target: Path, journal: Path | None, as_json: bool) -> None:
    """Show state, progress, revisions and what is left of the limits."""
    from ...engine.queries.budgets import budget_named, status_of_budget, with_its_budget
    from ...engine.queries.read import snapshot, status_of
    from ..render.history import ROWS_IN_STATUS
    from ..render.shared_budget import budget_status_blocks
    from ..render.status import status_blocks

    if budget := budget_named(target, journal):
        print_result(status_of_budget(budget), budget_status_blocks, as_json)
        return
    with snapshot(target, journal) as seen:
        found = status_of(seen, latest=None if as_json else ROWS_IN_STATUS)
        found = with_its_budget(found, seen.state, seen.journal.folder)
    print_result(found, status_blocks, as_json)


@click.command()
@target_options
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the run ends.")
@click.option(
    "--since", type=click.IntRange(min=1), default=1, metavar="N", help="From event N on."
)
@click.option(
    "-n", "--last", type=click.IntRange(min=0), metavar="N", help="Only the last N that match."
)
@click.option(
    "--type", multiple=True, help="Such as attempt_completed. Every filter can be repeated."
)
@click.option("--case", multiple=True)
@click.option("--arm", multiple=True)
@click.option("--grader", multiple=True)
@click.option("--model", multiple=True)
@click.option("--role", multiple=True, type=click.Choice(get_args(Role)))
@click.option("--outcome", multiple=True, type=click.Choice(["settled", "void", "unknown"]))
@click.option("--attempt", multiple=True)
@click.option("--run", multiple=True, type=int)
@click.option("--round", multiple=True)
def log(
    target: Path,
    journal: Path | None,
    as_json: bool,
    follow: bool,
    since: int,
    last: int | None,
    **filters: Any,
) -> None:
    """Print events, one a line."""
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
