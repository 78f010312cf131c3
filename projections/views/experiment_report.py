"""The parts of a report that come from an experiment's results."""

from ...journal.design import ReportRule
from ..calibration.judge_history import judge_histories
from ..comparison.arm_ranking import arm_ranking
from ..comparison.comparison_row import about_uneven_repeats
from ..comparison.comparisons import Comparisons
from ..comparison.corrected.comparisons import CorrectedComparisons
from ..comparison.earlier.earlier_results import EarlierResults
from ..comparison.measures import main_grader
from ..comparison.other_experiment import against, against_notices
from ..comparison.pass_k import about_too_few_repeats, pass_ks, with_pass_k
from ..comparison.slices import slices, slicings
from ..comparison.stopping.stopped_table import StoppedTable, stopped_table
from ..comparison.yardstick import Yardstick
from ..folds.state import State
from ..folds.texts import Texts
from ..grades.agreement import agreement
from ..grades.approvals import approvals
from ..grades.arm_costs import ArmCosts
from ..grades.panel import panel_comparisons
from ..grades.scores import scores
from ..grades.table import GradeTable
from .against_earlier import about_earlier, against_earlier
from .details.tool_runs import about_tools
from .early_stopping import early_stopping
from .report_fields import Report
from .spending.result_costs import results_spend
from .warnings import answers as answer_warnings
from .warnings import grades as grade_warnings
from .warnings.decision import about_the_decision, about_the_scale
from .warnings.labels import about_the_correction, about_unused_draws
from .warnings.meter import about_metered_arms


def add_experiment(result: Report, stopped: StoppedTable, texts: Texts) -> None:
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
    result.main_grader = main_grader(design)
    by_arm = {score.arm: score for score in result.scores if score.grader == result.main_grader}
    result.arms = [costs[arm.name].summary(by_arm.get(arm.name)) for arm in design.arms]

    result.mostly_errors = grade_warnings.mostly_errors(result.scores, result.panel)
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

    result.warnings += grade_warnings.about_coverage(result.scores, result.panel)
    result.warnings += about_uneven_repeats(result.comparisons, "the baseline")
    result.warnings += answer_warnings.about_answers(table)
    result.warnings += about_tools(table)
    result.warnings += about_metered_arms(table, texts)
    result.warnings += about_the_decision(comparisons, design)
    result.warnings += about_the_scale(table)
    result.warnings += grade_warnings.about_judges(result.judges, result.agreement, result.panel)
    result.warnings += grade_warnings.about_missing_votes(result.scores, result.panel)
    result.warnings += grade_warnings.about_approvals(result.approvals)
    result.warnings += grade_warnings.about_rulings(table.whole().lapsed_rulings())


def add_breakdowns(result: Report, stopped: StoppedTable, texts: Texts, rule: ReportRule) -> None:
    """These come after the decision, which none of them bears on."""
    table = stopped.table
    result.results_spend = results_spend(table.whole())
    for grader in table.design.graders:
        if grader.name == result.main_grader:
            result.ranking = arm_ranking(table, grader, result.arms, stopped.stops)
            if result.measure == "score":
                result.mean_scores = list(map(Yardstick(table, grader).alone, table.design.arms))

    result.pass_k = pass_ks(table, rule.pass_at)
    result.scores = [with_pass_k(score, result.pass_k) for score in result.scores]
    result.warnings += about_too_few_repeats(result.pass_k)

    columns = slicings(table, texts, rule.by)
    result.slices = slices(table, columns)
    for column in columns:
        result.warnings += column.notices


def add_against(result: Report, table: GradeTable, other: State | EarlierResults) -> None:
    other_state = other if isinstance(other, State) else other.state
    design = other_state.revisions.design
    if design is None:
        return
    other_table = stopped_table(other_state, design).table
    if isinstance(other, State):
        result.against = against(table, other_table)
    else:
        result.against = against_earlier(table, other_table, other)
        # Of the journal's changes of judge, only one between these two sides bears on them.
        result.warnings = [each for each in result.warnings if each.code != "judge_changed"]
        result.warnings += about_earlier(table, other_table, other)
    result.warnings += against_notices(result.against, result.judges, table, other_table)
