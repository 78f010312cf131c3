"""Events of a shared budget, in a member's journal and in the budget's own."""

from typing import Literal

from ..value import Value
from .base import EventBase

Per = Literal["day", "month"]
"""How often a shared budget starts afresh, in UTC."""
Leaving = Literal["ended", "settled", "written_off"]
"""A run ended by itself, or else it crashed, and its journal was read or was given up for lost."""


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
