"""cancel."""

import sys
from pathlib import Path

import click

from ...engine.errors import InputError
from ...engine.queries.locations import find_journal
from ..exits import Exit
from ..options import PATH, journal_option, json_option
from .results import print_result


@click.command()
@click.argument("file", type=PATH)
@click.argument("batches", nargs=-1, metavar="[BATCH]...")
@click.option(
    "--abandon",
    is_flag=True,
    help="Give up on a batch that the provider no longer has. Its cost is recorded as unknown, "
    "and its calls can be sent again.",
)
@journal_option
@json_option
def cancel(
    file: Path, batches: tuple[str, ...], abandon: bool, journal: Path | None, as_json: bool
) -> None:
    """Cancel batches that are still running at a provider.

    FILE is the experiment file. With no BATCH, all its open batches are cancelled. `evalledger
    status` lists them.
    """
    from ...engine import load
    from ...engine.endpoints.variables import env_file_applied
    from ...engine.runner import cancelling
    from ..render.batches import cancellation_blocks

    folder = find_journal(file, journal)
    if abandon:
        result = cancelling.abandon(folder, batches)
    elif file.is_dir():
        raise InputError(f"{file}: give the experiment file, which names the keys to cancel with.")
    else:
        experiment = load(file)
        with env_file_applied(experiment.folder):
            result = cancelling.cancel(experiment, folder, batches)
    print_result(result, cancellation_blocks, as_json)
    some_go_on = any(batch.outcome == "failed" for batch in result.batches)
    sys.exit(Exit.PAUSED if some_go_on else Exit.DONE)


COMMANDS = (cancel,)
