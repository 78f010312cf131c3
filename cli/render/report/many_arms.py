"""Turns a table with a column for each arm on its side, for when the arms are many."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ..layout.blocks import TextTable

_MOST_ARMS_AS_COLUMNS = 3
_ROOM_FOR_COLUMNS = 54
_WIDTH = 80
_WIDEST_WHOLE_NAME = 30
_GUTTER = 2


def fit_as_columns(arms: Sequence[str]) -> bool:
    widest = max(map(len, arms)) + _GUTTER
    return len(arms) <= _MOST_ARMS_AS_COLUMNS and len(arms) * widest <= _ROOM_FOR_COLUMNS


def arms_as_rows(title: str, arms: Sequence[str], rows: Iterable[list[str]]) -> Iterator[TextTable]:
    """Each row has two cells that name a figure, and then one for each arm."""
    figures: list[list[str]] = []
    for subject, name, *cells in rows:
        figures.append([name if subject in ("", title) else f"{subject} {name}", *cells])
    # A line that only heads a group may run on over the figures.
    names = [name for [name] in grouped([[arm] for arm in arms]) if not name.endswith("/")]
    room = _WIDTH - min(max(map(len, [title, *names])), _WIDEST_WHOLE_NAME)
    for group in _groups_that_fit(figures, room):
        header, *of_arms = zip(*group, strict=True)
        body = [[arm, *own] for arm, own in zip(arms, of_arms, strict=True)]
        yield TextTable([title, *header], grouped(body), names=0)


def grouped(rows: list[list[str]]) -> list[list[str]]:
    """Each row starts with an arm. Long names from a grid give what they share once, above them."""
    if all(len(row[0]) <= _WIDEST_WHOLE_NAME for row in rows):
        return rows
    found: list[list[str]] = []
    for start, group in groupby(rows, key=lambda row: row[0].rpartition("/")[0]):
        members = list(group)
        if not start or len(members) == 1:
            found += members
            continue
        found.append([f"{start}/", *[""] * (len(members[0]) - 1)])
        for name, *cells in members:
            found.append([f"  {name.removeprefix(f'{start}/')}", *cells])
    return found


def _groups_that_fit(rows: list[list[str]], room: int) -> Iterator[list[list[str]]]:
    group: list[list[str]] = []
    used = 0
    for row in rows:
        width = max(map(len, row)) + _GUTTER
        if group and used + width > room:
            yield group
            group = []
            used = 0
        group.append(row)
        used += width
    if group:
        yield group
