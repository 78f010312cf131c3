"""label."""

import codecs
from pathlib import Path

import click

from ...engine.errors import InputError
from ...engine.queries.locations import find_journal
from ...journal.calibration import Split
from .. import output
from ..options import PATH, SPLIT, TARGET_HELP, output_option, target_options


@click.command(epilog=TARGET_HELP)
@target_options
@output_option
@click.option(
    "-n",
    "--size",
    type=click.IntRange(min=1),
    default=50,
    show_default=True,
    help="How many answers to draw, or how many cases with --by-case.",
)
@click.option(
    "--by-case",
    is_flag=True,
    help="Draw whole cases, whose labels can then correct a judge's pass rates.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of the random draw.")
@click.option(
    "--split",
    type=SPLIT,
    default="validation",
    show_default=True,
    help="The split that the labels will belong to.",
)
@click.option("--grader", help="Add a column to label for each of this grader's assertions.")
@click.option(
    "--hide",
    multiple=True,
    metavar="FIELD",
    help="With --by-case, hide this field of the cases. Can be repeated.",
)
@click.option(
    "--html",
    "page",
    type=PATH,
    metavar="FILE",
    help="Write a web page to label in, which then saves the CSV.",
)
def label(
    target: Path,
    journal: Path | None,
    as_json: bool,
    path: Path,
    size: int,
    by_case: bool,
    seed: int,
    split: Split,
    grader: str | None,
    hide: tuple[str, ...],
    page: Path | None,
) -> None:
    """Draw a sample of answers for a person to label.

    The sample is a CSV file or a web page. It shows neither the arm nor the grades.
    """
    from ...engine.audit.labelling.drawing import draw_cases
    from ...engine.queries.label_sample import Sheet, draw, sheet_of
    from ...engine.queries.read import snapshot
    from ..render.drawn import answers_note, drawn_note
    from ..render.page.label_page import label_page

    if page and (as_json or path != output.STDOUT):
        raise click.UsageError(
            "With --html, the page saves the CSV. Leave out --output and --json."
        )
    if hide and not by_case:
        raise click.UsageError("--hide needs --by-case: `calibrate` reads every field of a row.")
    if path.is_file():
        raise _may_hold_labels(path)
    earlier_sample = _sample_to_replace(page) if page else None

    def check_the_page(sheet: Sheet) -> None:
        # Labels that are only in a browser can be reached through no other page.
        if earlier_sample not in (None, sheet.sample):
            raise InputError(
                f"{page}: this is the page of another sample, whose labels may not be saved yet. "
                "Choose another name, or save them and delete it."
            )

    if by_case:
        folder = find_journal(target, journal)
        sample = draw_cases(folder, size, seed, split, grader, hide, check_the_page)
        sheet = sample.sheet
        note = drawn_note(sample, page)
    else:
        with snapshot(target, journal) as seen:
            sheet = sheet_of(seen.state, draw(seen, size, seed, split, grader), grader)
        check_the_page(sheet)
        note = answers_note(len(sheet.rows), page)

    if page is None:
        _save_rows(sheet.rows, path, as_json)
    else:
        stem = "labels" if page == output.STDOUT else page.stem
        output.save(page, [label_page(sheet, f"{stem}.csv", by_case)])
    output.note(note)


def _may_hold_labels(path: Path) -> InputError:
    return InputError(f"{path}: the file exists, and may hold labels. Choose another name.")


def _sample_to_replace(page: Path) -> str | None:
    """That of the page which is there already, if one is. Any other file is refused."""
    from ..render.page.label_page import START_BYTES, sample_in

    if page == output.STDOUT or not page.is_file():
        return None
    try:
        with page.open("rb") as file:
            sample = sample_in(file.read(START_BYTES))
    except OSError as error:
        raise InputError(f"{page}: the file cannot be read: {error.strerror}.") from None
    if sample is None:
        raise _may_hold_labels(page)
    return sample


def _save_rows(rows: list[dict[str, str]], path: Path, as_json: bool) -> None:
    from ..render.layout.spreadsheet import csv_lines

    if as_json:
        chunks = [output.json_line(rows, indent=2)]
    else:
        chunks = list(csv_lines(list(rows[0]), (row.values() for row in rows)))
        if path != output.STDOUT:
            # Excel needs the byte order mark to read a file as UTF-8.
            chunks.insert(0, codecs.BOM_UTF8)
    output.save(path, chunks)
