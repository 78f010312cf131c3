"""spend."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .. import output
from ..exits import Exit
from ..options import at_option, target_options
from .results import print_result

if TYPE_CHECKING:
    from ...engine.queries.folder_spend import FolderSpend
    from ...projections.views.shared_budget import BudgetSpend
    from ...projections.views.spending.spend import Spend


@click.command()
@target_options
@click.option(
    "--by",
    multiple=True,
    metavar="A,B",
    help="Group by experiment, month, day, role, model, arm, grader, case, run, revision, "
    "round, outcome, retry, batched or attempt.",
)
@click.option(
    "--since", metavar="DATE", help="Count from this day or month in UTC, such as 2026-03."
)
@click.option(
    "--until", metavar="DATE", help="Count to the end of this day or month, such as 2026-03-31."
)
@at_option
@click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")
def spend(
    target: Path,
    journal: Path | None,
    as_json: bool,
    by: tuple[str, ...],
    since: str | None,
    until: str | None,
    at: int | None,
    as_csv: bool,
) -> None:
    """Show what was spent, by model, arm, day and more.

    TARGET is an experiment file, the folder of a journal, a folder of experiments, or a shared
    budget's file.
    """
    from ...engine.queries.budgets import budget_named
    from ...engine.queries.folder_spend import FolderSpend
    from ...engine.queries.spending import read_budget_spend, read_spend

    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    # Names may be parted by commas or spaces, or each have a --by of its own.
    names = " ".join(by).replace(",", " ").lower().split()
    if budget := budget_named(target, journal):
        if at is not None:
            raise click.UsageError("A budget's spend takes --until DATE, and not --at.")
        _print_budget(read_budget_spend(budget, names, since, until), as_json, as_csv)
        return
    found = read_spend(target, by=names or None, at=at, journal=journal, since=since, until=until)
    if isinstance(found, FolderSpend):
        _print_folder(found, as_json, as_csv)
        exit_if_any_unreadable(found.unreadable)
    else:
        _print_ledger(found, as_json, as_csv)


def _print_ledger(found: "Spend", as_json: bool, as_csv: bool) -> None:
    if as_csv:
        from ..render.layout.spreadsheet import spend_csv

        output.write_all(spend_csv(found))
    else:
        from ..render.spend import spend_blocks

        print_result(found, spend_blocks, as_json)


def _print_budget(found: "BudgetSpend", as_json: bool, as_csv: bool) -> None:
    from ..render.shared_budget import budget_spend_blocks, budget_spend_csv

    if as_csv:
        output.write_all(budget_spend_csv(found))
    else:
        print_result(found, budget_spend_blocks, as_json)


def _print_folder(found: "FolderSpend", as_json: bool, as_csv: bool) -> None:
    from ..render.folder_spend import folder_spend_blocks, notes_beside_csv
    from ..render.layout.spreadsheet import folder_spend_csv

    if as_csv:
        output.write_all(folder_spend_csv(found, found.simulated_total))
        for note in notes_beside_csv(found):
            output.note(note)
    else:
        print_result(found, folder_spend_blocks, as_json)


def exit_if_any_unreadable(problems: Sequence[str]) -> None:
    if not problems:
        return
    for problem in problems:
        output.note(problem)
    output.note("The total leaves out what could not be read.")
    sys.exit(Exit.BAD_JOURNAL)
