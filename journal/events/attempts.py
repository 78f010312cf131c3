"""Events of an attempt: its start, what came back, and what it cost."""

from decimal import Decimal
from typing import Any, Literal

from ..design import Paths
from ..prices import Price
from ..usage import Usage
from ..value import Value
from .base import EventBase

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


class ImageStored(EventBase, frozen=True):
    """Before the first attempt that sends it. Requests hold its digest in place of its bytes."""

    digest: str
    media_type: str
    base64: str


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

    @property
    def is_2xx(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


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


class Reconciled(EventBase, frozen=True):
    """The provider's own figure for an attempt of unknown cost."""

    attempt: int
    cost: int
    source: str
    """Where in the provider's export the figure is."""
    usage: Usage | None = None
    """The export's, if the attempt had none."""
