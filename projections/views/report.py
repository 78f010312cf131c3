"""The report: every result of an experiment, with the reasons to doubt it."""

from msgspec import Struct

from ..calibration.evidence import Evidence, evidence
from ..calibration.judge_history import JudgeHistory, judges
from ..calibration.ranking import Choice, choose, selections
from ..comparison.comparisons import Comparison, Comparisons, Pivot
from ..comparison.decision import Decision
from ..comparison.other_experiment import Against, against, against_notices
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
from . import warnings
from .spend import Spend, spend_of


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

    @property
    def has_errors(self) -> bool:
        causes = [row.ungraded for row in (*self.scores, *self.calibration)]
        causes += [row.ungraded_by_cause for row in self.panel]
        causes += [row.missing_votes for row in (*self.scores, *self.panel)]
        return any("error" in each for each in causes)

    @property
    def graded_anything(self) -> bool:
        return any(row.graded for row in (*self.scores, *self.panel))


def report(
    state: State,
    read: Read,
    running: bool = False,
    other: State | None = None,
    own_run: Run | None = None,
) -> Report:
    """`running` says that a writer holds the journal's lock. `other` is an experiment to compare with.

    The report that ends a run has that run's state and selection of labels, rather than the whole journal's.
    """
    texts, spend, run = Texts(state, read), spend_of(state.ledger), own_run or state.runs.leading
    pause = run and run.pause
    result = Report(
        name=state.revisions.name,
        state=state.runs.state(running, run),
        pause_reason=pause.reason if pause else None,
        simulated=state.revisions.simulated,
        position=state.position,
        head=state.head.hash if state.head else None,
        revision=state.revisions.design_revision,
        spend=spend,
    )
    result.warnings += [
        *warnings.about_money(state, spend, result.state),
        *warnings.about_models(state),
    ]
    if design := state.revisions.design:
        grid = GradeTable(state, design)
        _add_experiment(result, grid, texts)
        if other and other.revisions.design:
            other_grid = GradeTable(other, other.revisions.design)
            result.against = against(grid, other_grid)
            result.warnings += against_notices(result.against, result.judges, grid, other_grid)
    if design := state.revisions.calibration:
        shown = selections(state, design, own_run and own_run.selection)
        result.calibration = [
            evidence(state, texts, design, candidate, profile, selection)
            for selection in shown
            for candidate in design.candidates
            for profile in design.profiles
        ]
        result.choice = choose(state, design, shown, result.calibration)
        result.warnings += warnings.about_labels(design)
        result.warnings += warnings.about_calibration(result.calibration, result.choice)
    return result


def _add_experiment(result: Report, grid: GradeTable, texts: Texts) -> None:
    design, panels = grid.design, panel_comparisons(grid)
    costs = {arm.name: ArmCosts(grid, arm) for arm in design.arms}
    comparisons = Comparisons(grid, panels, costs)
    result.cases, result.repeats = len(design.cases), design.repeats
    result.scores = scores(grid)
    result.panel = [sitting.result() for sitting in panels]
    result.agreement = agreement(grid, panels)
    result.comparisons, result.decision = comparisons.rows, comparisons.decision
    result.pivotal = comparisons.pivots()
    result.judges = judges(grid.state, design)
    result.approvals = approvals(grid, texts)
    result.rechecked = sum(score.rechecked for score in result.scores)
    names = [grader.name for grader in design.graders]
    deciding = design.decide and design.decide.grader
    result.main_grader = deciding if deciding in names else next(iter(names), None)
    main = {score.arm: score for score in result.scores if score.grader == result.main_grader}
    result.arms = [costs[arm.name].summary(main.get(arm.name)) for arm in design.arms]
    result.warnings += [
        *warnings.about_coverage(result.scores, result.panel),
        *warnings.about_judges(result.judges, result.agreement, result.panel),
        *warnings.about_missing_votes(result.scores, result.panel),
        *warnings.about_approvals(result.approvals),
        *warnings.about_rulings(grid.lapsed_rulings()),
    ]
