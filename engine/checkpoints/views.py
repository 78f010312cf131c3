"""Views that take every case to work out, saved for as long as no result changes."""

from typing import TYPE_CHECKING, TypeVar

import msgspec
from msgspec.structs import replace

from ...journal.chain import mark_of
from ...journal.money import Usd
from ...journal.store import Journal
from ...projections.folds.idle_runs import unchanged_since
from ...projections.folds.state import State
from ...projections.formatting import to_json
from . import parts
from .parts import REPORT, STANDING
from .spacing import events_between

if TYPE_CHECKING:
    from ...projections.views.report import Report
    from ...projections.views.standing import Standing

View = TypeVar("View")


def saved_standing(journal: Journal, state: State) -> "Standing | None":
    return standing_between(journal, unchanged_since(state), state.position)


def standing_between(journal: Journal, since: int, until: int) -> "Standing | None":
    from ...projections.views.standing import Standing

    return _load(journal, STANDING, Standing, since, until)


def save_standing(journal: Journal, state: State, standing: "Standing") -> None:
    """Even if the journal has gone on, since a window needs the history's earlier rows."""
    _save(journal, state, STANDING, standing)


def usual_report(journal: Journal, state: State, may_save: bool = True) -> "Report | None":
    """With no flags. None unless the last run finished an experiment, when all ask the same."""
    from ...projections.views.report import Report, report

    last = state.runs.all[-1] if state.runs.all else None
    if not (last and last.finished and last.revision == state.revisions.design_revision):
        return None
    assert state.head is not None
    if saved := _load(journal, REPORT, Report, unchanged_since(state), state.position):
        return replace(saved, position=state.position, head=state.head.hash)
    found = report(state, journal.record)
    if may_save and state.position == journal.last_position:
        _save(journal, state, REPORT, found)
    return found


def decoded(piece: bytes, kind: type[View]) -> View | None:
    try:
        return msgspec.msgpack.decode(piece, type=kind, dec_hook=as_usd)
    except msgspec.DecodeError:
        return None


def _load(journal: Journal, name: str, kind: type[View], since: int, until: int) -> View | None:
    file = parts.find(journal, name, at=until, since=since)
    return decoded(next(file.pieces(), b""), kind) if file else None


def _save(journal: Journal, state: State, name: str, view: object) -> None:
    if state.head is None or journal.last_position < events_between():
        return
    try:
        # MessagePack, since JSON has no infinity.
        piece = msgspec.msgpack.encode(view, enc_hook=str)
    except (OverflowError, UnicodeEncodeError):
        return
    if to_json(decoded(piece, type(view))) != to_json(view):
        return  # It would not print the same, as a 0 that came back as 0.0 would not.
    parts.save_view(journal, name, mark_of(state.head), piece)


def as_usd(_kind: type, text: str) -> Usd:
    return Usd(text)
