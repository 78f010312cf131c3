"""The plan's part on batches: both prices, what cannot be batched, and how many batch rounds."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ....journal.design import Design
from ....journal.events import Role
from ....journal.limits import Limit
from ....journal.money import Usd, to_pico, to_usd
from ....projections.folds.state import State
from ....projections.formatting import Notice, counted
from ...endpoints.endpoint import Endpoint
from ...paying.planned_call import PlannedCall
from ...work.batching import Batching
from ...work.workload import Workload
from .batch_round_advice import BatchRoundAdvice
from .batch_rounds import BatchRounds
from .estimates import Estimate, Tally

_NOT_FOR_BATCH_ROUNDS = ("seconds", "unknown")


class NotBatched(Struct, frozen=True):
    model: str
    """Or an arm that is metered, a command or a job."""
    reason: str


class BatchPlan(Struct, frozen=True, kw_only=True):
    in_use: bool
    """Whether this run sends any of its calls in batches."""
    direct_usd: Usd | None
    """The plan's estimate, if no call were batched."""
    batched_usd: Usd | None
    """The same, with `--batch`."""
    not_batched: list[NotBatched]
    """What is called directly even then."""
    rounds: int | None
    """A forecast, if batches are in use. A run that stops early takes fewer."""
    least_rounds: int | None
    """With room under the limits for every hold."""


class BatchPlanner:
    """Is given each planned call, and prices it the other way too."""

    def __init__(self, batching: Batching, state: State, limits: Sequence[Limit], now: int) -> None:
        """`limits` are those that can hold calls back."""
        self._batching = batching
        self._with_flag = batching.with_flag()
        self._state = state
        self._now = now
        self._tallies: dict[tuple[Role, Endpoint], Tally] = {}
        self._more_if: Counter[str] = Counter()
        """What the estimate would rise by, if it were "direct" or "batched"."""
        self._reasons: dict[NotBatched, None] = {}
        self._is_of_interest = False
        self._awaited_items = 0
        self._batched_arms: dict[str | None, None] = {}
        self._has_batch_rounds = batching.is_in_use or bool(state.batches.open)
        self._rounds = BatchRounds(
            [each for each in limits if each.measure not in _NOT_FOR_BATCH_ROUNDS]
        )

    def new_tally(self, endpoint: Endpoint) -> Tally:
        """Calls use the same tokens in a batch as outside one, so either kind measures both."""
        other = endpoint.direct or self._with_flag.twin_of(endpoint)
        return Tally(endpoint, self._state.observed_costs, self._now, other)

    def add(self, call: PlannedCall, estimate: Estimate) -> None:
        direct = call.endpoint.direct or call.endpoint
        reason = self._why_not(call, direct)
        if reason:
            self._reasons[NotBatched(direct.name_in_plan, reason)] = None
        self._is_of_interest |= reason is None or self._batching.is_asked_for(direct)

        batched = direct if reason else self._with_flag.endpoint_for(direct, call.request)
        for way, endpoint in ("direct", direct), ("batched", batched):
            if endpoint is not call.endpoint:
                other = self._estimate(replace(call, endpoint=endpoint))
                self._more_if[way] += other.likely.usd - estimate.likely.usd
        if self._has_batch_rounds:
            self._add_to_batch_rounds(call, estimate)

    def add_open_item(self, call: PlannedCall) -> None:
        """It is held already, but its batch is a batch round to wait for."""
        self._awaited_items += 1
        direct = call.endpoint.direct or call.endpoint
        twin = self._with_flag.twin_of(direct)
        if twin is not None:
            self._is_of_interest = True
            call = replace(call, endpoint=twin, accepted=False)
            self._add_to_batch_rounds(call, self._estimate(call))

    def add_metered(self, arm: str) -> None:
        self._reasons[NotBatched(arm, "a program makes its calls")] = None
        self._is_of_interest |= self._batching.by_default

    def end_task(self, wave: int) -> None:
        self._rounds.end_task(wave)

    def plan(self, estimate_usd: Usd | None) -> BatchPlan | None:
        """None if nothing that is owed can be batched, and nothing was asked to be."""
        if not self._is_of_interest:
            return None
        in_use = self._rounds.least > 0
        return BatchPlan(
            in_use=in_use,
            direct_usd=_plus(estimate_usd, self._more_if["direct"]),
            batched_usd=_plus(estimate_usd, self._more_if["batched"]),
            not_batched=list(self._reasons),
            rounds=BatchRoundAdvice(self._rounds, self._state).rounds() if in_use else None,
            least_rounds=self._rounds.least if in_use else None,
        )

    def about_batch_rounds(self, share_left: float) -> Iterator[Notice]:
        """`share_left` is that of the cases which are still to do."""
        if self._rounds.least:
            yield from BatchRoundAdvice(self._rounds, self._state).notices(share_left)

    def about_open_batches(self) -> Iterator[Notice]:
        left_behind = len(self._state.batches.waiting) - self._awaited_items
        if left_behind > 0:
            yield Notice(
                "batches_left_behind",
                f"Open batches have {counted(left_behind, 'call')} that this run does not need, "
                "whose cost stays held until they are collected. If an edit left them behind, "
                "`evalledger cancel` stops those that have not run.",
            )

    def about_time_guard(self, workload: Workload) -> Iterator[Notice]:
        rule = workload.design.decide if isinstance(workload.design, Design) else None
        if rule is None or rule.max_time_ratio is None or not self._batched_arms:
            return
        arms = ", ".join(f'"{arm}"' for arm in self._batched_arms)
        yield Notice(
            "batched_untimed",
            f"Batched answers have no time, so decide.max_time_ratio cannot be checked for {arms}, "
            "and the decision cannot pass. Give the arms' models batch: false.",
        )

    def _why_not(self, call: PlannedCall, direct: Endpoint) -> str | None:
        if self._with_flag.twin_of(direct) is None:
            return self._with_flag.why_not(direct) or "it has batch: false"
        if call.guessed and not call.is_a_step:
            return "Python waits for its replies"
        if not direct.may_batch(call.request):
            return "some calls' own params ask for another service"
        return None

    def _estimate(self, call: PlannedCall) -> Estimate:
        key = call.purpose.role, call.endpoint
        if key not in self._tallies:
            self._tallies[key] = self.new_tally(call.endpoint)
        return self._tallies[key].add(call)

    def _add_to_batch_rounds(self, call: PlannedCall, estimate: Estimate) -> None:
        self._rounds.add(call, estimate)
        if call.purpose.role == "arm" and call.endpoint.frozen.batched:
            self._batched_arms[call.purpose.arm] = None


def _plus(usd: Usd | None, picodollars: int) -> Usd | None:
    return None if usd is None else to_usd(to_pico(usd) + picodollars)
