"""A limit on some calls alone, across runs: a metered arm's `max_usd` for one case."""

from msgspec import Struct

from ...projections.folds.state import State


class Used(Struct):
    """In picodollars. Unknown and open calls count at their holds."""

    settled: int = 0
    unknown: int = 0
    open: int = 0

    @property
    def ended(self) -> int:
        return self.settled + self.unknown


class CaseLimit(Struct, frozen=True):
    key: str
    """What its calls are journaled with."""
    usd: int
    """In picodollars."""

    def used(self, state: State) -> Used:
        used = Used()
        for attempt in state.relayed_calls.by_case_limit.get(self.key, ()):
            entry = state.ledger.entries[attempt]
            if entry.outcome == "open":
                used.open += entry.committed
            elif entry.outcome == "unknown":
                used.unknown += entry.committed
            else:
                used.settled += entry.committed
        return used

    def left(self, state: State) -> int:
        used = self.used(state)
        return max(self.usd - used.ended - used.open, 0)
