"""An open journal, folded as far as one event."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from ...journal.errors import JournalError
from ...journal.events import Record
from ...journal.store import Journal
from ...projections.folds.state import State, replay
from ..errors import InputError
from .locations import StrPath, find_journal


class Snapshot(Struct, frozen=True):
    """An open journal, and its state as of one event."""

    journal: Journal
    state: State
    running: bool
    asked: Path | None = None
    """The experiment file that it was asked for by, if it was not named by its folder."""


def records_until(records: Iterator[Record], at: int | None) -> Iterator[Record]:
    # Not a generator itself, so that reading a whole journal pays for no extra step.
    return records if at is None else _stop_at(records, at)


def _stop_at(records: Iterator[Record], at: int) -> Iterator[Record]:
    last = 0
    for record in records:
        yield record
        last = record.position
        if last == at:
            return
    raise InputError(f"--at: there is no event {at}; the journal has events 1 to {last}.")


@contextmanager
def snapshot(
    target: StrPath, journal: StrPath | None = None, at: int | None = None
) -> Generator[Snapshot]:
    with Journal(find_journal(target, journal)) as opened:
        # Asked before and after, so that a run that starts or ends meanwhile is not taken for a
        # crash.
        was_running = opened.running
        state = replay(records_until(opened.records(), at))
        running = was_running or opened.running
        if at is not None:
            running = _was_in_progress(opened, state, running)
        asked = None if Path(target).is_dir() else Path(target)
        yield Snapshot(opened, state, running, asked)


def _was_in_progress(journal: Journal, state: State, lock_held: bool) -> bool:
    """Only the events that follow tell a run that went on from one that crashed."""
    try:
        return state.runs.in_progress(journal.records(state.head, rehash=False), lock_held)
    except JournalError:
        # The part before the damage can still be read, and there the run is cut short.
        return False
