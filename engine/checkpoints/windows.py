"""Reads the window that a run saved, which spares `status` the cases outside it."""

import msgspec

from ...journal.checkpoint_files import CheckpointFile
from ...journal.store import Journal
from ...projections.folds.state import State
from ...projections.views.history import HistoryRow
from ...projections.views.standing import Standing, standing_of
from ...projections.views.window import Window
from . import views
from .folding import read_state, records_after


def encoded(window: Window) -> bytes:
    return msgspec.json.encode(window, enc_hook=str)


def window_in(file: CheckpointFile) -> Window | None:
    try:
        return msgspec.json.decode(next(file.pieces(), b""), type=Window, dec_hook=views.as_usd)
    except msgspec.DecodeError:
        return None


def window_at(journal: Journal, file: CheckpointFile | None, position: int) -> Window | None:
    """None unless the file's can take in every event up to there."""
    window = window_in(file) if file else None
    if file is None or window is None:
        return None
    later = records_after(journal, journal.record(file.stamp.mark.position), position)
    return window if window.follow(later) else None


def standing_from(
    journal: Journal,
    file: CheckpointFile | None,
    state: State,
    latest: int | None = None,
    most_to_fold: int = 0,
) -> Standing | None:
    """The state needs no rows. The history's earlier rows may take `most_to_fold` events."""
    window = window_at(journal, file, state.position)
    if window is None:
        return None
    heading = window.heading
    earlier: list[HistoryRow] = []
    if heading.stints > 1:
        # A run does not work these out, but they have not changed since that position.
        since = heading.earlier_rows_since
        then = views.standing_between(journal, since, state.position)
        if then is None and since <= most_to_fold:
            then = _standing_at(journal, since)
        if then:
            earlier = [row for row in then.history if row.runs[0] < heading.row.runs[0]]
    standing = window.standing(state, earlier)
    return standing if standing.has_rows_for(latest) else None


def _standing_at(journal: Journal, position: int) -> Standing:
    state = read_state(journal, position)
    standing = standing_of(state)
    views.save_standing(journal, state, standing)
    return standing
