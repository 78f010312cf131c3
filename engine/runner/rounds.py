"""How many rounds of batches a run is likely to take.

A round sends as many calls as have holds that fit under the limits, and waits for them all. They
then cost less than their holds, which frees room for the next. A call that needs another's reply,
as a judge needs an answer, is at a later *stage*, and goes in a later round whatever the limits.
A run that may stop early also finishes each *wave* of cases before it starts the next.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...journal.events import Role
from ...journal.limits import Limit
from ...projections.folds.budget import wanted
from ..endpoints.endpoint import Endpoint
from ..paying.planned_call import PlannedCall
from .estimates import Estimate


class Load(Struct, gc=False):
    """Some calls, in the measure of one limit."""

    batched: int = 0
    """How many of them go in a batch."""
    hold: int = 0
    """Of those."""
    cost: int = 0
    """What all of them are likely to keep."""


_Stages = list[Load]
"""Those that one task has left."""


class Source(Struct, frozen=True):
    wave: int
    stage: int
    role: Role
    endpoint: Endpoint


class Forecast(Struct, frozen=True):
    rounds: int
    finishes: bool
    """False if the limit is likely to pause the run after those."""


class Rounds:
    """Is given the calls of each task in turn."""

    def __init__(self, limits: Sequence[Limit]) -> None:
        self._depths: Counter[int] = Counter()
        """By wave, how many of its stages have batched calls."""
        self.loads: dict[Limit, dict[Source, Load]] = {limit: {} for limit in limits}
        self._waves: dict[Limit, dict[int, list[_Stages]]] = {limit: {} for limit in limits}
        """The tasks of each."""
        self._calls: list[tuple[PlannedCall, Estimate]] = []

    @property
    def least(self) -> int:
        """With room for every hold."""
        return self._depths.total()

    def add(self, call: PlannedCall, estimate: Estimate) -> None:
        self._calls.append((call, estimate))

    def end_task(self, wave: int) -> None:
        calls, self._calls = self._calls, []
        stages = list(_stages([call for call, _ in calls]))
        for (call, _), stage in zip(calls, stages, strict=True):
            if call.endpoint.frozen.batched:
                self._depths[wave] = max(self._depths[wave], stage + 1)
        if not calls:
            return
        for limit, by_source in self.loads.items():
            of_task = [Load() for _ in range(max(stages) + 1)]
            for (call, estimate), stage in zip(calls, stages, strict=True):
                source = Source(wave, stage, call.purpose.role, call.endpoint)
                for load in of_task[stage], by_source.setdefault(source, Load()):
                    _add_to(load, limit, call, estimate)
            self._waves[limit].setdefault(wave, []).append(of_task)

    def under(self, limit: Limit, room: int) -> Forecast:
        rounds = 0
        for tasks in self._waves[limit].values():
            waiting = deque(tasks)
            while waiting:
                sent = _take_what_fits(waiting, room)
                if not sent:
                    return Forecast(rounds, finishes=False)
                rounds += any(stages[0].batched for stages in sent)
                room -= sum(stages[0].cost for stages in sent)
                waiting.extendleft(stages[1:] for stages in reversed(sent) if stages[1:])
        return Forecast(rounds, finishes=True)


def _take_what_fits(waiting: deque[_Stages], room: int) -> list[_Stages]:
    sent: list[_Stages] = []
    while waiting and _needed(waiting[0][0]) <= room:
        room -= _needed(waiting[0][0])
        sent.append(waiting.popleft())
    return sent


def _needed(load: Load) -> int:
    return max(load.hold, load.cost)


def _add_to(load: Load, limit: Limit, call: PlannedCall, estimate: Estimate) -> None:
    role = call.purpose.role
    load.cost += wanted(limit, {role: estimate.likely})
    if call.endpoint.frozen.batched:
        load.batched += 1
        load.hold += wanted(limit, {role: estimate.likely_hold})


def _stages(calls: Sequence[PlannedCall]) -> Iterator[int]:
    """For each of a task's calls, how many rounds it must wait. An answer's calls come first."""
    steps: Counter[tuple[int | None, str | None]] = Counter()
    """By repeat and arm, the batched calls of that answer."""
    for call in calls:
        purpose = call.purpose
        answer = purpose.repeat, purpose.arm
        if purpose.role == "arm":
            yield steps[answer]
            steps[answer] += call.endpoint.frozen.batched
        elif purpose.role == "panel" and call.stand_ins:
            # It waits for the baseline's answer too.
            of_repeat = [count for (repeat, _), count in steps.items() if repeat == purpose.repeat]
            yield max(of_repeat, default=0)
        else:
            yield steps[answer]
