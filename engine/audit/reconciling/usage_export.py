"""A provider's usage export, as rows that mean the same whoever wrote them.

`exports/` knows the providers' shapes. Here their costs become picodollars, their input comes to
include the cached tokens, and their idle buckets are set apart from their charges.
"""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ....projections.formatting import Notice
from ...errors import InputError
from ...files.tables.read_table import read_table
from .exports import anthropic, openai, openrouter
from .exports.layout import BUCKET_COLUMNS, Columns, Layout
from .exports.pages import Pages
from .exports.rows import ExportRow, RowReader

_LAYOUTS = (openrouter.LAYOUT, anthropic.LAYOUT, openai.LAYOUT)
_ANY_OTHER_LAYOUT = Layout()
_FINEST_ASSUMED_STEP = 10**6
"""A millionth of a dollar."""


class Export(Struct, frozen=True, kw_only=True):
    layout: Layout
    rows: list[ExportRow]
    idle: list[ExportRow]
    in_cents: bool
    doubtful_amounts: str | None
    """The cost's column, if it was read as dollars but could as well be cents."""
    lists_idle_time: bool
    """A time that no row covers was not exported. Otherwise it may just have been idle."""
    cut_short: bool
    warnings: list[Notice]


def read_export(path: Path, chosen: dict[str, str]) -> Export:
    """`chosen` names columns that are not found by their usual names."""
    names = {name for layout in _LAYOUTS for name in layout.column_names()}
    pages = Pages(path, names.union(chosen.values()))
    table = read_table(path, chosen.values(), sorted(names), flatten=pages.flatten)
    present = table.columns
    layout = next((each for each in _LAYOUTS if each.fits(present)), _ANY_OTHER_LAYOUT)
    columns = layout.find_columns(path, present, chosen)
    _require_figures(path, present, columns)

    reader = RowReader(table, layout, columns, chosen)
    rows, sum_lines = reader.read_rows()
    if layout.provider:
        rows = _with_providers_precision(rows, layout, is_exact=pages.were_read)
    doubtful_amounts = columns["cost"] if reader.in_cents is None else None
    return Export(
        layout=layout,
        rows=[row for row in rows if not row.is_idle],
        idle=[row for row in rows if row.is_idle],
        in_cents=bool(reader.in_cents),
        doubtful_amounts=doubtful_amounts,
        lists_idle_time=pages.list_idle_time,
        cut_short=pages.cut_short,
        warnings=table.notices + _warnings(path, sum_lines, pages),
    )


def _require_figures(path: Path, present: list[str], columns: Columns) -> None:
    has_tokens = "input" in columns and "output" in columns
    # OpenAI writes only the buckets' times when every one was idle.
    is_all_idle = "day" in columns and set(present) <= {*BUCKET_COLUMNS, "object"}
    if not ("cost" in columns or "cents" in columns or has_tokens or is_all_idle):
        raise InputError(
            f"{path}: no column holds a cost or token counts; "
            f"its columns are {', '.join(present)}. Name one with --column cost=NAME."
        )


def _warnings(path: Path, sum_lines: list[int], pages: Pages) -> list[Notice]:
    warnings: list[Notice] = []
    if sum_lines:
        lines = ", ".join(map(str, sum_lines))
        message = f"{path}:{lines}: a row of totals is not spending, and was left out."
        warnings.append(Notice("rows_left_out", message))
    if pages.cut_short:
        message = (
            f"{path}: the export is cut short, since its last page says has_more. "
            "Fetch the rest with next_page, and add those pages to the file."
        )
        warnings.append(Notice("more_pages", message))
    return warnings


def _with_providers_precision(
    rows: list[ExportRow], layout: Layout, is_exact: bool
) -> list[ExportRow]:
    """A provider rounds all its costs alike, so 0.01 beside 0.000377 has only lost its zeros."""
    steps = [row.cost_step for row in rows if row.cost is not None]
    finest = 0 if is_exact else min(steps, default=0)
    # A spreadsheet keeps fewer decimals of a large amount than of a small one.
    coarsest = max(finest, _FINEST_ASSUMED_STEP)
    adjusted: list[ExportRow] = []
    for row in rows:
        step = min(row.cost_step, coarsest)
        if row.cost == 0 and not layout.rounds_to_cents:
            step = min(step, _FINEST_ASSUMED_STEP)
        if step == layout.cuts_off_at:
            # A whole step may have been cut off, from both the fee and the upstream cost.
            step *= 4 if row.has_upstream else 2
        adjusted.append(replace(row, cost_step=step))
    return adjusted
