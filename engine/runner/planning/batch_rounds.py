"""How many batch rounds a run is likely to take.

Each lets in as many tasks as have worst cases that fit under the limits, and waits for all their
calls. Those cost less than their holds, which frees room for the next. A call that needs another's
reply, as a judge needs an answer, is at a later *stage*, and goes in a later round whatever the
limits. A run that may stop early also finishes each *wave* of cases before it starts the next.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ....journal.events import Role
from ....journal.limits import Limit
from ....projections.folds.budget import wanted
from ...endpoints.endpoint import Endpoint
from ...paying.planned_call import CALLS_OF_UNTRIED_PYTHON, PlannedCall
from .estimates import Estimate


class Load(Struct, gc=False):
    """Some calls, in the measure of one limit."""

    calls: int = 0
    batched: int = 0
    reserved: int = 0
    """The room that they take when their task is let in."""
    untried: int = 0
    """More of that, until some tool loop has finished and shown how long one is."""
    hold: int = 0
    """The room that they take once the answers that they quote exist."""
    cost: int = 0


class Source(Struct, frozen=True):
    wave: int
    stage: int
    role: Role
    endpoint: Endpoint
    stand_ins: tuple[int, ...]

    @property
    def keeps_its_room(self) -> bool:
        """For the whole round. A direct call that waits for nothing settles at once."""
        return self.stage > 0 or self.endpoint.frozen.batched


class Forecast(Struct, frozen=True):
    rounds: int
    finishes: bool
    """False if the limit is likely to pause the run after those."""


_Stages = list[Load]
"""Those that one task has left."""


class BatchRounds:
    """Is given the calls of each task in turn."""

    def __init__(self, limits: Sequence[Limit]) -> None:
        self.loads: dict[Limit, dict[Source, Load]] = {limit: {} for limit in limits}
        self._waves: dict[Limit, dict[int, list[_Stages]]] = {limit: {} for limit in limits}
        """The tasks of each."""
        self._depths: Counter[int] = Counter()
        """By wave, how many of its stages have batched calls."""
        self._calls: list[tuple[PlannedCall, Estimate]] = []

    @property
    def least(self) -> int:
        """With room for every hold."""
        return self._depths.total()

    def add(self, call: PlannedCall, estimate: Estimate) -> None:
        self._calls.append((call, estimate))

    def end_task(self, wave: int) -> None:
        calls, self._calls = self._calls, []
        if not calls:
            return
        sources = list(_sources([call for call, _ in calls], wave))
        for source in sources:
            if source.endpoint.frozen.batched:
                self._depths[wave] = max(self._depths[wave], source.stage + 1)
        depth = max(source.stage for source in sources) + 1
        for limit, by_source in self.loads.items():
            stages = [Load() for _ in range(depth)]
            for (call, estimate), source in zip(calls, sources, strict=True):
                for load in stages[source.stage], by_source.setdefault(source, Load()):
                    _add_to(load, limit, source, estimate, call.untried)
            self._waves[limit].setdefault(wave, []).append(stages)

    def under(self, limit: Limit, room: int) -> Forecast:
        rehearsal = _Rehearsal(room)
        finishes = all(rehearsal.finishes(tasks) for tasks in self._waves[limit].values())
        return Forecast(rehearsal.rounds, finishes)


class _Rehearsal:
    """Lets tasks in as `Reservations` does, and has each call cost its estimate."""

    def __init__(self, room: int) -> None:
        self.rounds = 0
        self._room = room
        self._any_finished = False

    def finishes(self, tasks: Sequence[_Stages]) -> bool:
        waiting = deque(tasks)
        begun: list[_Stages] = []
        while waiting or begun:
            going = begun + self._let_in(waiting, begun)
            self._room -= sum(stages[0].cost for stages in going)
            if not going or self._room < 0:
                return False
            self.rounds += any(stages[0].batched for stages in going)
            begun = self._after_their_batch_round(going)
        return True

    def _let_in(self, waiting: deque[_Stages], begun: Sequence[_Stages]) -> list[_Stages]:
        room = self._room - sum(load.hold for stages in begun for load in stages)
        let_in: list[_Stages] = []
        while waiting and self._worst_case(waiting[0]) <= room:
            room -= self._worst_case(waiting[0])
            let_in.append(waiting.popleft())
        is_idle = not begun and not let_in
        if is_idle and self._any_finished and _one_call_at_a_time(waiting[0]) <= room:
            let_in.append(waiting.popleft())
        return let_in

    def _worst_case(self, stages: _Stages) -> int:
        untried = 0 if self._any_finished else sum(load.untried for load in stages)
        return untried + sum(load.reserved for load in stages)

    def _after_their_batch_round(self, going: Sequence[_Stages]) -> list[_Stages]:
        """Direct calls at the end of a task take no round, and free their room at once."""
        unfinished: list[_Stages] = []
        for _, *later in going:
            if any(load.batched for load in later):
                unfinished.append(later)
            else:
                self._room -= sum(load.cost for load in later)
                self._any_finished = True
        return unfinished


def _one_call_at_a_time(stages: _Stages) -> int:
    gaps = [(load.hold - load.cost) // load.calls for load in stages if load.calls]
    return sum(load.cost for load in stages) + max(gaps)


def _add_to(load: Load, limit: Limit, source: Source, estimate: Estimate, untried: bool) -> None:
    cost = wanted(limit, {source.role: estimate.likely})
    worst = hold = cost
    if source.keeps_its_room:
        worst = wanted(limit, {source.role: estimate.worst})
        hold = wanted(limit, {source.role: estimate.likely_hold or estimate.worst})
    load.calls += 1
    load.batched += source.endpoint.frozen.batched
    load.reserved += worst
    load.untried += worst * (CALLS_OF_UNTRIED_PYTHON - 1) if untried else 0
    load.hold += hold
    load.cost += cost


def _sources(calls: Sequence[PlannedCall], wave: int) -> Iterator[Source]:
    """For each of a task's calls. Those of an answer come before those that grade it."""
    steps: Counter[tuple[int | None, str | None]] = Counter()
    """By repeat and arm, the batched calls of that answer."""
    for call in calls:
        purpose = call.purpose
        stage = steps[purpose.repeat, purpose.arm]
        if purpose.role == "arm":
            steps[purpose.repeat, purpose.arm] += call.endpoint.frozen.batched
        elif purpose.role == "panel" and call.stand_ins:
            # It waits for the baseline's answer too.
            of_repeat = [count for (repeat, _), count in steps.items() if repeat == purpose.repeat]
            stage = max(of_repeat, default=0)
        yield Source(wave, stage, purpose.role, call.endpoint, call.stand_ins)
