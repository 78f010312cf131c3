"""Pages from Hugging Face's dataset viewer, in which each row is wrapped with its index."""

from typing import Any

from ...errors import InputError
from ..jsontext import as_dict, as_list
from .reading import Reading
from .rows import Row


def _is_viewer_row(fields: dict[str, Any]) -> bool:
    return bool(as_dict(fields.get("row"))) and fields.keys() <= {
        "row",
        "row_idx",
        "truncated_cells",
    }


def is_viewer_page(whole: dict[str, Any]) -> bool:
    rows = as_list(whole.get("rows"))
    return bool(rows) and all(_is_viewer_row(as_dict(row)) for row in rows)


def note_rest_of_dataset(reading: Reading, page: dict[str, Any]) -> None:
    total = page.get("num_rows_total")
    held = len(page["rows"])
    if isinstance(total, int) and total > held:
        message = f"{reading.path} is one page of a dataset, with {held:,} of its {total:,} rows."
        reading.warn("rows", message)


def without_viewer_wrapping(reading: Reading, rows: list[Row]) -> list[Row]:
    if reading.count_needed(["row"]) or not all(_is_viewer_row(row.fields) for row in rows):
        return rows
    # With neither its index nor a name in use to go by, `row` may be a field like any other.
    if not all("row_idx" in row.fields or reading.count_needed(row.fields["row"]) for row in rows):
        return rows
    for row in rows:
        if cut := as_list(row.fields.get("truncated_cells")):
            raise InputError(
                f'{reading.path}:{row.position}: the dataset viewer cut "{cut[0]}" short. '
                "Download the dataset itself, and save it as JSON Lines."
            )
    return [Row(row.line, row.fields["row"], row.number) for row in rows]
