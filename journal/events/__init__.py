"""Every event. Money is in picodollars, and an attempt is known by the position of its start.

These classes are the stored format. A field may be added, with a default. Its name, its type and
its default then never change, since released journals must keep opening.
"""

from ..value import Value
from .attempts import (
    EXPERIMENT_ROLES,
    REDACTED,
    AttemptAbandoned,
    AttemptCompleted,
    AttemptStarted,
    CostDoubt,
    Ending,
    Excerpt,
    Exchange,
    Failure,
    FailureKind,
    HoldBasis,
    ImageStored,
    JobAccepted,
    JobNoted,
    Outcome,
    Purpose,
    Reconciled,
    Relayed,
    Reply,
    Role,
)
from .base import EventBase, event_type
from .batches import BatchAccepted, BatchEnded, BatchEnding, BatchSending, BatchUnconfirmed
from .budgets import (
    AllowanceChanged,
    AllowanceGranted,
    BudgetEvent,
    BudgetJoined,
    BudgetSet,
    DayUse,
    Leaving,
    Mark,
    MemberJoined,
    MemberLeft,
    Per,
    UseReported,
)
from .results import AnswerLapsed, CasesDrawn, CheckText, DrawnAnswer, Rechecked, UnitWritten
from .runs import (
    EDITION,
    FORMAT,
    CasesFrozen,
    EndpointFrozen,
    JournalCreated,
    JournalKind,
    LimitPassed,
    LimitsChanged,
    RevisionFrozen,
    RunFinished,
    RunPaused,
    RunStarted,
    StoppedEarly,
)
from .steps import ApprovalFinished, ApprovalStarted, ToolFinished, ToolStarted

__all__ = [
    "EDITION",
    "EXPERIMENT_ROLES",
    "FORMAT",
    "REDACTED",
    "AllowanceChanged",
    "AllowanceGranted",
    "AnswerLapsed",
    "ApprovalFinished",
    "ApprovalStarted",
    "AttemptAbandoned",
    "AttemptCompleted",
    "AttemptStarted",
    "BatchAccepted",
    "BatchEnded",
    "BatchEnding",
    "BatchSending",
    "BatchUnconfirmed",
    "BudgetEvent",
    "BudgetJoined",
    "BudgetSet",
    "CasesDrawn",
    "CasesFrozen",
    "CheckText",
    "CostDoubt",
    "DayUse",
    "DrawnAnswer",
    "Ending",
    "EndpointFrozen",
    "Event",
    "EventBase",
    "Excerpt",
    "Exchange",
    "Failure",
    "FailureKind",
    "HoldBasis",
    "ImageStored",
    "JobAccepted",
    "JobNoted",
    "JournalCreated",
    "JournalKind",
    "Leaving",
    "LimitPassed",
    "LimitsChanged",
    "Mark",
    "MemberJoined",
    "MemberLeft",
    "Outcome",
    "Per",
    "Purpose",
    "Rechecked",
    "Reconciled",
    "Record",
    "Relayed",
    "Reply",
    "RevisionFrozen",
    "Role",
    "RunFinished",
    "RunPaused",
    "RunStarted",
    "StoppedEarly",
    "ToolFinished",
    "ToolStarted",
    "UnitWritten",
    "UseReported",
    "event_type",
]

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
