"""Every event. Money is in picodollars, and an attempt is known by the position of its start.

These classes are the stored format. A field may be added, with a default. Its name, its type and
its default then never change, since released journals must keep opening.
"""

import re
from decimal import Decimal
from typing import Any, Literal

from .design import Calibration, Design, FrozenCase, FrozenEndpoint, Paths, Selection
from .limits import Limit
from .prices import Price
from .units import Unit
from .usage import Usage
from .value import Value

FORMAT = 1
EDITION = 2
"""Of the rules by which replies, answers and verdicts are read. It goes up when one is corrected.

What a run of an earlier edition graded is graded again by the next run, from the saved replies.
"""

REDACTED = "[redacted]"
"""What stands where a secret was."""

Role = Literal["arm", "judge", "panel", "program"]
"""Who makes a call. A program's calls belong to no experiment."""
EXPERIMENT_ROLES: tuple[Role, ...] = ("arm", "judge", "panel")
Outcome = Literal["settled", "void", "unknown"]
"""An attempt is settled at a known cost, void if it cannot have been billed, or else unknown."""
Ending = Literal[
    "complete", "truncated", "refused", "filtered", "reasoning_only", "tool_call", "unfinished"
]
"""Why a reply stopped where it did. It is unfinished if its provider's word is not one we know."""
FailureKind = Literal["throttled", "server", "request", "account", "config"]
"""What to do about a failure: slow down, retry, give up on the call, or (the last two) pause."""
HoldBasis = Literal["bound", "max_usd", "unbounded"]
"""A hold bounds the cost. Where a model's request cannot, it is the user's word, or is no bound."""
CostDoubt = Literal["unread_cost", "search_fee", "tool_fee", "other_model"]
"""A reported charge that cannot be read, or a fee or another model's price that is not known."""
BatchEnding = Literal["completed", "expired", "cancelled", "too_large", "failed", "unsent", "lost"]
"""The first three ran, at least in part, and the next three did not. A lost one may have."""
JournalKind = Literal["runs", "budget"]
"""A shared budget's journal holds no attempts, only what runs have told it of theirs."""
Per = Literal["day", "month"]
"""How often a shared budget starts afresh, in UTC."""
Leaving = Literal["ended", "settled", "written_off"]
"""A run ended by itself, or else it crashed, and its journal was read or was given up for lost."""


def event_type(class_name: str) -> str:
    """Such as "run_started" for `RunStarted`."""
    # Matches before each capital but the first.
    return re.sub(r"(?<!^)(?=[A-Z])", "_", class_name).lower()


class EventBase(Value, frozen=True, tag_field="type", tag=event_type):
    pass


class JournalCreated(EventBase, frozen=True):
    """Always the first event."""

    format: int
    id: str
    """Random. It prefixes attempt ids, which keeps them apart from case ids and other journals'."""
    name: str
    """The experiment's."""
    kind: JournalKind = "runs"


class CasesFrozen(EventBase, frozen=True):
    """Cases or labels whose content the journal has not seen before."""

    cases: tuple[FrozenCase, ...]


class RevisionFrozen(EventBase, frozen=True):
    revision: int
    """Counted from 1."""
    digest: str
    """Of its content, so that a run with nothing changed needs no new revision."""
    design: Design | Calibration | None
    """None when the journal pays for calls that belong to no experiment."""
    endpoints: dict[str, FrozenEndpoint]
    """By digest, which is how an attempt names its endpoint."""
    settings: dict[str, Any]
    """The experiment file, with its prompt and rubric files read in and its secrets left out."""


class EndpointFrozen(EventBase, frozen=True):
    """One that no revision could name, since a program chooses its models as it runs."""

    digest: str
    endpoint: FrozenEndpoint


class LimitsChanged(EventBase, frozen=True):
    limits: tuple[Limit, ...]
    """All that apply from here on."""
    warn_only: bool = False
    """Passing a limit gives a `LimitPassed`, and does not pause the run."""


class RunStarted(EventBase, frozen=True):
    run: int
    """Counted from 1."""
    revision: int
    selection: Selection | None = None
    """The labels that it covers, if it is a calibration."""
    edition: int = 1
    """Of the rules that it read by."""
    experiment: str | None = None
    """The name of the file that it ran, without its extension."""
    file: str | None = None
    """That file's path from the journal's folder, since files in two folders can share a name."""
    in_full: bool = False
    """It had `--in-full`, so its revision has no `decide.stop_early`, whatever the file says."""


