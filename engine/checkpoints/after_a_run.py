"""The views that a run saves as it ends."""

from ...journal.store import Journal
from ...projections.folds.state import State
from ...projections.views.report import Report, report
from ...projections.views.standing import standing_of
from . import parts, views
from .parts import WINDOW
from .spacing import events_before_a_writers_first
from .windows import standing_from


def after_a_run(journal: Journal, state: State) -> Report:
    """The run's own report. One that wrote much of its journal also spares `status` the wait."""
    run = state.runs.all[-1]
    few_events = events_before_a_writers_first()
    is_long = state.position >= few_events
    if is_long:
        window = parts.find(journal, WINDOW, since=run.start_position)
        standing = standing_from(journal, window, state, most_to_fold=few_events)
        if standing is None and state.position - run.start_position >= state.position // 4:
            standing = standing_of(state)
        if standing:
            views.save_standing(journal, state, standing)
    usual = views.usual_report(journal, state, may_save=is_long)
    return usual or report(state, journal.record, own_run=run)
