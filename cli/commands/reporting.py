"""report and show."""

from pathlib import Path

import click

from .. import output
from ..options import PATH, TARGET_HELP, at_option, target_options
from .results import print_result

# It stays text, since a path would not tell ./previous from previous.
_against_option = click.option(
    "--against",
    metavar="OTHER",
    help="Compare with other results: previous (before the last edit), revision:N, round:NAME, "
    "or another experiment's file or journal.",
)


@click.command(epilog=TARGET_HELP)
@target_options
@at_option
@_against_option
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="Break results down by this column of the cases. Can be repeated.",
)
@click.option(
    "--pass-at",
    multiple=True,
    type=int,
    metavar="K",
    help="Give pass@K, the chance that one of K repeats passes. Can be repeated.",
)
@click.option(
    "--html", type=PATH, metavar="FILE", help="Write a self-contained web page, with every answer."
)
@click.option(
    "--markdown", type=PATH, metavar="FILE", help="Write Markdown, as for a pull request."
)
@click.option(
    "--junit", type=PATH, metavar="FILE", help="Write JUnit XML, for a CI system's test view."
)
@click.option(
    "--csv", type=PATH, metavar="FILE", help="Write CSV, with a row for each answer and grader."
)
def report(
    target: Path,
    journal: Path | None,
    as_json: bool,
    at: int | None,
    against: str | None,
    by: tuple[str, ...],
    pass_at: tuple[int, ...],
    **files: Path | None,
) -> None:
    """Show the results, or write them as HTML, CSV and more.

    A FILE of - is standard output.
    """
    from ...engine.queries.against import compared_with
    from ...engine.queries.ownership import OTHER_EXPERIMENT
    from ...engine.queries.read import report_of, snapshot
    from ...engine.queries.unapplied_labels import LABELS_NOT_APPLIED
    from ...projections.views.report import NO_EXPERIMENT
    from ..render.report.report import report_blocks
    from .report_files import report_file

    with snapshot(target, journal, at) as seen, compared_with(seen, against) as other:
        found = report_of(seen, other, by, pass_at)
        for file_format, path in files.items():
            if path is None:
                continue
            output.save(path, report_file(file_format, found, seen, other))
            if path != output.STDOUT:
                output.note(f"Wrote {path}")
    if output.STDOUT not in files.values():
        print_result(found, report_blocks, as_json)
        return
    # CSV has no place for a warning, and whoever pipes the others may not read them.
    for notice in found.warnings:
        if notice.code in (OTHER_EXPERIMENT, NO_EXPERIMENT, LABELS_NOT_APPLIED):
            output.note(f"Warning: {notice.message}")


@click.command(epilog=TARGET_HELP)
@target_options
@click.argument("name", metavar="[ID]", required=False)
@click.option(
    "--run",
    type=click.IntRange(min=1),
    metavar="N",
    help="Show the metered calls of run N.",
)
@_against_option
def show(
    target: Path,
    journal: Path | None,
    as_json: bool,
    name: str | None,
    run: int | None,
    against: str | None,
) -> None:
    """Show one case, or a metered program's calls, in full.

    ID is that of a case, a label or an attempt. With no ID, this shows the calls of the last
    metered run.
    """
    from ...engine.queries.against import compared_with
    from ...engine.queries.read import snapshot
    from ...engine.queries.show import Showing
    from ..render.case_against import case_against_blocks
    from ..render.details import detail_blocks
    from ..render.transcripts import run_blocks

    if name is not None and run is not None:
        raise click.UsageError("Give an ID or --run, not both.")
    if name is None and against is not None:
        raise click.UsageError("--against needs the ID of a case.")
    with snapshot(target, journal) as seen, compared_with(seen, against) as other:
        showing = Showing(seen, other)
        if name is None:
            print_result(showing.run(run), run_blocks, as_json)
        elif other:
            print_result(showing.compared(name), case_against_blocks, as_json)
        else:
            print_result(showing.named(name), detail_blocks, as_json)
