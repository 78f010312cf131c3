"""Finds the part of a checkpoint that fits a journal, and saves one."""

import msgspec
from msgspec import Struct

from ...journal import checkpoint_files
from ...journal.chain import mark_of
from ...journal.checkpoint_files import CheckpointFile, Stamp
from ...journal.events import Mark, Record
from ...journal.store import Journal
from ...projections.folds.state import State
from .encoding import state_from
from .version import code_version

TOTALS = "totals"
STATE = "state"
STANDING = "standing"
WINDOW = "window"
REPORT = "report"
REQUESTS = "requests"
BUDGET = "budget"


class Folded(Struct, frozen=True):
    state: State
    base: Stamp | None = None
    """Of the checkpoint that it began from, if it did."""

    @property
    def events_folded(self) -> int:
        return self.state.position - (self.base.mark.position if self.base else 0)


def find(
    journal: Journal, name: str, at: int | None = None, since: int = 1, check_blocks: bool = False
) -> CheckpointFile | None:
    """One at a position from `since` to `at`. With `check_blocks`, all behind it is as it was."""
    file = checkpoint_files.read(journal.folder, name)
    if file is None or file.stamp.code != code_version():
        return None
    mark = file.stamp.mark
    if not since <= mark.position <= min(at or mark.position, journal.last_position):
        return None
    if check_blocks and journal.digest(mark.position) != file.stamp.digest:
        return None
    return file if journal.has(mark) else None


def load(
    journal: Journal, name: str, at: int | None = None, check_blocks: bool = False
) -> Folded | None:
    file = find(journal, name, at, check_blocks=check_blocks)
    if file is None:
        return None
    try:
        state = state_from(file.pieces())
    except msgspec.DecodeError:
        return None
    state.head = journal.record(file.stamp.mark.position)
    return Folded(state, file.stamp)


def stamp_at(journal: Journal, head: Record, base: Stamp | None) -> Stamp:
    """The digest goes on from the base's, so damage behind that is never taken into it."""
    if base is None:
        digest = journal.digest(head.position)
    else:
        digest = journal.digest(head.position, base.mark.position, base.digest)
    return Stamp(code_version(), mark_of(head), digest)


def save_view(journal: Journal, name: str, mark: Mark, piece: bytes) -> None:
    """Nothing is spent on the strength of a view, so it has no digest."""
    checkpoint_files.write(journal.folder, name, Stamp(code_version(), mark, digest=0), [piece])
