"""The report: every result of an experiment, with the reasons to doubt it."""

from msgspec import Struct

from ...journal.design import Calibration, Design, Measure, ReportRule, Selection
from ..calibration.evidence import Evidence, evidence
from ..calibration.judge_history import JudgeHistory, judge_histories
from ..calibration.ranking import Choice, choose, selections
from ..comparison.arm_ranking import ArmRanking, arm_ranking
from ..comparison.comparison_row import Comparison
from ..comparison.comparisons import Comparisons
from ..comparison.corrected_comparisons import CorrectedComparisons
from ..comparison.decision import Decision
from ..comparison.gates import Gate
from ..comparison.other_experiment import Against, against, against_notices
from ..comparison.pass_k import PassK, about_too_few_repeats, pass_ks, with_pass_k
from ..comparison.pivots import Pivot
from ..comparison.slices import Slice, slices, slicings
from ..comparison.stopped_table import StoppedTable, stopped_table
from ..comparison.yardstick import Measured, Yardstick
from ..folds.runs import Run, RunState
from ..folds.state import Read, State
from ..folds.texts import Texts
from ..formatting import Notice
from ..grades.agreement import Agreement, agreement
from ..grades.approvals import Approvals, approvals
from ..grades.arm_costs import ArmCosts, ArmSummary
from ..grades.panel import PanelResult, panel_comparisons
from ..grades.scores import Score, scores
from ..grades.table import GradeTable
from . import answer_warnings, ledger_warnings, warnings
from .decision_warnings import about_the_decision, about_the_scale
from .early_stopping import EarlyStopping, early_stopping
from .label_warnings import about_the_correction, about_unused_draws
from .meter_warnings import about_metered_arms
from .result_costs import results_spend
from .spend import Spend, Totals, spend_of
from .tool_runs import about_tools
from .unmetered import unmetered_notice
from .warnings import MostlyErrors

NO_EXPERIMENT = "no_experiment"
"""The code of the warning that a journal is only a metered program's."""


class Report(Struct, kw_only=True):
    name: str
    state: RunState
    pause_reason: str | None
    simulated: bool
    position: int
    head: str | None
    revision: int | None
    cases: int = 0
    repeats: int = 0
    decision: Decision | None = None
    main_grader: str | None = None
    """The deciding grader, or else the first. Cost per pass is under this one."""
    warnings: list[Notice] = []
    mostly_errors: list[MostlyErrors] = []
    """With any of these, the experiment is not a success, unless bars alone decide."""
    scores: list[Score] = []
    agreement: list[Agreement] = []
    panel: list[PanelResult] = []
    comparisons: list[Comparison] = []
    arms: list[ArmSummary] = []
    judges: list[JudgeHistory] = []
    approvals: list[Approvals] = []
    rechecked: int = 0
    pivotal: list[Pivot] = []
    against: Against | None = None
    calibration: list[Evidence] = []
    choice: Choice | None = None
    spend: Spend
    results_spend: Totals | None = None
    """The part of `spend` that is behind the experiment's results, as they are shown."""
    ranking: ArmRanking | None = None
    pass_k: list[PassK] = []
    slices: list[Slice] = []
    gates: list[Gate] = []
    measure: Measure = "pass_rate"
    """What the decision reads of the main grader."""
    mean_scores: list[Measured] = []
    """Each arm's, with its interval, where scores decide."""
    early_stopping: EarlyStopping | None = None
    """None unless some arm stopped early."""

    @property
    def bars_alone(self) -> bool:
        return bool(self.gates) and not any(row.decision for row in self.comparisons)

    @property
    def has_errors(self) -> bool:
        """Whether a failure cost any grade or vote."""
        by_cause: list[dict[str, int]] = []
        for score in self.scores:
            by_cause += [score.ungraded, score.missing_votes]
        for panel in self.panel:
            by_cause += [panel.ungraded_by_cause, panel.missing_votes]
        for row in self.calibration:
            by_cause.append(row.ungraded)
        return any("error" in causes for causes in by_cause)

    @property
    def graded_anything(self) -> bool:
        return any(row.graded for row in (*self.scores, *self.panel))


