"""The plan: the calls still owed, what they are likely to cost, and the worst that they could.

It goes through every task as a run would, with nothing sent. That also finds every mistake in the
cases before any money is spent.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from ....journal.events import EXPERIMENT_ROLES, Role
from ....journal.limits import Limit
from ....journal.money import Usd, sum_if_known, to_usd
from ....projections.folds.budget import describe
from ....projections.formatting import Notice, counted
from ....projections.views.shared_budget import BudgetStatus
from ....projections.views.spending.summed_spend import whole_total
from ...endpoints.endpoint import Endpoint
from ...paying.planned_call import PlannedCall
from ...paying.planned_case import PlannedCase
from ...paying.required_prices import require_price
from ...work.context import History, planned_calls
from ...work.workload import Task, Workload
from .batch_plan import BatchPlan, BatchPlanner
from .case_estimates import CaseTally
from .estimates import Tally
from .hold_notices import about_doubts, about_holds
from .limit_coverage import LimitCoverage
from .plan_groups import (
    PlanGroup,
    group_of,
    likely_total,
    metered_group,
    worst_total,
    worst_with_retries,
)


class Plan(Struct, frozen=True, kw_only=True):
    """A dollar figure is None if a model is unpriced, or a metered arm has not been measured.

    So is a worst case that Python decides, or that rests on a hold which is in doubt.
    """

    name: str
    simulated: bool
    cases: int
    cases_left: int
    calls: dict[Role, int]
    estimate_usd: Usd | None
    worst_case_usd: Usd | None
    """If every call costs its whole hold."""
    worst_case_with_retries_usd: Usd | None
    """If, besides, every attempt is lost and every judge is asked twice."""
    spent_usd: Usd
    """Settled, unknown and held so far."""
    attempts_made: int
    limits: dict[str, str]
    groups: list[PlanGroup]
    warnings: list[Notice]
    early_stopping: str | None = None
    """In words: the stops that the saved results give, and whether more may come."""
    batches: BatchPlan | None = None
    held_usd: Usd = to_usd(0)
    """The part of `spent_usd` that open attempts hold."""
    shared: BudgetStatus | None = None
    round: str | None = None

    @property
    def total_calls(self) -> int:
        return sum(self.calls.values())


class Planner:
    def __init__(
        self,
        history: History,
        tasks: Iterable[Task],
        limits: Sequence[Limit],
        now: int,
        waves: Mapping[Task, int],
        warn_only: bool,
    ) -> None:
        """Raises InputError for a mistake in a case, or a limit that could not be kept."""
        self._state = history.state
        self._limits = limits
        assert history.batching is not None
        binding = () if warn_only else limits
        self._batches = BatchPlanner(history.batching, history.state, binding, now)
        self._tallies: dict[tuple[Role, Endpoint], Tally] = {}
        self._case_tallies: dict[str, CaseTally] = {}
        """By metered arm."""
        self._coverage = LimitCoverage(limits, history.state.budget)
        self._jobs_to_collect = 0
        self.endpoints: list[Endpoint] = []
        """Everything that the run is expected to call."""
        for task in tasks:
            for planned in planned_calls(task.do, history):
                if isinstance(planned, PlannedCase):
                    self._add_case(planned)
                else:
                    self._add(planned)
            self._coverage.end_task(task.case.id)
            self._batches.end_task(waves.get(task, 0))
        for role, endpoint in self._tallies:
            require_price(endpoint, role, limits)

    @property
    def limits_are_near(self) -> bool:
        """Whether the run could come to a limit. Where costs cannot be foreseen, any is near."""
        if not self._limits:
            return False
        if self._case_tallies:
            return True
        guessed = any(tally.guessed for tally in self._tallies.values())
        in_doubt = any(endpoint.usd_doubts or endpoint.token_doubts for endpoint in self.endpoints)
        return guessed or in_doubt or self._coverage.some_limit_is_near()

    def about_batch_rounds(self, workload: Workload) -> Iterator[Notice]:
        """These go before all other warnings."""
        return self._batches.about_batch_rounds(
            self._coverage.cases / (len(workload.selected) or 1)
        )

    def plan(
        self,
        name: str,
        workload: Workload,
        simulated: bool,
        concurrency: int,
        callable_endpoints: Sequence[Endpoint] = (),
    ) -> Plan:
        """`callable_endpoints` are all those that users' Python might turn out to call."""
        tallies = list(self._tallies.values())
        groups = self._groups()
        calls: dict[Role, int] = dict.fromkeys(EXPERIMENT_ROLES, 0)
        for group in groups:
            calls[group.role] += group.calls
        metered = list(self._case_tallies.values())
        likely = [likely_total(tallies), *(tally.likely_usd for tally in metered)]
        metered_worst = [tally.worst_usd for tally in metered]
        no_estimates = [tally.notice() for tally in metered]
        simulated |= any(group.simulated for group in groups)
        estimate = to_usd(sum_if_known(likely))
        return Plan(
            name=name,
            simulated=simulated,
            cases=len(workload.selected),
            cases_left=self._coverage.cases,
            calls=calls,
            estimate_usd=estimate,
            worst_case_usd=to_usd(sum_if_known([worst_total(tallies), *metered_worst])),
            worst_case_with_retries_usd=to_usd(
                sum_if_known([worst_with_retries(tallies), *metered_worst])
            ),
            spent_usd=to_usd(self._state.budget.used().usd),
            held_usd=to_usd(self._held()),
            attempts_made=len(self._state.ledger.entries),
            limits={limit.name: describe(limit, limit.value) for limit in self._limits},
            groups=groups,
            warnings=[
                *workload.notices,
                *filter(None, no_estimates),
                *self._about_limits(concurrency),
                *dict.fromkeys(self._about_endpoints(callable_endpoints)),
                *self._about_earlier_runs(),
                *self._batches.about_open_batches(),
                *self._batches.about_time_guard(workload),
            ],
            batches=self._batches.plan(estimate),
        )

    def _held(self) -> int:
        return sum(entry.committed for entry in self._state.ledger.open_entries())

    def _add(self, call: PlannedCall) -> None:
        if call.endpoint not in self.endpoints:
            self.endpoints.append(call.endpoint)
        if call.is_in_a_batch:
            self._batches.add_open_item(call)
            return
        if call.accepted:
            self._jobs_to_collect += 1
            return
        key = call.purpose.role, call.endpoint
        if key not in self._tallies:
            self._tallies[key] = self._batches.new_tally(call.endpoint)
        estimate = self._tallies[key].add(call)
        self._coverage.add_call(call.purpose.role, estimate)
        self._batches.add(call, estimate)

    def _add_case(self, planned: PlannedCase) -> None:
        if planned.arm not in self._case_tallies:
            self._case_tallies[planned.arm] = CaseTally(planned)
            self._batches.add_metered(planned.arm)
        self._coverage.add_call("arm", self._case_tallies[planned.arm].add(planned))

    def _groups(self) -> list[PlanGroup]:
        """By role and model. A command or job arm has a row of its own, whatever its price."""
        by_role: dict[Role, dict[str, list[Tally]]] = {role: {} for role in EXPERIMENT_ROLES}
        for (role, endpoint), tally in self._tallies.items():
            by_role[role].setdefault(endpoint.name_in_plan, []).append(tally)
        groups = [metered_group(tally) for tally in self._case_tallies.values()]
        for role, by_model in by_role.items():
            groups += [group_of(role, tallies) for tallies in by_model.values()]
        return groups

    def _about_limits(self, concurrency: int) -> Iterator[Notice]:
        batched = [tally.endpoint.frozen.batched for tally in self._tallies.values()]
        all_are_batched = bool(batched) and all(batched) and not self._case_tallies
        costs_are_assumed = any(tally.assumed for tally in self._tallies.values())
        for limit in self._limits:
            if notice := self._coverage.notice(limit, costs_are_assumed):
                yield notice
            if limit.measure == "unknown" and limit.value < concurrency and not all_are_batched:
                most = counted(max(limit.value, 1), "call")
                message = f"{limit.name} also allows only {most} to be open at once."
                yield Notice("concurrency_limited", message)

    def _about_endpoints(self, callable_endpoints: Sequence[Endpoint]) -> Iterator[Notice]:
        has_token_limit = any(limit.measure == "tokens" for limit in self._limits)
        planned = dict.fromkeys(tally.endpoint for tally in self._tallies.values())
        for endpoint in planned:
            yield from about_holds(endpoint, has_token_limit)
        if any(tally.guessed for tally in self._tallies.values()):
            for endpoint in callable_endpoints:
                if endpoint not in planned:
                    yield from about_doubts(endpoint, has_token_limit)

    def _about_earlier_runs(self) -> Iterator[Notice]:
        left_behind = len(self._state.saved_calls.jobs) - self._jobs_to_collect
        if left_behind:
            yield Notice(
                "jobs_unpolled",
                f"This run will not poll {counted(left_behind, 'accepted job')}, whose cost stays "
                "held. If an edit left them behind, settle them with reconcile.",
            )
        unpriced = whole_total(self._state).attempts.unpriced
        if unpriced:
            attempts = counted(unpriced, "unpriced attempt")
            yield Notice("unpriced", f"The {attempts} so far count as no dollars.")
