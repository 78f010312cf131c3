"""Folds a journal from its checkpoint on. Whoever had far to fold leaves a new one."""

from collections.abc import Iterator
from contextlib import suppress

from ...journal import checkpoint_files
from ...journal.events import Record
from ...journal.store import Journal
from ...projections.folds.state import State
from ...projections.folds.without_rows import apply_without_rows, has_only_programs, without_rows
from ..errors import InputError
from . import parts
from .encoding import pieces_of
from .parts import STATE, TOTALS, Folded
from .spacing import events_between


def read_state(journal: Journal, at: int | None = None, may_save: bool = False) -> State:
    """As of event `at`, which is saved only if `may_save` says that it was the last just now."""
    folded = fold_state(journal, at)
    if (at is None or may_save) and _is_worth_saving(journal, folded):
        _save(journal, folded, {STATE: folded.state, TOTALS: without_rows(folded.state)})
    return folded.state


def read_totals(journal: Journal, at: int | None = None) -> State:
    """The state without its rows. The blocks behind the checkpoint are not read."""
    folded = _fold_totals(journal, parts.load(journal, TOTALS, at), at)
    if at is None and _is_worth_saving(journal, folded):
        _save(journal, folded, {TOTALS: folded.state})
    return folded.state


def fold_state(journal: Journal, at: int | None = None) -> Folded:
    folded = parts.load(journal, STATE, at, check_blocks=True) or Folded(State())
    for record in records_after(journal, folded.state.head, at):
        folded.state.apply(record)
    return folded


def fold_for_a_meter(journal: Journal) -> Folded:
    """Without rows, unless the journal holds an experiment too."""
    folded = _fold_totals(journal, parts.load(journal, TOTALS, check_blocks=True), at=None)
    return folded if has_only_programs(folded.state) else fold_state(journal)


def records_after(journal: Journal, head: Record | None, at: int | None) -> Iterator[Record]:
    # Not a generator itself, so that reading a whole journal pays for no extra step.
    return journal.records(head) if at is None else _stopping_at(journal, head, at)


def _stopping_at(journal: Journal, head: Record | None, at: int) -> Iterator[Record]:
    last = head.position if head else 0
    if head and last == at:
        return
    for record in journal.records(head):
        yield record
        last = record.position
        if last == at:
            return
    raise InputError(f"--at: there is no event {at}; the journal has events 1 to {last}.")


def _fold_totals(journal: Journal, loaded: Folded | None, at: int | None) -> Folded:
    if loaded:
        # An event may go back to an attempt that had ended before the checkpoint.
        with suppress(KeyError):
            return _totals_from(journal, loaded, at)
    return _totals_from(journal, Folded(State()), at)


def _totals_from(journal: Journal, start: Folded, at: int | None) -> Folded:
    for record in records_after(journal, start.state.head, at):
        apply_without_rows(start.state, record)
    return Folded(without_rows(start.state), start.base)


def _is_worth_saving(journal: Journal, folded: Folded) -> bool:
    return folded.events_folded >= events_between() and checkpoint_files.can_write(journal.folder)


def _save(journal: Journal, folded: Folded, by_part: dict[str, State]) -> None:
    assert folded.state.head is not None
    stamp = parts.stamp_at(journal, folded.state.head, folded.base)
    for name, state in by_part.items():
        checkpoint_files.write(journal.folder, name, stamp, pieces_of(state))
