"""The rows of sums that people add to an export in a spreadsheet, which are not spending."""

import re
from collections.abc import Sequence

from ....files.jsontext import field_text
from ....files.tables.read_table import Row

_LABEL = re.compile(
    r"""
    ( .* \s )?                      # "Grand total", or a pivot table's "gpt-5 Total".
    ( (sub-?)? totals? | sums? | summe | gesamt | totale | totaal ) :?
    | totals? [\s:(] .*             # "Total for March"
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_labelled_sum(row: Row, naming_columns: Sequence[str]) -> bool:
    """The word stands where an id, a model or a day should, or in a row that has none of them."""
    names = [field_text(row.fields.get(column)).strip() for column in naming_columns]
    if not any(names):
        names = [field_text(value).strip() for value in row.fields.values()]
    return any(map(_LABEL.fullmatch, names))
