"""All the folds together. A running engine and a replay build this in exactly the same way."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from msgspec import Struct, field, structs

from ...journal.events import Record
from ...journal.limits import SHARED, Limit
from .allowances import Allowances
from .batches import Batches
from .budget import Budget
from .draws import Draws
from .fold import EventContext, Fold, Handler
from .ledger import EntryChange, Ledger
from .metered_cases import MeteredCases
from .observed_costs import ObservedCosts
from .pricing import Pricing
from .relayed_calls import RelayedCalls
from .revisions import Revisions
from .runs import Runs
from .saved_calls import SavedCalls
from .stops import Stops
from .subtotals import Subtotals
from .tools_and_images import Images, ToolRuns
from .tries import Tries
from .units import Units
from .unmetered import OwnCode

Read = Callable[[int], Record]
"""Fetches a record by position. The folds keep positions of long texts, not the texts."""
Routes = dict[type, list[tuple[str, Handler]]]
"""For each type of event, the folds that it changes and their handlers."""


class State(Struct):
    """To add a fold, add a field: it is then given the events that its `HANDLERS` name."""

    head: Record | None = None
    ledger: Ledger = field(default_factory=Ledger)
    subtotals: Subtotals = field(default_factory=Subtotals)
    budget: Budget = field(default_factory=Budget)
    allowances: Allowances = field(default_factory=Allowances)
    saved_calls: SavedCalls = field(default_factory=SavedCalls)
    batches: Batches = field(default_factory=Batches)
    tries: Tries = field(default_factory=Tries)
    relayed_calls: RelayedCalls = field(default_factory=RelayedCalls)
    metered_cases: MeteredCases = field(default_factory=MeteredCases)
    observed_costs: ObservedCosts = field(default_factory=ObservedCosts)
    pricing: Pricing = field(default_factory=Pricing)
    own_code: OwnCode = field(default_factory=OwnCode)
    units: Units = field(default_factory=Units)
    revisions: Revisions = field(default_factory=Revisions)
    runs: Runs = field(default_factory=Runs)
    images: Images = field(default_factory=Images)
    tool_runs: ToolRuns = field(default_factory=ToolRuns)
    stops: Stops = field(default_factory=Stops)
    draws: Draws = field(default_factory=Draws)
    has_all_rows: bool = True
    """False once any has been forgotten or left out."""

    def apply(self, record: Record, routes: Routes | None = None) -> EntryChange | None:
        """Fold in the next record. Returns what it changed in the ledger, if anything."""
        routes = routes or _ROUTES
        self.head = record
        # The ledger goes first, since an event names its attempt by number alone.
        change = self.ledger.apply(record)
        context = EventContext(record, self.ledger)
        for event in (record.event, change):
            for fold_name, handler in routes.get(type(event), ()):
                handler(getattr(self, fold_name), event, context)
        return change

    @property
    def position(self) -> int:
        return self.head.position if self.head else 0

    @property
    def all_limits(self) -> tuple[Limit, ...]:
        """Those of the run, with its shared budget if it has one."""
        if self.allowances.current is None:
            return self.budget.limits
        return (*self.budget.limits, SHARED)

    def forget(self, attempt: int) -> None:
        """Drop an ended attempt's row, so that a meter can run for ever in the same memory.

        It still counts in the budget. A row that some warning rests on is kept.
        """
        entry = self.ledger.entries[attempt]
        if entry.outcome in ("open", "unknown") or entry.overran or attempt in self.pricing.doubts:
            return
        del self.ledger.entries[attempt]
        self.relayed_calls.forget(entry)
        self.saved_calls.replies.pop(entry.call, None)
        self.has_all_rows = False

    def orphaned_attempts(self) -> list[int]:
        """Open attempts that nothing can finish once their run has gone.

        An accepted job is not one of them, nor an item of a batch: a later run can collect those.
        """
        collectable = {job.attempt for job in self.saved_calls.jobs.values()}
        return [
            entry.attempt
            for entry in self.ledger.open_entries()
            if entry.batch is None and entry.attempt not in collectable
        ]


def routes_to(is_wanted: Callable[[str, type], bool]) -> Routes:
    """`is_wanted` is given the name of a fold, and a type of event that it handles."""
    routes: defaultdict[type, list[tuple[str, Handler]]] = defaultdict(list)
    for name, value in structs.asdict(State()).items():
        if isinstance(value, Fold):
            for event_type, handler in value.HANDLERS.items():
                if is_wanted(name, event_type):
                    routes[event_type].append((name, handler))
    return dict(routes)


_ROUTES = routes_to(lambda _fold, _event: True)


def replay(records: Iterable[Record]) -> State:
    state = State()
    for record in records:
        state.apply(record)
    return state
