"""Every event. Money is in picodollars, and an attempt is known by the position of its start."""

import re
from decimal import Decimal
from typing import Any, Literal

from .design import Calibration, Design, FrozenCase, FrozenEndpoint, Paths, Selection
from .limits import Limit
from .units import Unit
from .usage import Usage
from .value import Value

FORMAT = 1

Role = Literal["arm", "judge", "panel", "program"]
"""Who makes a call. A program's calls belong to no experiment."""
EXPERIMENT_ROLES: tuple[Role, ...] = ("arm", "judge", "panel")
Outcome = Literal["settled", "void", "unknown"]
Ending = Literal["complete", "truncated", "refused", "filtered"]
FailureKind = Literal["throttled", "server", "request", "account", "config"]


def event_type(class_name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", class_name).lower()


class EventBase(Value, frozen=True, tag_field="type", tag=event_type):
    pass


class JournalCreated(EventBase, frozen=True):
    format: int
    id: str
    """Random. It prefixes attempt ids, which keeps them apart from case ids and other journals'."""
    name: str


class CasesFrozen(EventBase, frozen=True):
    """Cases or labels whose content the journal has not seen before."""

    cases: tuple[FrozenCase, ...]


class RevisionFrozen(EventBase, frozen=True):
    revision: int
    digest: str
    design: Design | Calibration | None
    """None when the journal pays for calls that belong to no experiment."""
    endpoints: dict[str, FrozenEndpoint]
    settings: dict[str, Any]
    """The experiment file, with its prompt and rubric files read in and its secrets left out."""


class LimitsChanged(EventBase, frozen=True):
    limits: tuple[Limit, ...]
    warn_only: bool = False


class RunStarted(EventBase, frozen=True):
    run: int
    revision: int
    selection: Selection | None = None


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


class AttemptStarted(EventBase, frozen=True):
    call: str
    purpose: Purpose
    endpoint: str
    hold: int | None
    """None for an unpriced model."""
    hold_tokens: int
    request: str


class JobAccepted(EventBase, frozen=True):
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
    """Why there was no reply, or what a command wrote to its standard error."""
    unsent: bool = False
    """The request is known not to have left."""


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
    exchange: Exchange
    cost: int | None = None
    """The charge of a settled attempt. None for an unpriced model."""
    table_cost: int | None = None
    """The cost at the frozen prices, where the provider reported its own."""
    usage: Usage | None = None
    tier: dict[str, str] = {}
    credits: Decimal | None = None
    reply: Reply | None = None
    failure: Failure | None = None
    request_id: str | None = None
    reply_id: str | None = None
    """The id in the reply's body, which some usage exports give in place of the request's."""
    served_model: str | None = None
    stop_reason: str | None = None
    kept: dict[str, Any] = {}
    paths: Paths | None = None
    """Those that a job was read by, if they were corrected after it was submitted."""


class AttemptAbandoned(EventBase, frozen=True):
    attempt: int


class ApprovalStarted(EventBase, frozen=True):
    step: str
    arm: str
    case: str
    repeat: int


class ApprovalFinished(EventBase, frozen=True):
    step: str
    content: str
    """Of the case as it then was."""
    state: Any = None
    approved: tuple[Any, ...] = ()
    refused: tuple[Any, ...] = ()
    error: str | None = None
    """The traceback, if the step raised."""


class UnitWritten(EventBase, frozen=True):
    unit: Unit
    value: Any = None
    """An answer that is not simply a reply."""
    detail: str = ""
    """A check's reason, an error message or a traceback."""
    reasons: tuple[str, ...] = ()
    """One for each vote or reading."""


class LimitPassed(EventBase, frozen=True):
    limit: Limit


class RunPaused(EventBase, frozen=True):
    code: str
    reason: str


class RunFinished(EventBase, frozen=True):
    pass


class Reconciled(EventBase, frozen=True):
    """The provider's own figure for an attempt of unknown cost."""

    attempt: int
    cost: int
    source: str
    usage: Usage | None = None


class Rechecked(EventBase, frozen=True):
    """A person's ruling on a grade. It stands for as long as the answer, the case and the grader are the same."""

    arm: str
    grader: str
    case: str
    repeat: int
    answer: str
    content: str
    grader_spec: str
    passed: bool
    reason: str
    by: str | None = None


Event = (
    JournalCreated
    | CasesFrozen
    | RevisionFrozen
    | LimitsChanged
    | RunStarted
    | AttemptStarted
    | JobAccepted
    | JobNoted
    | AttemptCompleted
    | AttemptAbandoned
    | ApprovalStarted
    | ApprovalFinished
    | UnitWritten
    | LimitPassed
    | RunPaused
    | RunFinished
    | Reconciled
    | Rechecked
)


class Record(Value, frozen=True):
    """An event in its place in the chain."""

    hash: str
    position: int
    """Counted from 1."""
    at: int
    """Unix time in milliseconds."""
    event: Event
