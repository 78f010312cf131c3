"""A state as the pieces of a checkpoint, and back.

The first piece is the state as JSON, less its longest collections. Those follow in small pieces, so
that neither saving nor loading holds them in memory twice, and saving can go on beside a run.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from sys import intern
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...projections.folds.entries import portions
from ...projections.folds.revisions import FiledCase, sharing_cases
from ...projections.folds.state import State
from ...projections.folds.units import FiledUnit

V = TypeVar("V")

_ROWS_IN_A_PIECE = 2000


class _Rows(Struct, omit_defaults=True):
    pages: list[bytes] = []
    replies: dict[str, int] = {}
    cases: dict[str, FiledCase] = {}
    units: dict[str, dict[int, dict[str, FiledUnit]]] = {}


def pieces_of(state: State) -> Iterator[bytes]:
    """They are of the state as it is now, however it changes while they are taken."""
    latest = state.units.latest
    # Only the collections are copied, since a row is never changed in place.
    rows = _in_pieces(
        list(state.ledger.entries.pages),
        _as_now(state.saved_calls.replies),
        _as_now(state.revisions.cases),
        {
            (spec, repeat): _as_now(latest[spec][repeat])
            for spec in latest
            for repeat in latest[spec]
        },
    )
    no_units: dict[str, dict[int, dict[str, FiledUnit]]] = {
        spec: {repeat: {} for repeat in latest[spec]} for spec in latest
    }
    rest = replace(
        state,
        head=None,  # It is read from the journal, and may be large.
        ledger=replace(state.ledger, entries=replace(state.ledger.entries, pages=[])),
        saved_calls=replace(state.saved_calls, replies={}),
        revisions=replace(state.revisions, cases={}),
        units=replace(state.units, latest=no_units),
    )
    # JSON, since an amount of picodollars may not fit the 64 bits of MessagePack.
    return chain([msgspec.json.encode(rest)], map(msgspec.msgpack.encode, rows))


def state_from(pieces: Iterator[bytes]) -> State:
    """It has no `head`. Raises DecodeError."""
    state = msgspec.json.decode(next(pieces, b""), type=State)
    state.revisions.all = list(map(sharing_cases, state.revisions.all))
    for piece in pieces:
        rows = msgspec.msgpack.decode(piece, type=_Rows)
        state.ledger.entries.pages += rows.pages
        state.saved_calls.replies.update(rows.replies)
        for content, case in rows.cases.items():
            state.revisions.file_case(content, case.id, case.position)
        for spec, by_repeat in rows.units.items():
            for repeat, by_content in by_repeat.items():
                state.units.latest[spec][repeat].update(_sharing_keys(by_content))
    return state


def _as_now(rows: dict[str, V]) -> Iterator[tuple[str, V]]:
    """Two lists take less than half the memory of a copy."""
    return zip(list(rows), list(rows.values()), strict=True)


def _in_pieces(
    pages: list[bytes],
    replies: Iterable[tuple[str, int]],
    cases: Iterable[tuple[str, FiledCase]],
    units: dict[tuple[str, int], Iterator[tuple[str, FiledUnit]]],
) -> Iterator[_Rows]:
    for some_pages in portions(pages, _ROWS_IN_A_PIECE):
        yield _Rows(pages=some_pages)
    for some_replies in portions(replies, _ROWS_IN_A_PIECE):
        yield _Rows(replies=dict(some_replies))
    for some_cases in portions(cases, _ROWS_IN_A_PIECE):
        yield _Rows(cases=dict(some_cases))
    for (spec, repeat), by_content in units.items():
        for some_units in portions(by_content, _ROWS_IN_A_PIECE):
            yield _Rows(units={spec: {repeat: dict(some_units)}})


def _sharing_keys(by_content: dict[str, V]) -> Iterable[tuple[str, V]]:
    """As the folds do, so that a case's content is in memory once."""
    return zip(map(intern, by_content), by_content.values(), strict=True)