class Purpose(Value, frozen=True):
    """What a call is for. It is part of the call's key, so what it encodes to must never change."""

    role: Role
    case: str | None = None
    repeat: int | None = None
    """A default of 0 would be left out of the encoding, and so change every key."""
    arm: str | None = None
    grader: str | None = None
    part: str | None = None
    """An assertion's id, or a panel's order."""
    round: str | None = None
    """Only in an arm's calls, so that the verdict on an unchanged answer is found again."""


class Excerpt(Value, frozen=True):
    """Text that a request repeats from an earlier one. Places and lengths are in characters."""

    at: int
    """Where it goes in the text that is stored."""
    attempt: int
    start: int
    """Where it is in the whole request of that attempt."""
    length: int


class Relayed(Value, frozen=True):
    """What an attempt records of a request that a program made through the meter."""

    path: str
    cap: int | None = None
    """The output cap that we gave it, in place of a higher one or of none."""
    allowance: str | None = None
    """What the calls that count against one case's `max_usd` have in common."""
    excerpts: tuple[Excerpt, ...] = ()
    """What is left out of the stored request. A conversation repeats all its earlier turns."""
    afresh: bool = False
    """Its launch replayed nothing."""
    replaces: int | None = None
    """An attempt at the same request, which the program left before any of its reply came."""
    queued: bool = False
    """It waited a noticeable time for room under a limit, or for its turn."""


class AttemptStarted(EventBase, frozen=True):
    """On disk before the request leaves, so that nothing is billed without a record."""

    call: str
    """The call's key, which all its attempts share."""
    purpose: Purpose
    endpoint: str
    """A key of a revision's `endpoints`, or the digest of an `EndpointFrozen`."""
    hold: int | None
    """What it counts for until its cost is known. None for an unpriced model."""
    hold_tokens: int
    """The same, for a limit on tokens."""
    request: str
    hold_basis: HoldBasis = "bound"
    relayed: Relayed | None = None
    batch: str | None = None
    """The label of the batch that it is an item of."""


class BatchSending(EventBase, frozen=True):
    """On disk just before a batch is created. Until then, its items cannot have been billed."""

    batch: str
    """Our label for it, which begins the id of each of its items."""
    address: str
    """Where its model's calls go, without secrets."""
    file_id: str | None = None
    """The provider's, if the items were uploaded first."""


class BatchUnconfirmed(EventBase, frozen=True):
    """Its create failed in a way that does not show whether a batch was made."""

    batch: str
    reason: str
    status: int | None = None


class BatchAccepted(EventBase, frozen=True):
    batch: str
    batch_id: str
    """The provider's."""


class BatchEnded(EventBase, frozen=True):
    """Follows the end of its last item."""

    batch: str
    ending: BatchEnding
    reason: str = ""
    most_items: int | None = None
    """How many to send at a time from here on, if it was too large."""


class JobAccepted(EventBase, frozen=True):
    """A remote service took the job, so a later run can collect it if this one does not."""

    attempt: int
    job_id: str


class JobNoted(EventBase, frozen=True):
    """A poll that failed, or a request to cancel."""

    attempt: int
    note: str
    status: int | None = None
    body: str = ""


class Exchange(Value, frozen=True):
    """What came back, uninterpreted."""

    status: int | None = None
    """An HTTP status or an exit code. None when there was no reply."""
    headers: dict[str, str] = {}
    body: str = ""
    error: str = ""
    """Why there was no reply or a stream broke off, or a command's standard error."""
    unsent: bool = False
    """The request is known not to have left."""
    redacted: bool = False
    """A secret was removed from the body."""


class Reply(Value, frozen=True):
    text: str
    ending: Ending = "complete"
    is_json: bool = False
    """The text stands for a structured answer."""


class Failure(Value, frozen=True):
    kind: FailureKind
    message: str


