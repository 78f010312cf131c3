"""A call that has not been bought yet, as the plan and the gate see it."""

from collections.abc import Iterable

from msgspec import Struct

from ...journal.events import Purpose, Role
from ...projections.folds.budget import NOTHING, Amount
from ...projections.folds.observed_costs import CostSample, ObservedCosts, kind_of_call
from ...projections.folds.state import State
from ..endpoints.endpoint import Call, Endpoint

_CALLS_OF_UNTRIED_PYTHON = 20
"""Assumed at first, so that many cases started together cannot use up a limit with none finished."""


class PlannedCall(Struct, frozen=True, gc=False):
    endpoint: Endpoint
    purpose: Purpose
    request_bytes: int
    stand_ins: tuple[int, ...] = ()
    """The sizes of the answers in the request that do not exist yet, each as long as it may be."""
    guessed: bool = False
    """Users' Python decides its own calls, so this one may not be made, and others may be."""
    untried: bool = False
    """The Python that may make it has never finished, so nothing is known of how many calls it makes."""
    askable_twice: bool = False
    reattach: bool = False
    """A job that is already held, and only has to be polled."""

    def hold(self, measured: ObservedCosts) -> tuple[int | None, int]:
        usd, tokens = self.endpoint.hold(self.request_bytes)
        floor = measured.least_holds.get(self.endpoint.digest)
        if floor is None:
            return usd, tokens
        return usd if usd is None else max(usd, floor.usd), max(tokens, floor.tokens)

    def worst(self, measured: ObservedCosts) -> Amount:
        if self.reattach:
            return NOTHING
        usd, tokens = self.hold(measured)
        return Amount(usd or 0, 1, tokens)

    def sample(self, measured: ObservedCosts) -> CostSample | None:
        purpose = self.purpose
        return measured.samples.get(kind_of_call(purpose, self.endpoint.digest))


def owed_for(
    state: State, call: Call, stand_ins: tuple[int, ...] = (), askable_twice: bool = False
) -> PlannedCall:
    size = len(call.request) if call.request.isascii() else len(call.request.encode())
    reattach = call.key in state.saved_calls.jobs
    return PlannedCall(
        call.endpoint, call.purpose, size, stand_ins, askable_twice=askable_twice, reattach=reattach
    )


def by_role(amounts: Iterable[tuple[Role, Amount]]) -> dict[Role, Amount]:
    demand: dict[Role, Amount] = {}
    for role, amount in amounts:
        demand[role] = demand[role] + amount if role in demand else amount
    return demand


def worst_demand(owed: Iterable[PlannedCall], measured: ObservedCosts) -> dict[Role, Amount]:
    times = ((each, _CALLS_OF_UNTRIED_PYTHON if each.untried else 1) for each in owed)
    return by_role(
        (each.purpose.role, each.worst(measured)) for each, number in times for _ in range(number)
    )


def serial_demand(owed: Iterable[PlannedCall], measured: ObservedCosts) -> dict[Role, Amount]:
    """The room that these calls need if made one at a time, each costing the most that its like has.

    Holds are usually many times the real cost, so asking for all of them at once would leave much of a
    limit unused. One at a time, only the open call needs room for its hold.
    """
    costs: list[tuple[Role, Amount]] = []
    margins: list[tuple[Role, Amount]] = []
    for each in owed:
        hold = cost = each.worst(measured)
        if (seen := each.sample(measured)) and not each.reattach:
            if each.stand_ins or each.guessed:
                hold = Amount(
                    min(hold.usd, seen.most_hold), 1, min(hold.tokens, seen.most_hold_tokens)
                )
            cost = Amount(min(hold.usd, seen.most_cost), 1, min(hold.tokens, seen.most_tokens))
        costs.append((each.purpose.role, cost))
        margins.append((each.purpose.role, hold - cost))
    if not margins:
        return {}
    role = max(margins, key=lambda margin: margin[1].usd)[0]
    widest = Amount(usd=max(m.usd for _, m in margins), tokens=max(m.tokens for _, m in margins))
    return by_role([*costs, (role, widest)])
