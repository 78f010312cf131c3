"""A call that has not been bought yet, and how much room such calls need."""

from collections.abc import Iterable
from typing import Protocol

from msgspec import Struct

from ...journal.events import Purpose, Role
from ...projections.folds.budget import NOTHING, Amount
from ...projections.folds.observed_costs import CostSample, ObservedCosts, kind_of_call
from ..endpoints.endpoint import Endpoint, Hold, Request
from .trials import Trials

CALLS_OF_UNTRIED_PYTHON = 20
"""Assumed at first, so that cases started together cannot use up a limit with none finished."""


def hold_for(endpoint: Endpoint, request: Request, observed: ObservedCosts) -> Hold:
    """The endpoint's own figure, raised if it has ever charged more than it said it could."""
    hold = endpoint.hold(request)
    least = observed.least_holds.get(endpoint.digest)
    if least is None and endpoint.direct:
        # What its direct calls have shown must not be learnt again from a whole batch.
        least = observed.least_holds.get(endpoint.direct.digest)
    if least is None:
        return hold
    least_usd = least.usd
    if least_usd and endpoint.max_usd:
        # Its bytes have proved to be no bound, which is what `max_usd` is for.
        least_usd = max(least_usd, endpoint.max_usd)
    usd = None if hold.usd is None else max(hold.usd, least_usd)
    return Hold(usd, max(hold.tokens, least.tokens))


class Planned(Protocol):
    """A call, or all the calls of one answer of a metered arm."""

    @property
    def purpose(self) -> Purpose: ...

    @property
    def accepted(self) -> bool: ...

    @property
    def may_ask_again(self) -> bool: ...

    @property
    def is_simulated(self) -> bool: ...

    def awaits_trial(self, trials: Trials, /) -> bool:
        """Whether the room that it needs will only be known once a running task has shown it."""
        ...

    def room(self, observed: ObservedCosts, /) -> Amount:
        """What to reserve for it beside other tasks."""
        ...

    def likely_hold_and_cost(self, observed: ObservedCosts, /) -> tuple[Amount, Amount]:
        """The room that it needs by itself, and how much of that it may keep."""
        ...


class PlannedCall(Struct, frozen=True, gc=False):
    endpoint: Endpoint
    purpose: Purpose
    request: Request
    stand_ins: tuple[int, ...] = ()
    """The sizes of the answers in the request that do not exist yet, each as long as it may be."""
    may_ask_again: bool = False
    """A judge's first ask, which is followed by a second if its verdict cannot be read."""
    accepted: bool = False
    """A job or an item of a batch that is held already, and only has to be collected."""
    guessed: bool = False
    """Users' Python decides its own calls, so this one may not be made, and others may be."""
    untried: bool = False
    """The Python that may make it has never finished, so how many calls it makes is unknown."""
    is_a_step: bool = False
    """It is guessed at because it is a later step of a tool loop."""
    is_in_a_batch: bool = False
    """An open batch has it."""

    @property
    def is_simulated(self) -> bool:
        return self.endpoint.frozen.simulated

    def worst_case(self, observed: ObservedCosts) -> Amount:
        if self.accepted:
            return NOTHING
        hold = hold_for(self.endpoint, self.request, observed)
        return Amount(usd=hold.usd or 0, calls=1, tokens=hold.tokens)

    def sample(self, observed: ObservedCosts) -> CostSample | None:
        """What calls of its kind have cost."""
        return observed.samples.get(kind_of_call(self.purpose, self.endpoint.digest))

    def awaits_trial(self, trials: Trials) -> bool:
        # Python may never make a call that it is guessed to, and must not wait for one.
        return not self.guessed and trials.is_untried(self.endpoint)

    def room(self, observed: ObservedCosts) -> Amount:
        worst_case = self.worst_case(observed)
        if self.untried:
            return sum([worst_case] * CALLS_OF_UNTRIED_PYTHON, NOTHING)
        return worst_case

    def likely_hold_and_cost(self, observed: ObservedCosts) -> tuple[Amount, Amount]:
        hold = self.worst_case(observed)
        seen = self.sample(observed)
        if seen is None or self.accepted:
            return hold, hold
        if self.stand_ins or self.guessed:
            # Its request is not known yet, and real ones have needed no more than this.
            hold = _at_most(hold, seen.most_hold, seen.most_hold_tokens)
        return hold, _at_most(hold, seen.most_cost, seen.most_tokens)


def add_to(demand: dict[Role, Amount], role: Role, amount: Amount) -> None:
    demand[role] = demand.get(role, NOTHING) + amount


def worst_demand(calls: Iterable[Planned], observed: ObservedCosts) -> dict[Role, Amount]:
    """The room that these calls need if all of them are open at once."""
    demand: dict[Role, Amount] = {}
    for call in calls:
        add_to(demand, call.purpose.role, call.room(observed))
    return demand


def serial_demand(calls: Iterable[Planned], observed: ObservedCosts) -> dict[Role, Amount]:
    """The room that these calls need if made one at a time, each costing the most its kind has.

    Holds are usually many times the real cost, so asking for all of them at once would leave much
    of a limit unused. One at a time, only the open call needs room for its hold. So this is the
    sum of the costs, and the widest gap between any one call's cost and its hold.
    """
    demand: dict[Role, Amount] = {}
    widest_gap = NOTHING
    widest_role: Role | None = None
    for call in calls:
        hold, cost = call.likely_hold_and_cost(observed)
        add_to(demand, call.purpose.role, cost)
        gap = hold - cost
        if widest_role is None or gap.usd > widest_gap.usd:
            widest_role = call.purpose.role
        widest_gap = Amount(
            usd=max(widest_gap.usd, gap.usd), tokens=max(widest_gap.tokens, gap.tokens)
        )
    if widest_role is not None:
        add_to(demand, widest_role, widest_gap)
    return demand


def _at_most(call: Amount, usd: int, tokens: int) -> Amount:
    return Amount(usd=min(call.usd, usd), calls=1, tokens=min(call.tokens, tokens))
