"""What each provider's batch API comes down to."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from ....journal.events import BatchEnding, Exchange

WHY_NOT_RUN: dict[BatchEnding, str] = {
    "expired": "its batch expired",
    "cancelled": "its batch was cancelled",
}


class Item(Struct, frozen=True, gc=False):
    id: str
    body: str
    """Exactly what a direct call would send."""


class Outgoing(Struct, frozen=True):
    method: Literal["GET", "POST"]
    path: str
    """From the root of the API."""
    query: dict[str, str] = {}
    body: bytes | None = None
    content_type: str = "application/json"


class RemoteBatch(Struct, frozen=True, kw_only=True):
    """A batch as its provider shows it."""

    id: str
    ending: BatchEnding | None
    """None while it runs."""
    is_being_cancelled: bool = False
    created: float = 0
    """Unix time in seconds."""
    items: int = 0
    finished: int = 0
    """Of its items. Some providers say 0 until the end."""
    succeeded: int | None = None
    label: str | None = None
    file_id: str | None = None
    results: tuple[Outgoing, ...] = ()
    """How to fetch them, a file at a time."""
    problem: str = ""
    """Why it failed."""
    queue_tokens: int | None = None
    """The most that the provider queues, if it said so on finding this too large."""


class Result(Struct, frozen=True, gc=False):
    item_id: str
    exchange: Exchange
    """As a direct call would have got it."""


def not_run(why: str) -> Exchange:
    return Exchange(error=f"it did not run: {why}", unsent=True)


def count_in(value: object) -> int | None:
    return value if isinstance(value, int) else None


class BatchFormat(ABC):
    most_items: int
    most_bytes: int
    has_labels: bool
    """Whether a list of batches shows which is ours. If not, only its results do."""
    route: str
    """Of a direct call, from the root of the API."""

    @abstractmethod
    def upload(self, label: str, items: Sequence[Item]) -> Outgoing | None:
        """None if the items go with the create."""

    @abstractmethod
    def create(self, label: str, items: Sequence[Item], file_id: str | None) -> Outgoing: ...

    @abstractmethod
    def look(self, batch_id: str) -> Outgoing: ...

    @abstractmethod
    def cancel(self, batch_id: str) -> Outgoing: ...

    @abstractmethod
    def page(self, after: str | None) -> Outgoing:
        """Of the list of batches."""

    @abstractmethod
    def batch_in(self, shown: dict[str, Any]) -> RemoteBatch | None:
        """None if it is not one."""

    @abstractmethod
    def result_in(self, line: dict[str, Any]) -> Result | None:
        """None if it is not one."""
