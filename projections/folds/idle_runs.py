"""Runs that found everything done, and so changed no result."""

from itertools import pairwise

from .runs import Run
from .state import State


def unchanged_since(state: State) -> int:
    """The earliest position at which the results were as they are. It needs no rows."""
    position = state.position
    for run, before in pairwise(reversed(state.runs.all)):
        if run.end_position != position or not _is_idle(run, before):
            break
        if state.stops.of_run(before.number):
            break  # A run that does not repeat a stop has withdrawn it.
        position = run.start_position - 1
    return position


def _is_idle(run: Run, before: Run) -> bool:
    """Its start and its finish are its only events, and follow the finish of the same work."""
    is_bare = run.end_position == run.start_position + 1
    follows_at_once = before.end_position == run.start_position - 1
    is_same_work = _work_of(run) == _work_of(before)
    return is_bare and follows_at_once and is_same_work and run.finished and before.finished


def _work_of(run: Run) -> object:
    return run.revision, run.selection, run.edition, run.experiment, run.in_full
