"""settle."""

import sys
from pathlib import Path

import click

from ..exits import Exit
from ..options import PATH, json_option
from .results import print_result


@click.command()
@click.argument("budget", type=PATH)
@click.argument("target", type=PATH, required=False)
@click.option(
    "--write-off",
    is_flag=True,
    help="If TARGET's journal is lost, count all that its crashed runs reserved as spent.",
)
@json_option
def settle(budget: Path, target: Path | None, write_off: bool, as_json: bool) -> None:
    """Free what crashed runs reserved of a shared budget.

    BUDGET is the budget's file. TARGET, an experiment file or the folder of a journal, restricts
    this to that experiment's runs.
    """
    from ...engine.audit.budget_settling import settle_budget
    from ..render.shared_budget import settlement_blocks

    settlement = settle_budget(budget, target, write_off)
    print_result(settlement, settlement_blocks, as_json)
    sys.exit(Exit.DONE if settlement.is_complete else Exit.BAD_JOURNAL)


COMMANDS = (settle,)
