"""An open journal, folded as far as one event."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from ...journal.checkpoint_files import CheckpointFile
from ...journal.errors import JournalError
from ...journal.store import Journal
from ...projections.folds.state import State
from ..checkpoints import parts
from ..checkpoints.folding import read_state, read_totals
from .locations import StrPath, find_journal


class Snapshot(Struct, frozen=True):
    """An open journal, and its state as of one event."""

    journal: Journal
    state: State
    running: bool
    asked: Path | None = None
    """The experiment file that it was asked for by, if it was not named by its folder."""
    window: CheckpointFile | None = None
    """Only with a state that has no rows."""


@contextmanager
def snapshot(
    target: StrPath,
    journal: StrPath | None = None,
    at: int | None = None,
    *,
    needs_rows: bool = True,
) -> Generator[Snapshot]:
    with Journal(find_journal(target, journal)) as opened:
        # Asked before and after, so that a run that starts or ends meanwhile is not taken for a
        # crash.
        was_running = opened.running
        # Found first, since a run may soon put one in its place that is ahead of the state.
        window = None if needs_rows else parts.find(opened, parts.WINDOW, at)
        state = read_state(opened, at) if needs_rows else read_totals(opened, at)
        running = was_running or opened.running
        if at is not None:
            running = _was_in_progress(opened, state, running)
        asked = None if Path(target).is_dir() else Path(target)
        yield Snapshot(opened, state, running, asked, window)


def _was_in_progress(journal: Journal, state: State, lock_held: bool) -> bool:
    """Only the events that follow tell a run that went on from one that crashed."""
    try:
        return state.runs.in_progress(journal.records(state.head, rehash=False), lock_held)
    except JournalError:
        # The part before the damage can still be read, and there the run is cut short.
        return False
