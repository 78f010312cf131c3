"""Views that take every case to work out, saved for as long as no result changes."""

from typing import TYPE_CHECKING, TypeVar

import msgspec
from msgspec.structs import replace

from ...journal import checkpoint_files
from ...journal.checkpoint_files import Stamp
from ...journal.events import Mark
from ...journal.money import Usd
from ...journal.store import Journal
from ...projections.folds.idle_runs import unchanged_since
from ...projections.folds.state import State
from ...projections.formatting import to_json
from . import parts
from .parts import REPORT, STANDING
from .spacing import events_before_a_writers_first, events_between
from .version import code_version

if TYPE_CHECKING:
    from ...projections.views.report import Report
    from ...projections.views.standing import Standing

View = TypeVar("View")


def saved_standing(journal: Journal, state: State) -> "Standing | None":
    from ...projections.views.standing import Standing

    return _load(journal, state, STANDING, Standing)


def save_standing(journal: Journal, state: State, standing: "Standing") -> None:
    _save(journal, state, STANDING, standing)


def usual_report(journal: Journal, state: State, may_save: bool = True) -> "Report | None":
    """With no flags. None unless the last run finished an experiment, when all ask the same."""
    from ...projections.views.report import Report, report

    last = state.runs.all[-1] if state.runs.all else None
    if not (last and last.finished and last.revision == state.revisions.design_revision):
        return None
    assert state.head is not None
    if saved := _load(journal, state, REPORT, Report):
        return replace(saved, position=state.position, head=state.head.hash)
    found = report(state, journal.record)
    if may_save:
        _save(journal, state, REPORT, found)
    return found


def after_a_run(journal: Journal, state: State) -> "Report":
    """The run's own report. One that wrote much of its journal also spares `status` the wait."""
    from ...projections.views.report import report
    from ...projections.views.standing import standing_of

    run = state.runs.all[-1]
    is_long = state.position >= events_before_a_writers_first()
    if is_long and state.position - run.start_position >= state.position // 4:
        save_standing(journal, state, standing_of(state))
    usual = usual_report(journal, state, may_save=is_long)
    return usual or report(state, journal.record, own_run=run)


def _is_large(state: State) -> bool:
    return state.position >= events_between()


def decoded(piece: bytes, kind: type[View]) -> View | None:
    try:
        return msgspec.msgpack.decode(piece, type=kind, dec_hook=_as_usd)
    except msgspec.DecodeError:
        return None


def _load(journal: Journal, state: State, name: str, kind: type[View]) -> View | None:
    file = parts.find(journal, name, at=state.position, since=unchanged_since(state))
    return decoded(next(file.pieces(), b""), kind) if file else None


def _save(journal: Journal, state: State, name: str, view: object) -> None:
    if state.head is None or not _is_large(state) or state.position != journal.last_position:
        return
    try:
        # MessagePack, since JSON has no infinity.
        piece = msgspec.msgpack.encode(view, enc_hook=str)
    except (OverflowError, UnicodeEncodeError):
        return
    if to_json(decoded(piece, type(view))) != to_json(view):
        return  # It would not print the same, as a 0 that came back as 0.0 would not.
    # Nothing is spent on the strength of a view, so it has no digest.
    stamp = Stamp(code_version(), Mark(state.position, state.head.hash), digest=0)
    checkpoint_files.write(journal.folder, name, stamp, [piece])


def _as_usd(_kind: type, text: str) -> Usd:
    return Usd(text)
