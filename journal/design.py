"""A frozen revision: all that the projections need to know of the experiment file and its data.

A `spec` is a digest of everything that decides a unit's content. A unit belongs to a revision when
its spec and its case's content both appear there, so an edit leaves unaffected units in place.
"""

from typing import Any, Literal

from .prices import Price
from .round_specs import without_round
from .value import Value

Measure = Literal["pass_rate", "score"]
Wire = Literal[
    "openai-chat",
    "openai-responses",
    "openai-embeddings",
    "anthropic",
    "gemini",
    "gemini-embeddings",
    "command",
    "job",
]


class FrozenCase(Value, frozen=True):
    id: str
    content: str
    """A digest of the id and the fields."""
    fields: dict[str, Any]


class Paths(Value, frozen=True):
    """JMESPath expressions that locate things in the JSON of a command or job."""

    answer: str | None = None
    usage: dict[str, str] = {}
    cost: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    keep: dict[str, str] = {}
    status: str | None = None
    done: tuple[str, ...] = ()
    """The values of `status` that mean success."""


class FrozenEndpoint(Value, frozen=True):
    """Something that can be called, with all that is needed to read and price its replies again."""

    model: str
    """Its name in the ledger."""
    provider: str
    wire: Wire
    name: str | None
    """The provider's name for the model."""
    identity: str
    """A digest of where requests go and of the settings they carry."""
    price: Price | None = None
    max_usd: int | None = None
    """The hold of a command or job, in picodollars."""
    paths: Paths | None = None
    family: str | None = None
    relayed: bool = False
    """Its requests are a program's own, passed on by the meter. Its replies may be streams."""
    batched: bool = False
    """Its calls go in batches. It is another endpoint's twin: the same but for its price."""

    @property
    def simulated(self) -> bool:
        return self.provider == "simulated"

    @property
    def price_list(self) -> str:
        """What the prices of other models that its replies name are filed under."""
        return f"{self.provider} batch" if self.batched else self.provider


class FrozenArm(Value, frozen=True):
    name: str
    spec: str
    family: str | None = None
    skipped: tuple[str, ...] = ()
    """Ids of the cases that it is not eligible for."""

    @property
    def plain_spec(self) -> str:
        """The same in every round, until the arm is edited."""
        return without_round(self.spec)


class FrozenAssertion(Value, frozen=True):
    id: str
    weight: float
    threshold: float


class Parsing(Value, frozen=True):
    """How a judge's replies are read: as JSON verdicts, unless there are patterns."""

    patterns: dict[str, str] = {}
    scale: tuple[float, float] = (0.0, 1.0)


class FrozenGrader(Value, frozen=True):
    name: str
    spec: str
    assertions: tuple[FrozenAssertion, ...] = ()
    """Empty for a check or a Python grader."""
    judges: tuple[str, ...] = ()
    parsing: Parsing = Parsing()
    fingerprint: str | None = None
    judge_fingerprints: tuple[str, ...] = ()
    """For each judge, the fingerprint of this rubric with that judge alone."""
    skipped: tuple[str, ...] = ()
    """Ids of the cases that it does not grade."""
    threshold: float | None = None
    """The least score that passes, for a grader that measures. Its scores may be any number."""
    negated: bool = False
    """With a threshold: its score is 1 less what it measured, and has to be above the threshold."""


class FrozenSeat(Value, frozen=True):
    model: str
    family: str | None = None


class FrozenPanel(Value, frozen=True):
    spec: str
    seats: tuple[FrozenSeat, ...]
    fingerprint: str
    parsing: Parsing = Parsing()
    exclude_same_family: bool = False


class DrawnLabels(Value, frozen=True):
    """What the file in `decide.labels` said."""

    draw: int | None = None
    """The position of its `CasesDrawn`. None if it was drawn from another journal."""
    passed: dict[str, bool] = {}
    """By the id of each answer drawn."""


class DecisionRule(Value, frozen=True):
    grader: str
    margin: float = 0.0
    max_cost_ratio: float | None = None
    max_time_ratio: float | None = None
    measure: Measure = "pass_rate"
    at_least: float | None = None
    confident: bool = False
    bars_alone: bool = False
    """No comparison counts, and the baseline is held to the bar like any other arm."""
    bar_grader_unnamed: bool = False
    """There is a bar and several graders, and `grader` is only the first of them."""
    percentages: tuple[str, ...] = ()
    """Of `margin` and `at_least`, those that are in a score's units but were written with a %."""
    stop_early: bool = False
    seed: int = 0
    """Of the order that the cases are taken in, with `stop_early`."""
    labels: DrawnLabels | None = None


class ReportRule(Value, frozen=True):
    """What the report shows besides each arm's rate. It is in no spec, and decides nothing."""

    by: tuple[str, ...] = ()
    pass_at: tuple[int, ...] = ()


NO_REPORT_RULE = ReportRule()
"""Only this very object is left out of a design's digest, as a default is."""


class Design(Value, frozen=True, tag="experiment", tag_field="kind"):
    cases: tuple[str, ...]
    """Contents of the cases, in file order."""
    repeats: int
    arms: tuple[FrozenArm, ...]
    graders: tuple[FrozenGrader, ...]
    baseline: str
    judged_fields: tuple[str, ...]
    """The fields that a grader can see, which is what a person who labels an answer needs."""
    clusters: tuple[str, ...] = ()
    """One for each case, or none at all."""
    panel: FrozenPanel | None = None
    decide: DecisionRule | None = None
    report: ReportRule = NO_REPORT_RULE
    round: str | None = None

    def arm(self, name: str) -> FrozenArm:
        return next(arm for arm in self.arms if arm.name == name)

    @property
    def deciding_grader(self) -> FrozenGrader | None:
        """None if the panel decides, or nothing does."""
        for grader in self.graders:
            if self.decide and grader.name == self.decide.grader:
                return grader
        return None

    @property
    def gated_arms(self) -> list[FrozenArm]:
        """Those that are held to a bar."""
        rule = self.decide
        if rule is None or rule.at_least is None:
            return []
        return [arm for arm in self.arms if rule.bars_alone or arm.name != self.baseline]


def joint_spec(*specs: str) -> str:
    """The spec of a unit that rests on several things, such as an arm and a grader."""
    return ".".join(specs)
