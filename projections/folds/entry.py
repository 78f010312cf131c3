"""One row of the ledger."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct

from ...journal.events import HoldBasis, Outcome, Purpose
from ...journal.prices import DAY_MS
from ...journal.usage import Usage


class Entry(Struct, frozen=True, gc=False, array_like=True):
    attempt: int
    """The position of its start."""
    at: int
    run: int
    revision: int
    call: str
    purpose: Purpose
    endpoint: str
    hold: int | None
    hold_tokens: int
    retry: bool
    """An earlier attempt was made for the same call."""
    outcome: Outcome | Literal["open"] = "open"
    cost: int | None = None
    usage: Usage | None = None
    credits: Decimal | None = None
    ms: int = 0
    """It means nothing for an item of a batch; see `latency`."""
    served_model: str | None = None
    completed: int | None = None
    """The position of its completion."""
    hold_basis: HoldBasis = "bound"
    batch: str | None = None
    """The label of the batch that it went in."""
    collected_at: int | None = None
    """When its batch's result was saved."""

    @property
    def latency(self) -> int | None:
        """In milliseconds. No provider says how long an item of a batch took."""
        return self.ms if self.batch is None else None

    @property
    def billed_by(self) -> int:
        """The latest time that its provider may put on it. A batch runs for at most a day."""
        if self.batch is None:
            return self.at + self.ms
        expiry = self.at + DAY_MS
        return min(self.collected_at or expiry, expiry)

    @property
    def committed(self) -> int:
        """What it counts for against a dollar limit."""
        return self._cost_or_hold() or 0

    @property
    def unpriced(self) -> bool:
        return self._cost_or_hold() is None

    @property
    def overran(self) -> bool:
        """It was charged more than its hold."""
        return self.cost is not None and self.hold is not None and self.cost > self.hold

    @property
    def is_irregular(self) -> bool:
        """Its cost is not known, or is above its hold. Warnings are about these."""
        return self.outcome in ("open", "unknown") or self.unpriced or self.overran

    def _cost_or_hold(self) -> int | None:
        if self.outcome == "settled":
            return self.cost
        if self.outcome == "void":
            return 0
        return self.hold
