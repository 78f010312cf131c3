"""What a report holds. `report.py` fills it in."""

from msgspec import Struct

from ...journal.design import Measure
from ..calibration.evidence import Evidence
from ..calibration.judge_history import JudgeHistory
from ..calibration.ranking import Choice
from ..comparison.arm_ranking import ArmRanking
from ..comparison.comparison_row import Comparison
from ..comparison.gates import Gate
from ..comparison.other_experiment import Against
from ..comparison.pass_k import PassK
from ..comparison.pivots import Pivot
from ..comparison.slices import Slice
from ..comparison.yardstick import Measured
from ..folds.runs import RunState
from ..formatting import Notice
from ..grades.agreement import Agreement
from ..grades.approvals import Approvals
from ..grades.arm_costs import ArmSummary
from ..grades.panel import PanelResult
from ..grades.scores import Score
from ..stats.decisions import Decision
from .early_stopping import EarlyStopping
from .spending.spend import Spend, Totals
from .warnings.grades import MostlyErrors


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
    round: str | None = None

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