class AttemptCompleted(EventBase, frozen=True):
    attempt: int
    outcome: Outcome
    ms: int
    """How long it took."""
    exchange: Exchange
    cost: int | None = None
    """The charge of a settled attempt. None for an unpriced model."""
    table_cost: int | None = None
    """The cost at the frozen prices, where the provider reported its own."""
    usage: Usage | None = None
    tier: dict[str, str] = {}
    """What the reply named that may choose a tariff, such as {"service_tier": "priority"}."""
    credits: Decimal | None = None
    """A charge in a service's own unit, which is in no dollar figure."""
    reply: Reply | None = None
    failure: Failure | None = None
    request_id: str | None = None
    reply_id: str | None = None
    """The id in the reply's body, which some usage exports give in place of the request's."""
    served_model: str | None = None
    """The model that the reply says it came from."""
    stop_reason: str | None = None
    """In the provider's own word."""
    kept: dict[str, Any] = {}
    """What the `keep` paths of a command or job found."""
    paths: Paths | None = None
    """Those that a job was read by, if they were corrected after it was submitted."""
    other_prices: dict[str, Price] = {}
    """By name, those of models that this reply is the first to name. They are frozen from here."""
    cost_doubts: tuple[CostDoubt, ...] = ()


class AttemptAbandoned(EventBase, frozen=True):
    """No completion will come, so the attempt's cost is unknown and its hold stays."""

    attempt: int


class ApprovalStarted(EventBase, frozen=True):
    """On disk before an `approve` step runs, since the step may act on the world."""

    step: str
    """The step's key, which its `ApprovalFinished` and its answer repeat."""
    arm: str
    case: str
    repeat: int


class ApprovalFinished(EventBase, frozen=True):
    step: str
    content: str
    """Of the case as it then was."""
    state: Any = None
    """What the step returned."""
    approved: tuple[Any, ...] = ()
    refused: tuple[Any, ...] = ()
    error: str | None = None
    """The traceback, if the step raised."""
    redacted: bool = False
    """A secret was removed from what it returned."""
    images: dict[str, str] = {}
    """Those of the proposal."""


class CheckText(Value, frozen=True):
    check: str
    """As the case gives it, shortened."""
    reason: str


class ImageStored(EventBase, frozen=True):
    """Before the first attempt that sends it. Requests hold its digest in place of its bytes."""

    digest: str
    media_type: str
    base64: str


class ToolStarted(EventBase, frozen=True):
    """On disk before a tool runs, since it may act on the world."""

    key: str
    """Of the call that a model made to it, and of its code."""
    tool: str
    arm: str | None
    case: str | None
    repeat: int | None


class ToolFinished(EventBase, frozen=True):
    key: str
    result: str
    """As the model is told it."""
    ms: int
    error: str | None = None
    """The traceback, if the tool raised."""


class UnitWritten(EventBase, frozen=True):
    unit: Unit
    value: Any = None
    """An answer that is not simply a reply."""
    detail: str = ""
    """A check's reason, an error message or a traceback."""
    reasons: tuple[str, ...] = ()
    """One for each vote or reading."""
    checks: tuple[CheckText, ...] = ()
    """One for each of a case's own checks."""


class AnswerLapsed(EventBase, frozen=True):
    """An image file that it was made from has changed. It and its grades count no longer."""

    spec: str
    content: str
    case: str
    repeat: int
    arm: str | None


class LimitPassed(EventBase, frozen=True):
    """A limit that only warns has been passed."""

    limit: Limit


class StoppedEarly(EventBase, frozen=True):
    """The run needs no more of this arm's cases. A later run that agrees writes it again."""

    arm: str
    seed: int
    units: int
    """The clusters, or else cases, that it rests on. They are the first in the seed's order."""
    of_units: int
    cases: int
    of_cases: int
    decision: Literal["pass", "fail", "inconclusive"]
    interval: tuple[float, float]


class RunPaused(EventBase, frozen=True):
    code: str
    """For programs: the name of a limit, or a word such as "pilot", "offline" or "account"."""
    reason: str
    """For people."""


class RunFinished(EventBase, frozen=True):
    pass


class Reconciled(EventBase, frozen=True):
    """The provider's own figure for an attempt of unknown cost."""

    attempt: int
    cost: int
    source: str
    """Where in the provider's export the figure is."""
    usage: Usage | None = None
    """The export's, if the attempt had none."""


