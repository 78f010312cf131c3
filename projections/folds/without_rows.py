"""A state without its rows: all that is kept for each attempt, case and unit is left out.

What is left is about as large for a million attempts as for twenty. It gives totals, runs and
limits. Where a journal has only metered programs, it is also all that a meter needs to go on.
"""

from msgspec.structs import replace

from ...journal.calibration import Calibration
from ...journal.design import Design
from ...journal.events import CasesFrozen, Record, RevisionFrozen, UnitWritten
from .entries import Entries
from .revisions import Revisions
from .state import State, routes_to

_TOTALS = ("subtotals", "budget", "allowances", "own_code", "runs", "stops")
_ROUTES = routes_to(
    lambda fold, event: (
        fold in _TOTALS or (fold == "revisions" and event not in (CasesFrozen, UnitWritten))
    )
)


def has_only_programs(state: State) -> bool:
    return len(state.runs.program_revisions) == len(state.revisions.all)


def without_rows(state: State) -> State:
    """It shares the rest with `state`. The rows that a warning rests on are kept."""
    kept = state.subtotals.open | state.subtotals.overran
    if has_only_programs(state):
        kept |= {attempt: state.ledger.entries[attempt] for attempt in state.pricing.doubts}
        rest = replace(
            state,
            saved_calls=replace(state.saved_calls, replies={}),
            relayed_calls=replace(state.relayed_calls, replies={}),
        )
    else:
        totals = {name: getattr(state, name) for name in _TOTALS}
        rest = State(state.head, revisions=without_cases(state.revisions), **totals)
    entries = Entries.of(kept[attempt] for attempt in sorted(kept))
    return replace(rest, ledger=replace(state.ledger, entries=entries), has_all_rows=False)


def apply_without_rows(state: State, record: Record) -> None:
    """Raises KeyError if the event needs a row that was left out."""
    if has_only_programs(state):
        state.apply(record)
    else:
        state.apply(record, _ROUTES)


def without_cases(revisions: Revisions) -> Revisions:
    outlines = [_outline(revision) for revision in revisions.all]
    return replace(revisions, all=outlines, cases={}, relayed_by_spec={})


def _outline(revision: RevisionFrozen) -> RevisionFrozen:
    """Its design says only what kind it is."""
    design = revision.design
    if isinstance(design, Design):
        design = Design((), design.repeats, (), (), design.baseline, ())
    elif isinstance(design, Calibration):
        design = replace(design, labels=(), candidates=())
    return replace(revision, design=design)
