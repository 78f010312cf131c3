"""Events of users' code that may act on the world: approvals and tools."""

from typing import Any

from .base import EventBase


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
