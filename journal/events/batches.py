"""Events of a batch. Its items are attempts, and have their own."""

from typing import Literal

from .base import EventBase

BatchEnding = Literal["completed", "expired", "cancelled", "too_large", "failed", "unsent", "lost"]
"""The first three ran, at least in part, and the next three did not. A lost one may have."""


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
