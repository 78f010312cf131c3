"""All the folds together. A running engine and a replay build this in exactly the same way."""

from collections.abc import Callable, Iterable

from ..journal.events import AttemptStarted, Record, UnitWritten
from .budget import Budget
from .calls import Calls
from .ledger import Ledger
from .measured import Measured
from .results import Results
from .revisions import Revisions
from .runs import Runs

Read = Callable[[int], Record]
"""Fetches a record by position. The folds keep positions of long texts, not the texts."""


class State:
    def __init__(self) -> None:
        self.head: Record | None = None
        self.ledger = Ledger()
        self.budget = Budget()
        self.calls = Calls(self.ledger)
        self.measured = Measured()
        self.results = Results()
        self.revisions = Revisions()
        self.runs = Runs()

    def apply(self, record: Record) -> None:
        self.head = record
        self.runs.apply(record)
        event = record.event
        if isinstance(event, UnitWritten):
            self.results.apply(record)
            self.measured.note(event.unit, self.ledger)
        elif change := self.ledger.apply(record):
            self.budget.post(*change)
            if not isinstance(event, AttemptStarted):
                self.measured.post(change[1])
                self.calls.apply(record)
        else:
            for fold in (self.budget, self.calls, self.results, self.revisions):
                fold.apply(record)

    @property
    def position(self) -> int:
        return self.head.position if self.head else 0


def replay(records: Iterable[Record]) -> State:
    state = State()
    for record in records:
        state.apply(record)
    return state