def report(
    state: State,
    read: Read,
    running: bool = False,
    other: State | None = None,
    own_run: Run | None = None,
    rule: ReportRule | None = None,
) -> Report:
    """The results of the experiment and of the calibration, whichever the journal holds.

    `running` says that a writer holds the journal's lock. `other` is an experiment to compare with.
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
        spend=spend_of(state.ledger, unmetered=state.own_code.names()),
    )
    result.warnings += ledger_warnings.about_money(state, result.spend, result.state)
    result.warnings += map(unmetered_notice, state.own_code.unmetered())
    result.warnings += ledger_warnings.about_models(state)
    result.warnings += answer_warnings.about_editions(state)
    result.warnings += answer_warnings.about_redacted_verdicts(state)
    result.warnings += _about_having_no_experiment(state)

    texts = Texts(state, read)
    if design := state.revisions.design:
        stopped = stopped_table(state, design)
        table = stopped.table
        if stopped.undone and result.state == "complete" and not (run and run.selection):
            result.state = "paused"
            result.pause_reason = stopped.why_unfinished
        _add_experiment(result, stopped, texts)
        _add_breakdowns(result, table, texts, rule or design.report)
        if other and other.revisions.design:
            _add_against(result, table, stopped_table(other, other.revisions.design).table)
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


def _add_experiment(result: Report, stopped: StoppedTable, texts: Texts) -> None:
    table = stopped.table
    design = table.design
    result.cases = len(design.cases)
    result.repeats = design.repeats
    result.scores = scores(table)
    result.rechecked = sum(score.rechecked for score in result.scores)
    result.judges = judge_histories(table.state, design)
    result.approvals = approvals(table, texts)

    panels = panel_comparisons(table)
    result.panel = [panel.result() for panel in panels]
    result.agreement = agreement(table, panels)

    costs = {arm.name: ArmCosts(table, arm) for arm in design.arms}
    result.main_grader = _main_grader(design)
    by_arm = {score.arm: score for score in result.scores if score.grader == result.main_grader}
    result.arms = [costs[arm.name].summary(by_arm.get(arm.name)) for arm in design.arms]

    result.mostly_errors = warnings.mostly_errors(result.scores, result.panel)
    may_pass = not result.mostly_errors
    if design.decide and design.decide.labels is not None:
        comparisons = CorrectedComparisons(table, panels, costs, may_pass)
        result.scores = list(map(comparisons.corrected_score, result.scores))
        result.warnings += about_the_correction(comparisons, result.scores)
    else:
        comparisons = Comparisons(table, panels, costs, may_pass, stopped.stops)
        result.warnings += about_unused_draws(table)
    result.comparisons = comparisons.rows
    result.gates = comparisons.gates
    result.measure = design.decide.measure if design.decide else "pass_rate"
    result.decision = comparisons.decision
    result.pivotal = comparisons.pivots()
    result.early_stopping = early_stopping(stopped)

    result.warnings += warnings.about_coverage(result.scores, result.panel)
    result.warnings += answer_warnings.about_answers(table)
    result.warnings += about_tools(table)
    result.warnings += about_metered_arms(table, texts)
    result.warnings += about_the_decision(comparisons, design)
    result.warnings += about_the_scale(table)
    result.warnings += warnings.about_judges(result.judges, result.agreement, result.panel)
    result.warnings += warnings.about_missing_votes(result.scores, result.panel)
    result.warnings += warnings.about_approvals(result.approvals)
    result.warnings += warnings.about_rulings(table.whole().lapsed_rulings())


def _add_breakdowns(result: Report, table: GradeTable, texts: Texts, rule: ReportRule) -> None:
    """These come after the decision, which none of them bears on."""
    result.results_spend = results_spend(table.whole())
    for grader in table.design.graders:
        if grader.name == result.main_grader:
            result.ranking = arm_ranking(table, grader, result.arms)
            if result.measure == "score":
                result.mean_scores = list(map(Yardstick(table, grader).alone, table.design.arms))

    result.pass_k = pass_ks(table, rule.pass_at)
    result.scores = [with_pass_k(score, result.pass_k) for score in result.scores]
    result.warnings += about_too_few_repeats(result.pass_k)

    columns = slicings(table, texts, rule.by)
    result.slices = slices(table, columns)
    for column in columns:
        result.warnings += column.notices


def _main_grader(design: Design) -> str | None:
    names = [grader.name for grader in design.graders]
    # The panel can decide too, and it passes or fails no answer.
    if design.decide and design.decide.grader in names:
        return design.decide.grader
    return names[0] if names else None


def _add_against(result: Report, table: GradeTable, other_table: GradeTable) -> None:
    result.against = against(table, other_table)
    result.warnings += against_notices(result.against, result.judges, table, other_table)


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
    result.warnings += warnings.about_labels(design)
    result.warnings += warnings.about_calibration(result.calibration, result.choice)
