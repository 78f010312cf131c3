"""Checks each checkpoint that a query would use against the fold from the start."""

from collections.abc import Iterator
from itertools import chain

import msgspec
from msgspec.structs import replace

from ....journal.checkpoint_files import CheckpointFile, path_of
from ....journal.store import Journal
from ....projections.folds.entries import Entries
from ....projections.folds.state import State
from ....projections.folds.without_rows import without_rows
from ....projections.formatting import to_json
from ....projections.views.report import Report, report
from ....projections.views.standing import Standing, standing_of, tally_labels
from ....projections.views.window import Cutter, Window, heading_of
from ...checkpoints import parts
from ...checkpoints.encoding import state_from
from ...checkpoints.parts import REPORT, REQUESTS, STANDING, STATE, TOTALS, WINDOW
from ...checkpoints.request_index import Items, saved_segments
from ...checkpoints.views import decoded
from ...checkpoints.windows import window_in


class CheckpointAuditor:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._files: dict[str, CheckpointFile] = {}
        for name in (TOTALS, STATE, STANDING, WINDOW, REPORT):
            if file := parts.find(journal, name):
                self._files[name] = file
        log, self._segments = saved_segments(journal)
        self._indexed_until = log.mark.position if log.mark else 0
        self._items = Items(journal.record)

    def problems(self, state: State) -> Iterator[str]:
        """It is given the state after each event."""
        for name, file in self._files.items():
            if file.stamp.mark.position == state.position and self._differs(name, file, state):
                yield mismatch(self._journal, name)
        if state.head and state.position <= self._indexed_until:
            self._items.note(state.head)
        if state.position == self._indexed_until and not self._is_indexed_rightly():
            yield mismatch(self._journal, REQUESTS)

    def _is_indexed_rightly(self) -> bool:
        segments = [segment.cast("Q").tolist() for segment in self._segments]
        if any(segment != sorted(segment) for segment in segments):
            return False
        return sorted(chain(*segments)) == memoryview(self._items.take()).cast("Q").tolist()

    def _differs(self, name: str, file: CheckpointFile, state: State) -> bool:
        """One that cannot be decoded is never used, so it misleads no one."""
        if name == STANDING:
            standing = decoded(next(file.pieces(), b""), Standing)
            return _prints_otherwise(standing, standing_of(state, _rows_in(standing)))
        if name == WINDOW:
            window = window_in(file)
            return window is not None and not _is_cut_from(window, state)
        if name == REPORT:
            saved = decoded(next(file.pieces(), b""), Report)
            return _prints_otherwise(saved, report(state, self._journal.record))
        try:
            loaded = state_from(file.pieces())
        except msgspec.DecodeError:
            return False
        return not _are_alike(loaded, state if name == STATE else without_rows(state))


def mismatch(journal: Journal, name: str) -> str:
    return (
        f"{path_of(journal.folder, name)} does not agree with the events, so figures read from it "
        "may be wrong. Delete the *.checkpoint files there, which are only caches, and verify again"
    )


def _is_cut_from(window: Window, state: State) -> bool:
    design = state.revisions.design
    is_plain = not (state.batches.open or state.stops.of_run(state.ledger.run))
    if design is None or state.revisions.design_revision != state.ledger.revision or not is_plain:
        return False
    inside = window.state.revisions.cases
    attempts = list(window.state.ledger.entries)
    if inside.keys() - design.cases or not all(each in state.ledger.entries for each in attempts):
        return False
    cutter = Cutter(state)
    outside = [case for case in design.cases if case not in inside]
    others = tally_labels(state) + cutter.tally(outside)
    return (
        dict(window.others) == dict(others)
        and to_json(window.heading) == to_json(heading_of(state))
        and _are_alike(window.state, cutter.state_of(list(inside), attempts))
    )


def _rows_in(standing: Standing | None) -> int | None:
    return len(standing.history) if standing else None


def _prints_otherwise(saved: object | None, folded: object) -> bool:
    return saved is not None and to_json(saved) != to_json(folded)


def _are_alike(loaded: State, folded: State) -> bool:
    """Entries are compared unpacked, since another compressor may pack them into other bytes."""
    ours = folded.ledger.entries
    theirs = loaded.ledger.entries
    if len(ours) != len(theirs) or list(ours.irregular()) != list(theirs.irregular()):
        return False
    if any(one != other for one, other in zip(ours.values(), theirs.values(), strict=False)):
        return False
    return _without_entries(loaded) == _without_entries(folded)


def _without_entries(state: State) -> State:
    return replace(state, head=None, ledger=replace(state.ledger, entries=Entries()))
