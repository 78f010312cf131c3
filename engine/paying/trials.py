"""Trials: what keeps a limit where a hold may be far too low.

Admission trusts holds. A request that its bytes cannot bound may cost hundreds of times its hold,
so a full set of such attempts could spend many times a limit before the first was booked. They
therefore go one at a time until one has settled, which raises later holds to its cost.

One cost is a poor guide, since a model may search for one case and not for the next. So an
endpoint may have only one more attempt open than it has settled. The counts come from the journal,
so a resumed run goes on from where the last one was.

A trial fails if its attempts keep ending at an unknown cost, as when every search outlasts the
timeout. Each then counts at a hold that says nothing of its cost, so a dollar limit would never be
reached. Under one, the run pauses. Otherwise there is nothing left to wait for.
"""

from collections import Counter

from ...journal.events import Role
from ...journal.limits import SHARED
from ...projections.folds.state import State
from ..endpoints.endpoint import Endpoint
from .required_prices import dollar_limit_on

_MOST_UNKNOWN = 4
"""As many as one call has attempts by default."""


class Trials:
    def __init__(self, state: State) -> None:
        self._state = state
        self._budget = state.budget
        self._settled = state.observed_costs.settled
        self._unknown = state.observed_costs.unknown
        self._open: Counter[Endpoint] = Counter()

    def is_untried(self, endpoint: Endpoint) -> bool:
        """Whether its holds are in doubt, and the next attempt may show what it really costs."""
        return self._applies_to(endpoint) and endpoint.digest not in self._settled

    def reason_to_pause(self, endpoint: Endpoint, role: Role) -> str | None:
        if not endpoint.usd_doubts or not self._has_failed(endpoint):
            return None
        limits = self._state.all_limits
        if self._budget.warn_only:
            limits = [limit for limit in limits if limit == SHARED]
        limit = dollar_limit_on(role, limits)
        if limit is None:
            return None
        return (
            f'{self._unknown[endpoint.digest]} attempts on "{endpoint.frozen.model}" ended at an '
            f"unknown cost that has no bound, so {limit.name} cannot be kept. Give the model a "
            "max_usd that covers the most that one call may cost."
        )

    def must_wait(self, endpoint: Endpoint) -> bool:
        """If so, some attempt is open, and the answer may change when it ends."""
        if not self._applies_to(endpoint):
            return False
        if self.is_untried(endpoint):
            # Across models too, or each could pass the limit by a call.
            return any(count and self.is_untried(other) for other, count in self._open.items())
        return self._open[endpoint] > self._settled[endpoint.digest]

    def begin_attempt(self, endpoint: Endpoint) -> None:
        self._open[endpoint] += 1

    def end_attempt(self, endpoint: Endpoint) -> None:
        self._open[endpoint] -= 1

    def _applies_to(self, endpoint: Endpoint) -> bool:
        return self._is_in_doubt(endpoint) and not self._has_failed(endpoint)

    def _has_failed(self, endpoint: Endpoint) -> bool:
        unknown = self._unknown.get(endpoint.digest, 0)
        return unknown >= _MOST_UNKNOWN and endpoint.digest not in self._settled

    def _is_in_doubt(self, endpoint: Endpoint) -> bool:
        if endpoint.usd_doubts or endpoint.spare_max_usd:
            return True
        if not endpoint.token_doubts:
            return False
        return any(limit.measure == "tokens" for limit in self._budget.limits)
