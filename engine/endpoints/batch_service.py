"""What the paid path needs of a service that runs batches."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence

from ...journal.events import Failure
from ..providers.batches.format import Item, RemoteBatch, Result


class BatchError(Exception):
    """A request about a batch has failed."""

    def __init__(
        self,
        failure: Failure,
        status: int | None = None,
        may_have_worked: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(failure.message)
        self.failure = failure
        self.status = status
        self.may_have_worked = may_have_worked
        self.retry_after = retry_after

    @property
    def may_pass(self) -> bool:
        return self.failure.kind in ("server", "throttled")


class BatchService(ABC):
    """Any of its requests may raise BatchError. None that may have worked is repeated here."""

    most_items: int
    most_bytes: int
    has_labels: bool

    @abstractmethod
    async def upload(self, label: str, items: Sequence[Item]) -> str | None:
        """The file's id, or None if the items go with the create. Nothing is billed for it."""

    @abstractmethod
    async def create(self, label: str, items: Sequence[Item], file_id: str | None) -> str:
        """Returns the batch's id."""

    @abstractmethod
    async def look(self, batch_id: str) -> RemoteBatch: ...

    @abstractmethod
    async def created_since(self, since: float, now: float) -> list[RemoteBatch]:
        """Both times, and those of the batches that it gives, are by our clock."""

    @abstractmethod
    def results(self, batch: RemoteBatch) -> AsyncGenerator[Result]:
        """In no order."""
