"""Reading an experiment's journal. Nothing here needs the experiment file, and it works mid-run."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ...journal.errors import JournalError
from ...journal.events import Record
from ...journal.store import Journal
from ...projections.folds.state import State, replay
from ...projections.views.spend import DEFAULT_GROUPING, DIMENSIONS, Spend, spend
from ..errors import InputError, suggest
from .locations import StrPath, find_journal

if TYPE_CHECKING:
    from ...projections.views.report import Report
    from ...projections.views.status import Status
    from .ownership import Shown


class Snapshot(Struct, frozen=True):
    """An open journal, and its state as of one event."""

    journal: Journal
    state: State
    running: bool
    asked: Path | None = None
    """The experiment file that it was asked for by, if it was not named by its folder."""


def _records_until(records: Iterator[Record], at: int | None) -> Iterator[Record]:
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
        state = replay(_records_until(opened.records(), at))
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


def read_spend(
    target: StrPath,
    *,
    by: Sequence[str] = DEFAULT_GROUPING,
    at: int | None = None,
    journal: StrPath | None = None,
) -> Spend:
    """The ledger of an experiment file or a journal folder, as of event `at`."""
    for name in by:
        if name not in DIMENSIONS:
            raise InputError(
                f'--by: spend cannot be grouped by "{name}". {suggest(name, DIMENSIONS)}'
            )
    distinct_dimensions = list(dict.fromkeys(by))
    with Journal(find_journal(target, journal)) as opened:
        # The blocks' checksums catch any damage, so this need not wait to hash every event.
        records = opened.records(rehash=False)
        return spend(_records_until(records, at), distinct_dimensions)


def read_report(
    target: StrPath,
    *,
    at: int | None = None,
    against: StrPath | None = None,
    journal: StrPath | None = None,
    by: str | Sequence[str] = (),
    pass_at: Sequence[int] = (),
) -> "Report":
    """The report of an experiment file or a journal folder, as of event `at`.

    `by` and `pass_at` take the place of those keys of the file's `report`.
    """
    with snapshot(target, journal, at) as seen:
        return report_of(seen, against, [by] if isinstance(by, str) else by, pass_at)


def report_of(
    seen: Snapshot,
    against: StrPath | None = None,
    by: Sequence[str] = (),
    pass_at: Sequence[int] = (),
) -> "Report":
    # These are slow to load, and `spend` does without them.
    from ...projections.folds.texts import Texts
    from ...projections.views.report import report
    from ..experiment.rules.report import rule_with_flags
    from .unapplied_labels import lacks_labels, withhold_the_decision

    rule = None
    if by or pass_at:
        texts = Texts(seen.state, seen.journal.record)
        rule = rule_with_flags(seen.state.revisions.design, texts, by, pass_at)
    if against is None:
        found = report(seen.state, seen.journal.record, seen.running, rule=rule)
    else:
        with snapshot(against) as other:
            if seen.state.revisions.design is None or other.state.revisions.design is None:
                raise InputError(
                    "--against: both journals must hold an experiment, not only a calibration "
                    "or a metered program's calls."
                )
            found = report(seen.state, seen.journal.record, seen.running, other.state, rule=rule)
            found.warnings[:0] = _shown(other).warnings
    if lacks_labels(seen.state.revisions.design, seen.asked):
        withhold_the_decision(found)
    shown = _shown(seen)
    found.name = shown.name
    found.warnings[:0] = shown.warnings
    return found


def status_of(seen: Snapshot) -> "Status":
    from ...projections.views.status import status

    shown = _shown(seen)
    return replace(status(seen.state, seen.running), name=shown.name, warnings=shown.warnings)


def _shown(seen: Snapshot) -> "Shown":
    from .ownership import shown_by

    return shown_by(seen.state, seen.journal.folder, seen.asked)
