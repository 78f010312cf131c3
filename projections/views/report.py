"""The report: every result of an experiment, with the reasons to doubt it."""

from ...journal.calibration import Calibration, Selection
from ...journal.design import ReportRule
from ..calibration.evidence import evidence
from ..calibration.ranking import choose, selections
from ..comparison.earlier.earlier_results import EarlierResults
from ..comparison.stopping.stopped_table import stopped_table
from ..folds.runs import Run
from ..folds.state import Read, State
from ..folds.texts import Texts
from ..formatting import Notice
from .experiment_report import add_against, add_breakdowns, add_experiment
from .report_fields import Report as Report
from .spending.spend import DEFAULT_GROUPING
from .spending.summed_spend import summed, summed_spend
from .warnings import answers as answer_warnings
from .warnings import grades as grade_warnings
from .warnings import ledger as ledger_warnings
from .warnings.unmetered import unmetered_notice

NO_EXPERIMENT = "no_experiment"
"""The code of the warning that a journal is only a metered program's."""


def report(
    state: State,
    read: Read,
    running: bool = False,
    other: State | EarlierResults | None = None,
    own_run: Run | None = None,
    rule: ReportRule | None = None,
) -> Report:
    """The results of the experiment and of the calibration, whichever the journal holds.

    `running` says that a writer holds the journal's lock. `other` holds results to compare with.
    The report that ends a run is given `own_run`, and has that run's state and selection of labels
    rather than the whole journal's. `rule` takes the place of the experiment's own.
    """
    run = own_run or state.runs.representative
    pause = run.pause if run else None
    head = state.head.hash if state.head else None
    result = Report(
        name=state.revisions.name,
        state=state.runs.state(running, run),
        pause_reason=pause.reason if pause else None,
        simulated=state.revisions.simulated,
        position=state.position,
        head=head,
        revision=state.revisions.design_revision,
        spend=summed_spend(state.ledger, summed(state), DEFAULT_GROUPING, state.own_code.names()),
    )
    result.warnings += ledger_warnings.about_money(state, result.spend, result.state)
    result.warnings += map(unmetered_notice, state.own_code.unmetered())
    result.warnings += ledger_warnings.about_models(state)
    result.warnings += answer_warnings.about_editions(state)
    result.warnings += answer_warnings.about_redacted_verdicts(state)
    result.warnings += _about_having_no_experiment(state)

    texts = Texts(state, read)
    if design := state.revisions.design:
        result.round = design.round
        stopped = stopped_table(state, design)
        table = stopped.table
        if stopped.undone and result.state == "complete" and not (run and run.selection):
            result.state = "paused"
            result.pause_reason = stopped.why_unfinished
        add_experiment(result, stopped, texts)
        add_breakdowns(result, stopped, texts, rule or design.report)
        if other:
            add_against(result, table, other)
    if calibration := state.revisions.calibration:
        asked = own_run.selection if own_run else None
        _add_calibration(result, state, texts, calibration, asked)
    return result


def _about_having_no_experiment(state: State) -> list[Notice]:
    revisions = state.revisions
    if revisions.design or revisions.calibration or not state.runs.program_revisions:
        return []
    message = (
        "This journal holds a metered program's calls and no experiment, so there are no results. "
        "`evalledger spend` gives their cost, and `evalledger show` their transcript."
    )
    return [Notice(NO_EXPERIMENT, message)]


def _add_calibration(
    result: Report, state: State, texts: Texts, design: Calibration, asked: Selection | None
) -> None:
    shown = selections(state, design, asked)
    for selection in shown:
        for candidate in design.candidates:
            for profile in design.profiles:
                row = evidence(state, texts, design, candidate, profile, selection)
                result.calibration.append(row)
    result.choice = choose(state, design, shown, result.calibration)
    result.warnings += grade_warnings.about_labels(design)
    result.warnings += grade_warnings.about_calibration(result.calibration, result.choice)
