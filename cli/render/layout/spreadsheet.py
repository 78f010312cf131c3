"""CSV. A cell of text is never left for a spreadsheet to run as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec.structs import astuple

from ....engine.files.formulas import guarded
from ....projections.views.spending.spend import Attempts, Group, Spend, Tokens

_MONEY_COLUMNS = ("settled_usd", "unknown_usd", "held_usd", "credits")


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    for row in chain([header], rows):
        line = io.StringIO()
        csv.writer(line).writerow(map(_cell, row))
        yield line.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return guarded(value)
    return value


def spend_csv(spend: Spend) -> Iterator[bytes]:
    rows = (_spend_row(spend.by, group, _money(group)) for group in spend.groups)
    return csv_lines(_spend_header(spend.by), rows)


def folder_spend_csv(real: Spend, simulated: Spend) -> Iterator[bytes]:
    """Simulated money has columns of its own, so that no sum of a column mixes the two kinds."""
    header = _spend_header(real.by) + [f"simulated_{name}" for name in _MONEY_COLUMNS]
    nothing = [0] * len(_MONEY_COLUMNS)
    rows = [_spend_row(real.by, group, _money(group)) + nothing for group in real.groups]
    rows += [_spend_row(real.by, group, nothing) + _money(group) for group in simulated.groups]
    return csv_lines(header, rows)


def _spend_header(by: Sequence[str]) -> list[str]:
    header = [*by, *_MONEY_COLUMNS]
    header += [f"attempts_{name}" for name in Attempts.__struct_fields__]
    header += [f"tokens_{name}" for name in Tokens.__struct_fields__]
    header.append("simulated")
    return header


def _money(group: Group) -> list[object]:
    return [getattr(group, name) for name in _MONEY_COLUMNS]


def _spend_row(by: Sequence[str], group: Group, money: Sequence[object]) -> list[object]:
    names = [getattr(group, name) for name in by]
    return [*names, *money, *astuple(group.attempts), *astuple(group.tokens), group.simulated]
