"""Events of the journal itself, of its revisions and limits, and of runs."""

from typing import Any, Literal

from ..calibration import Calibration, Selection
from ..design import Design, FrozenCase, FrozenEndpoint
from ..limits import Limit
from .base import EventBase

FORMAT = 1
EDITION = 2
"""Of the rules by which replies, answers and verdicts are read. It goes up when one is corrected.

What a run of an earlier edition graded is graded again by the next run, from the saved replies.
"""
JournalKind = Literal["runs", "budget"]
"""A shared budget's journal holds no attempts, only what runs have told it of theirs."""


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
