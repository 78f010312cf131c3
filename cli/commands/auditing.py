"""verify, reconcile, export, import and recheck."""

import re
import sys
from pathlib import Path

import click

from ...engine.errors import InputError
from ...engine.queries.locations import find_any_journal, find_journal
from ...journal import store
from ...journal.errors import JournalError
from ...journal.store import Journal
from .. import output
from ..exits import Exit
from ..options import PATH, TARGET_HELP, json_option, output_option, target_options
from .labelling import label
from .results import print_result

# A whole hash, or enough of its start to be told from any other.
_HEAD = re.compile("[0-9a-f]{12,64}")
_LARGEST_EXPORT_BYTES = 64 << 30


@click.command(epilog=TARGET_HELP)
@target_options
@click.option(
    "--head",
    metavar="HASH",
    help="A head hash that verify printed earlier. Fail unless the journal still contains it.",
)
def verify(target: Path, journal: Path | None, as_json: bool, head: str | None) -> None:
    """Check that a journal is intact and its costs add up.

    This checks the chain of hashes, works out every cost again, and checks that no call was let
    past a limit. The exit code is 5 if anything is wrong.
    """
    from ...engine.audit.verifying.verify import verify as verify_journal
    from ..render.audit import verification_blocks

    if head is not None:
        head = head.strip().lower()
        if not _HEAD.fullmatch(head):
            raise InputError(
                "--head: give a hash that `evalledger verify` printed, "
                "or its first 12 digits or more."
            )
    with Journal(find_any_journal(target, journal)) as opened:
        found = verify_journal(opened, head)
    print_result(found, verification_blocks, as_json)
    sys.exit(Exit.DONE if found.ok else Exit.BAD_JOURNAL)


@click.command(epilog=TARGET_HELP)
@target_options
@click.argument("file", type=PATH)
@click.option(
    "--settle",
    is_flag=True,
    help="Record the provider's figures for attempts whose cost is unknown.",
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="KEY=NAME",
    help="Say which column of FILE holds id, attempt, model, day, cost, cents, input or output, "
    "as in cost=Charge. Can be repeated.",
)
def reconcile(
    target: Path,
    journal: Path | None,
    as_json: bool,
    file: Path,
    settle: bool,
    columns: tuple[str, ...],
) -> None:
    """Compare recorded spend with a provider's usage export.

    FILE is the export, as downloaded from the provider.
    """
    from ...engine.audit.reconciling.reconcile import reconcile as reconcile_export
    from ..render.audit import reconciliation_blocks

    column_names: dict[str, str] = {}
    for column in columns:
        key, _, name = column.partition("=")
        column_names[key] = name
    found = reconcile_export(find_journal(target, journal), file, settle, column_names)
    print_result(found, reconciliation_blocks, as_json)


@click.command(epilog=TARGET_HELP)
@target_options
@output_option
@click.option(
    "--salvage", is_flag=True, help="From a damaged journal, save the events that are intact."
)
def export(target: Path, journal: Path | None, as_json: bool, path: Path, salvage: bool) -> None:
    """Write a journal as JSON Lines, to move or keep it."""
    from ...journal import portable

    folder = find_any_journal(target, journal)
    if not salvage:
        with Journal(folder) as opened:
            output.save(path, (line + b"\n" for line in portable.export(opened)))
        return
    lines = [line + b"\n" for line in portable.salvage(folder)]
    if not lines:
        raise JournalError(
            f"{folder}: not even the first event is intact. Restore a copy of the folder."
        )
    output.save(path, lines)
    output.note(
        f"Saved events 1 to {len(lines):,}. "
        "Any spend after them is missing: check the provider's bill."
    )


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path, exists=True, dir_okay=False))
@click.argument("folder", type=PATH, metavar="DIR")
@json_option
def import_(file: Path, folder: Path, as_json: bool) -> None:
    """Make a new journal from an export.

    FILE was written by `evalledger export`. DIR is the folder of the new journal.
    """
    from ...engine.files.text import read_text
    from ...journal.portable import import_lines

    if store.exists(folder):
        raise InputError(f"{folder}: there is a journal here already. Import into a new folder.")
    # Read as text, since a shell or an editor may have saved the export in another encoding.
    content = read_text(file, most_bytes=_LARGEST_EXPORT_BYTES).encode()
    head = import_lines(file, content.split(b"\n"), folder)
    if as_json:
        output.print_json({"journal": str(folder), "events": head.position, "head": head.hash})
    else:
        output.say(f"Imported {head.position:,} events into {folder}.\nhead {head.hash}")


@click.command(epilog=TARGET_HELP)
@target_options
@click.argument("case")
@click.option(
    "--pass/--fail",
    "passed",
    default=None,
    help="Whether the answer passes or fails. One is required.",
)
@click.option("--reason", required=True, help="Why, for the record.")
@click.option("--arm", help="The arm that gave the answer, if there are several.")
@click.option("--grader", help="The grader to overrule, if there are several.")
@click.option(
    "--repeat",
    type=int,
    metavar="N",
    help="Which repeat of the case, counted from 0, if there are several.",
)
@click.option("--by", metavar="NAME", help="Who made the ruling.")
def recheck(
    target: Path,
    journal: Path | None,
    as_json: bool,
    case: str,
    passed: bool | None,
    reason: str,
    arm: str | None,
    grader: str | None,
    repeat: int | None,
    by: str | None,
) -> None:
    """Record a person's ruling on one grade.

    CASE is the id of the case.
    """
    from ...engine.audit import rechecking

    if passed is None:
        raise click.UsageError("Give the ruling: --pass or --fail.")
    folder = find_journal(target, journal)
    ruling = rechecking.recheck(folder, case, arm, grader, repeat, passed, reason, by)
    if as_json:
        output.print_json(ruling)
    else:
        verb = "passes" if passed else "fails"
        output.say(f'Recorded: "{ruling.arm}" {verb} "{ruling.grader}" on "{ruling.case}".')


COMMANDS = (verify, reconcile, export, import_, label, recheck)
