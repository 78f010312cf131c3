"""The top of the file, and its smaller sections."""

from typing import Any, Literal

from ....journal.calibration import Bound
from ....journal.design import Measure
from .arms import ArmSettings
from .graders import GraderSettings, PanelSettings
from .limits import LimitsSettings
from .models import ModelSettings
from .section import (
    AboveZero,
    Concurrency,
    NonNegative,
    Positive,
    Repeats,
    Section,
    Share,
    Threshold,
)


class CasesSettings(Section, frozen=True, kw_only=True):
    """A table of cases: CSV, TSV, JSON Lines, JSON, YAML, xlsx or Parquet."""

    file: str
    id: str | None = None
    cluster: str | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    columns: list[str] | None = None
    rows: str | None = None


class DecideSettings(Section, frozen=True, kw_only=True):
    """How the arms are held to a bar or to the baseline, to give pass, fail or inconclusive."""

    baseline: str | None = None
    grader: str | None = None
    margin: NonNegative | None = None
    max_cost_ratio: AboveZero | None = None
    max_time_ratio: AboveZero | None = None
    measure: Measure = "pass_rate"
    at_least: Threshold | None = None
    confident: bool = False
    stop_early: bool = False
    seed: int = 0
    labels: str | None = None

    @property
    def bars_alone(self) -> bool:
        """A margin of 0 that is written out counts as given."""
        return self.at_least is not None and self.baseline is None and self.margin is None


class ReportSettings(Section, frozen=True, kw_only=True):
    """Columns to slice the results by, and each k to give pass@k and pass^k for."""

    by: list[str] = []
    pass_at: list[Positive] = []


class CalibrateSettings(Section, frozen=True, kw_only=True):
    """Candidate rubrics, and the labels that they are measured against."""

    labels: str
    candidates: dict[str, str]
    profiles: list[str]
    repeats: Repeats = 1
    score_tolerance: Share = 0.1
    allow_added: list[str] = []
    allow_repeated_answers: bool = False
    require: dict[str, Bound] = {}


class Settings(Section, frozen=True, kw_only=True):
    """An evalledger experiment."""

    # Once loaded, a list is empty: its rows are read from the YAML tree, as a file's would be.
    cases: str | CasesSettings | list[dict[str, Any]] | None = None
    repeats: Repeats = 1
    concurrency: Concurrency = 8
    models: dict[str, ModelSettings] = {}
    arms: dict[str, ArmSettings] = {}
    graders: dict[str, GraderSettings] = {}
    panel: PanelSettings | None = None
    limits: LimitsSettings = LimitsSettings()
    decide: DecideSettings | None = None
    calibrate: CalibrateSettings | None = None
    report: ReportSettings | None = None

    @property
    def baseline(self) -> str:
        """The arm that `decide` names, or else the first."""
        if self.decide and self.decide.baseline:
            return self.decide.baseline
        return next(iter(self.arms))

    @property
    def deciding_grader(self) -> str:
        """The one that `decide` names, or else the first, or else the panel."""
        if self.decide and self.decide.grader:
            return self.decide.grader
        return next(iter(self.graders), "panel")