class Rechecked(EventBase, frozen=True):
    """A person's ruling on a grade. It stands while `answer`, `content` and `grader_spec` do."""

    arm: str
    grader: str
    case: str
    repeat: int
    answer: str
    """The answer's digest."""
    content: str
    """Of the case."""
    grader_spec: str
    passed: bool
    reason: str
    by: str | None = None
    tool_calls: str = ""
    """As in the grade. The ruling lapses if these change too."""
    images: dict[str, str] = {}
    """The answer's."""


class DrawnAnswer(Value, frozen=True):
    """One row of a file to label."""

    id: str
    arm_spec: str
    """Without any round, so that a label lasts for as long as its answer is unchanged."""
    content: str
    """Of its case."""
    repeat: int
    identity: str
    """A digest of the answer, with any images that it was made from."""
    shown: str
    """The row's `answer_digest`."""


class CasesDrawn(EventBase, frozen=True):
    """A uniform draw of whole cases to label. Only the labels of such a draw correct a judge."""

    seed: int
    grader: str
    grading: str
    """A digest of that grader as it then was."""
    populations: dict[str, str]
    """By an arm's spec, a digest of the cases on which that grader grades it."""
    cases: tuple[str, ...]
    """Their contents."""
    answers: tuple[DrawnAnswer, ...]
    """All that those cases had."""


class Mark(Value, frozen=True):
    """A place in a journal. Only a journal with all the same events up to there has it too."""

    position: int
    hash: str


class BudgetJoined(EventBase, frozen=True):
    """Each real attempt of this run must fit its allowance from a shared budget."""

    budget: str
    """The id of the budget's journal."""
    file: str
    """The budget's file, from this journal's folder."""
    member: str
    """Random. It is this run's name there, which no run of a copy of this journal can have."""


class AllowanceChanged(EventBase, frozen=True):
    """A rise follows the budget's record of it, and a fall comes before."""

    day: str
    usd: int
    """The most that this run's attempts of that day may count for, in all."""
    granted_at: Mark | None = None
    """Where the budget's journal has the rise."""


class BudgetSet(EventBase, frozen=True):
    """This and the four events after it are found only in a budget's journal."""

    usd: int
    per: Per | None = None


class MemberJoined(EventBase, frozen=True):
    member: str
    experiment: str
    journal: str
    """Its folder, from the budget's."""
    run: int


class AllowanceGranted(EventBase, frozen=True):
    """On disk before any hold is admitted against it. It replaces the member's last allowance."""

    member: str
    day: str
    usd: int


class DayUse(Value, frozen=True):
    """What the attempts that one run started on one day count for."""

    settled: int = 0
    unknown: int = 0
    held: int = 0

    @property
    def total(self) -> int:
        return self.settled + self.unknown + self.held


class UseReported(EventBase, frozen=True):
    """Its figures are totals, so reporting twice counts nothing twice."""

    member: str
    days: dict[str, DayUse]
    """Those that have changed."""
    as_of: Mark
    """In the member's own journal."""
    allowance: int = 0
    """What it keeps of its allowance, used or not."""
    in_flight: int = 0
    """The part of its holds that will settle soon, as a batch's will not."""


class MemberLeft(EventBase, frozen=True):
    member: str
    how: Leaving


BudgetEvent = BudgetSet | MemberJoined | AllowanceGranted | UseReported | MemberLeft

Event = (
    JournalCreated
    | CasesFrozen
    | RevisionFrozen
    | EndpointFrozen
    | LimitsChanged
    | RunStarted
    | AttemptStarted
    | BatchSending
    | BatchUnconfirmed
    | BatchAccepted
    | BatchEnded
    | JobAccepted
    | JobNoted
    | AttemptCompleted
    | AttemptAbandoned
    | ApprovalStarted
    | ApprovalFinished
    | ImageStored
    | ToolStarted
    | ToolFinished
    | UnitWritten
    | AnswerLapsed
    | LimitPassed
    | StoppedEarly
    | RunPaused
    | RunFinished
    | Reconciled
    | Rechecked
    | CasesDrawn
    | BudgetJoined
    | AllowanceChanged
    | BudgetEvent
)


class Record(Value, frozen=True):
    """An event in its place in the chain."""

    hash: str
    position: int
    """Counted from 1."""
    at: int
    """Unix time in milliseconds."""
    event: Event
