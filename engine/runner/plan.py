"""The plan: the calls still owed, what they are likely to cost, and the worst they could."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...journal.events import EXPERIMENT_ROLES, Role
from ...journal.limits import Limit
from ...journal.money import Usd, to_usd
from ...journal.usage import Usage
from ...projections.folds.budget import NOTHING, Amount, describe, wanted
from ...projections.folds.state import State
from ...projections.formatting import Notice, counted
from ..endpoints.endpoint import BYTES_PER_TOKEN, Endpoint
from ..paying.planned_call import PlannedCall
from ..work.context import History
from ..work.workload import Task, Workload

ASSUMED_OUTPUT_TOKENS = 300
_AMPLE = 20
"""A limit this many times the worst case has room for any retries."""


class PlanGroup(Struct, frozen=True, kw_only=True):
    role: Role
    model: str
    calls: int
    estimate_usd: Usd | None
    worst_case_usd: Usd | None
    basis: str
    simulated: bool
    price: str
    """Where the price comes from, with the name that the table matched."""


class Plan(Struct, frozen=True, kw_only=True):
    """A dollar figure is None if a model is unpriced. The worst case is None where Python decides the calls."""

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

    @property
    def total_calls(self) -> int:
        return sum(self.calls.values())


class _Tally:
    """The owed calls of one role to one endpoint."""

    def __init__(self) -> None:
        self.calls = self.estimate = self.worst = self.with_retries = 0
        self.measured: dict[int, int] = {}
        self.assumed = self.guessed = False


class Planner:
    def __init__(
        self,
        workload: Workload,
        books: History,
        tasks: Sequence[Task],
        limits: Sequence[Limit],
        now: int,
    ) -> None:
        """Going through every owed call also finds every mistake in the cases, before anything is sent."""
        self._workload, self._state, self._limits, self._now = workload, books.state, limits, now
        self._tallies: dict[tuple[Role, Endpoint], _Tally] = {}
        self.endpoints: dict[tuple[Role, Endpoint], None] = {}
        """Everything that the run is expected to call."""
        self._cases: dict[str, None] = {}
        self._reattached = 0
        self._fit: dict[tuple[Limit, bool], int] = {}
        """For a limit that will not last, how many cases it covers: at worst, and at the estimate."""
        totals: dict[bool, dict[Role, Amount]] = {True: {}, False: {}}
        for task in tasks:
            for owed in task.owed(books):
                role = owed.purpose.role
                self.endpoints[role, owed.endpoint] = None
                for worst, amount in zip((True, False), self._count(owed), strict=True):
                    totals[worst][role] = totals[worst].get(role, NOTHING) + amount
            for limit, worst in ((limit, worst) for limit in limits for worst in totals):
                if (limit, worst) not in self._fit and wanted(limit, totals[worst]) > _room(
                    self._state, limit
                ):
                    self._fit[limit, worst] = len(self._cases) - (task.case.id in self._cases)
            self._cases[task.case.id] = None
        self.limits_are_near = any(t.guessed for t in self._tallies.values()) or any(
            wanted(limit, totals[True]) * _AMPLE > _room(self._state, limit) for limit in limits
        )
        """If not, cases need make no claims, though every attempt must still fit."""
        for role, endpoint in self._tallies:
            workload.catalog.require_price(endpoint, role, limits)

    def _count(self, owed: PlannedCall) -> tuple[Amount, Amount]:
        """Add a call to its tally, and return its worst and its likely amount."""
        if owed.reattach:
            self._reattached += 1
            return NOTHING, NOTHING
        key = owed.purpose.role, owed.endpoint
        tally = self._tallies.get(key) or self._tallies.setdefault(key, _Tally())
        worst, seen = (
            owed.worst(self._state.observed_costs),
            owed.sample(self._state.observed_costs),
        )
        if seen:
            likely = Amount(seen.cost // seen.calls, 1, seen.tokens // seen.calls)
            tally.measured[id(seen)] = seen.calls
        else:
            likely, tally.assumed = self._assumed(owed, worst), True
        tally.calls += 1
        tally.estimate += likely.usd
        tally.worst += max(worst.usd, likely.usd)
        tally.with_retries += (
            max(worst.usd, likely.usd) * owed.endpoint.attempts * (1 + owed.askable_twice)
        )
        tally.guessed |= owed.guessed
        return worst, likely

    def _assumed(self, owed: PlannedCall, worst: Amount) -> Amount:
        endpoint = owed.endpoint
        if endpoint.frozen.paths is not None or endpoint.max_tokens is None:
            return worst
        usual_answer = ASSUMED_OUTPUT_TOKENS * BYTES_PER_TOKEN
        size = max(
            owed.request_bytes - sum(max(size - usual_answer, 0) for size in owed.stand_ins), 0
        )
        usage = Usage(
            size // BYTES_PER_TOKEN, output=min(endpoint.max_tokens, ASSUMED_OUTPUT_TOKENS)
        )
        price = endpoint.frozen.price
        return Amount(price.cost(usage, self._now, {}) if price else 0, 1, usage.total)

    def plan(self) -> Plan:
        order = EXPERIMENT_ROLES
        tallies = sorted(self._tallies.items(), key=lambda item: order.index(item[0][0]))
        priced = all(endpoint.hold(0)[0] is not None for _, endpoint in self._tallies)
        bounded = priced and not any(tally.guessed for _, tally in tallies)
        merged: dict[tuple[Role, str], list[tuple[Endpoint, _Tally]]] = {}
        for (role, endpoint), tally in tallies:
            merged.setdefault((role, endpoint.frozen.model), []).append((endpoint, tally))
        return Plan(
            name=self._workload.catalog.experiment.path.stem,
            simulated=any(
                endpoint.simulated for endpoint in self._workload.catalog.frozen.values()
            ),
            cases=len(self._workload.selected),
            cases_left=len(self._cases),
            calls={role: sum(t.calls for (own, _), t in tallies if own == role) for role in order},
            estimate_usd=to_usd(sum(t.estimate for _, t in tallies)) if priced else None,
            worst_case_usd=to_usd(sum(t.worst for _, t in tallies)) if bounded else None,
            worst_case_with_retries_usd=to_usd(sum(t.with_retries for _, t in tallies))
            if bounded
            else None,
            spent_usd=to_usd(self._state.budget.used().usd),
            attempts_made=len(self._state.ledger.entries),
            limits={limit.name: describe(limit, limit.value) for limit in self._limits},
            groups=[_group(role, model, parts) for (role, model), parts in merged.items()],
            warnings=[*self._workload.notices, *self._notices()],
        )

    def _notices(self) -> Iterator[Notice]:
        for limit in self._limits:
            yield from self._coverage_notice(limit)
            if (
                limit.measure == "unknown"
                and limit.value < self._workload.catalog.experiment.settings.concurrency
            ):
                most = counted(max(limit.value, 1), "call")
                yield Notice(
                    "concurrency_limited",
                    f"{limit.name} also allows only {most} to be open at once.",
                )
        for endpoint in dict.fromkeys(endpoint for _, endpoint in self._tallies):
            name, (usd, tokens) = endpoint.frozen.model, endpoint.hold(0)
            if usd is None:
                yield Notice("unpriced", f'"{name}" is unpriced, so its cost will not be known.')
            if not tokens and any(limit.measure == "tokens" for limit in self._limits):
                yield Notice(
                    "no_token_hold",
                    f'Give "{name}" max_tokens, or its first calls may pass a token limit.',
                )
        if unpolled := len(self._state.saved_calls.jobs) - self._reattached:
            said = (
                f"This run will not poll {counted(unpolled, 'accepted job')}, whose cost stays held"
            )
            yield Notice(
                "jobs_unpolled", f"{said}. If an edit left them behind, settle them with reconcile."
            )
        if unpriced := sum(entry.unpriced for entry in self._state.ledger.entries.values()):
            yield Notice(
                "unpriced",
                f"The {counted(unpriced, 'unpriced attempt')} so far count as no dollars.",
            )

    def _coverage_notice(self, limit: Limit) -> Iterator[Notice]:
        worst, likely = self._fit.get((limit, True)), self._fit.get((limit, False))
        assumed = any(tally.assumed for tally in self._tallies.values())
        subject, left = (
            f"{limit.name} ({describe(limit, limit.value)})",
            counted(len(self._cases), "case"),
        )
        if likely is not None and assumed and worst is not None and worst < likely:
            text = f"covers about {worst:,} of the {left} left at their worst case, and {likely:,} at the estimate"
            yield Notice("limit_covers_few", f"{subject} {text}.")
        elif likely is not None:
            yield Notice(
                "limit_covers_few", f"{subject} covers about {likely:,} of the {left} left."
            )
        elif worst == 0 and assumed:
            yield Notice(
                "limit_covers_few", f"{subject} is below one case's worst case, so none can start."
            )


def _room(state: State, limit: Limit) -> int:
    fresh = limit.scope.endswith("per_run") or limit.measure == "seconds"
    return limit.value if fresh else max(limit.value - state.budget.used_of(limit), 0)


def _group(role: Role, model: str, parts: Sequence[tuple[Endpoint, _Tally]]) -> PlanGroup:
    priced = all(endpoint.hold(0)[0] is not None for endpoint, _ in parts)
    guessed, price = any(tally.guessed for _, tally in parts), parts[0][0].frozen.price
    return PlanGroup(
        role=role,
        model=model,
        calls=sum(tally.calls for _, tally in parts),
        estimate_usd=to_usd(sum(tally.estimate for _, tally in parts)) if priced else None,
        worst_case_usd=to_usd(sum(tally.worst for _, tally in parts))
        if priced and not guessed
        else None,
        simulated=parts[0][0].frozen.simulated,
        basis="; ".join(dict.fromkeys(basis for part in parts for basis in _bases(*part))),
        price="unpriced"
        if price is None
        else f"{price.source}, {price.matched}"
        if price.matched
        else price.source,
    )


def _bases(endpoint: Endpoint, tally: _Tally) -> Iterator[str]:
    if tally.measured:
        yield f"measured: mean of {counted(sum(tally.measured.values()), 'call')}"
    if tally.assumed and (endpoint.frozen.paths is not None or endpoint.max_tokens is None):
        yield "assumed: max_usd"
    elif tally.assumed:
        yield f"assumed: {min(endpoint.max_tokens or 0, ASSUMED_OUTPUT_TOKENS)} tokens out"
    if tally.guessed:
        yield "Python decides the calls"
