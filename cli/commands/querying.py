"""list, status, spend, report, log and show."""

import sys
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ...engine.errors import InputError, suggest
from ...journal.store import Journal
from .. import output
from ..exits import Exit
from ..options import PATH, at_option, json_option, target_options

_FOLLOW_SECONDS = 0.2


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
    from ..render.money import listing_blocks
    from ..render.terminal import show

    listing = list_experiments(folder)
    output.print_json(listing) if as_json else show(listing_blocks(listing))
    if listing.unreadable:
        output.note(
            "\n".join([*listing.unreadable, "The total leaves out what could not be read."])
        )
        sys.exit(Exit.BAD_JOURNAL)


@click.command()
@target_options
def status(target: Path, journal: Path | None, as_json: bool) -> None:
    """Show state, progress and what is left of the limits."""
    from ...engine.queries.read import snapshot
    from ...projections.views.status import status as status_of
    from ..render.status import status_blocks
    from ..render.terminal import show

    with snapshot(target, journal) as seen:
        found = status_of(seen.state, seen.running)
    output.print_json(found) if as_json else show(status_blocks(found))


@click.command()
@target_options
@click.option(
    "--by",
    multiple=True,
    metavar="A,B",
    help="Group by role, model, arm, grader, case, run, revision, outcome, day, retry or attempt.",
)
@at_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def spend(
    target: Path,
    journal: Path | None,
    as_json: bool,
    by: tuple[str, ...],
    at: int | None,
    as_csv: bool,
) -> None:
    """Show the ledger."""
    from ...engine.queries.read import read_spend
    from ...projections.views.spend import DEFAULT_GROUPING

    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    names = ",".join(by).lower().replace(",", " ").split() or DEFAULT_GROUPING
    found = read_spend(target, by=names, at=at, journal=journal)
    if as_json:
        output.print_json(found)
    elif as_csv:
        from ..render.spreadsheet import spend_csv

        output.save(output.STDOUT, spend_csv(found))
    else:
        from ..render.money import spend_blocks
        from ..render.terminal import show

        show(spend_blocks(found))


@click.command()
@target_options
@at_option
@click.option(
    "--against", type=PATH, metavar="OTHER", help="Compare with another experiment on shared cases."
)
@click.option("--html", type=PATH, metavar="F", help="Write a self-contained page.")
@click.option("--markdown", type=PATH, metavar="F", help="Write Markdown.")
@click.option("--junit", type=PATH, metavar="F", help="Write JUnit XML.")
@click.option("--csv", type=PATH, metavar="F", help="Write one row for each answer and grader.")
def report(
    target: Path,
    journal: Path | None,
    as_json: bool,
    at: int | None,
    against: Path | None,
    **files: Path | None,
) -> None:
    """Show the results. A file name of - is standard output."""
    from ...engine.queries.read import report_of, snapshot
    from ..render.files import render_file
    from ..render.report import report_blocks
    from ..render.terminal import show

    with snapshot(target, journal, at) as seen:
        found = report_of(seen, against)
        for kind, path in files.items():
            if path is not None:
                output.save(path, render_file(kind, found, seen))
                if path != output.STDOUT:
                    output.note(f"Wrote {path}")
    if output.STDOUT not in files.values():
        output.print_json(found) if as_json else show(report_blocks(found))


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
@click.option("--role", multiple=True, type=click.Choice(["arm", "judge", "panel"]))
@click.option("--outcome", multiple=True, type=click.Choice(["settled", "void", "unknown"]))
@click.option("--attempt", multiple=True)
@click.option("--run", multiple=True, type=int)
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
    from ...engine.queries.locations import find_journal
    from ...projections.views.log import EVENT_TYPES, EventLog
    from ..render.events import event_line

    for name in filters["type"]:
        if name not in EVENT_TYPES:
            raise InputError(f'--type: there is no event "{name}". {suggest(name, EVENT_TYPES)}')
    history = EventLog()

    def matching(opened: Journal) -> Iterator[dict[str, Any]]:
        for event in map(history.describe, opened.records(history.head)):
            if event["position"] >= since and all(
                event.get(k) in wanted for k, wanted in filters.items() if wanted
            ):
                yield event

    with Journal(find_journal(target, journal)) as opened:
        while True:
            # Asked first, so that the events that end a run are still printed.
            more_to_come = follow and opened.running
            events = matching(opened) if last is None else deque(matching(opened), maxlen=last)
            lines = (output.json_line(event) if as_json else event_line(event) for event in events)
            if not (
                all(output.write(line, flush=False) for line in lines)
                and output.write(b"")
                and more_to_come
            ):
                return
            last = None
            time.sleep(_FOLLOW_SECONDS)


@click.command()
@target_options
@click.argument("name", metavar="ID")
def show(target: Path, journal: Path | None, as_json: bool, name: str) -> None:
    """Show one case, label or attempt in full."""
    from ...engine.queries.read import snapshot
    from ...projections.views.show import Details
    from ..render import terminal
    from ..render.details import detail_blocks

    with snapshot(target, journal) as seen:
        found = Details(seen.state, seen.journal.record).find(name)
        if found is None:
            ids = dict.fromkeys(case.id for case in seen.state.revisions.cases.values())
            if name in ids:
                raise InputError(
                    f'"{name}" is only in an earlier revision. See `evalledger log --case`.'
                )
            raise InputError(
                f'There is no case or attempt "{name}". {suggest(name, list(ids)[:5000])}'
            )
    output.print_json(found) if as_json else terminal.show(detail_blocks(found))


COMMANDS = (list_, status, spend, report, log, show)
