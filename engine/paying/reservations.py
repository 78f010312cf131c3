"""Reservations: what makes a pause leave whole tasks, such as a case with all its grading.

Admission alone keeps a limit, but it would let a run start every task and finish none. So a task
starts only when the worst case of its calls fits beside what the running tasks have reserved. As
each of its attempts begins, the attempt's hold takes the place of that much of the reservation.

Near a limit, no worst case fits. Then tasks run one at a time, and each starts only if there is
room for the highest costs seen so far.

A task that waits for a batch keeps its reservation until the batch round ends. The first task that
does not fit beside those ends its intake, and nothing is refused, since the batch may make room.

A reservation is only a forecast, and is not journaled. Every attempt must still be admitted.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import get_args

from ...journal.events import Role
from ...projections.folds.budget import NOTHING, Amount, Demand, total_usd
from ...projections.folds.observed_costs import ObservedCosts
from .admission import Admission, Paused
from .budget_admission import BudgetAdmission
from .planned_call import Planned, serial_demand, worst_demand
from .trials import Trials


class Reservation:
    """The room that is set aside for the calls which one running task has yet to make."""

    def __init__(self, own: Demand, total: dict[Role, Amount], may_call_panel: bool) -> None:
        """`total` is that of all running tasks, and is kept in step with this one."""
        self.may_call_panel = may_call_panel
        self.waits_for_batch = False
        self._own: dict[Role, Amount] = {}
        self._total = total
        for role, amount in own.items():
            self.add(role, amount)

    def add(self, role: Role, amount: Amount) -> None:
        self._own[role] = self._own.get(role, NOTHING) + amount
        self._total[role] += amount

    def take(self, role: Role, hold: Amount) -> Amount:
        """Give up the room for an attempt that now has a hold. Returns how much that was."""
        if role not in self._own:
            return NOTHING
        before = self._own[role]
        self._own[role] = before - hold
        taken = before - self._own[role]
        self._total[role] -= taken
        return taken

    def clear(self) -> None:
        for role, amount in self._own.items():
            self._total[role] -= amount
        self._own = {}


class Reservations:
    def __init__(
        self,
        admission: Admission,
        trials: Trials,
        observed: ObservedCosts,
        shared: BudgetAdmission | None = None,
    ) -> None:
        self._admission = admission
        self._shared = shared or BudgetAdmission(admission, None)
        self._trials = trials
        self._observed = observed
        self._reserved: dict[Role, Amount] = dict.fromkeys(get_args(Role), NOTHING)
        self._running_tasks = 0
        self._kept_for_batch_round: list[Reservation] = []
        self._batch_round_is_full = False

    async def reserve(
        self, calls: Sequence[Planned], strict: bool, has_begun: bool = False
    ) -> Reservation | None:
        """None if the task may not start. A strict task must fit at its very worst.

        One that `has_begun` was let in by an earlier batch round, and goes on as far as it can.
        """
        admission = self._admission
        if strict:
            second_asks = [call for call in calls if call.may_ask_again]
            calls = [*calls, *second_asks]
        while not admission.stopped:
            if admission.panel_exhausted:
                calls = [call for call in calls if call.purpose.role != "panel"]
            worst_case = worst_demand(calls, self._observed)
            # A task with an accepted job started in an earlier run, and collecting the job is free.
            if not calls or has_begun or any(call.accepted for call in calls):
                return self._reserve(worst_case)
            if admission.exhausted or self._batch_round_is_full:
                return None
            if self._running_tasks and any(call.awaits_trial(self._trials) for call in calls):
                # Its worst case means little until a running task has shown what such calls cost.
                await admission.next_change()
                continue
            real_calls = [call for call in calls if not call.is_simulated]
            if self._fits_beside_running_tasks(worst_case):
                usd = total_usd(worst_demand(real_calls, self._observed))
                running = self._running_tasks
                if self._shared.covers_another_task(usd, bool(running)):
                    return self._reserve(worst_case)
                was_granted = await self._shared.ask_for_another_task(usd, bool(running))
                if was_granted or self._running_tasks < running:
                    continue
            if self._running_tasks:
                await admission.next_change()
                continue
            if self._kept_for_batch_round:
                self._batch_round_is_full = True
                return None
            # Nothing else is running, so the task may make its calls one at a time.
            needed = worst_case if strict else serial_demand(calls, self._observed)
            limit = admission.limit_passed_by(needed)
            if limit is not None:
                # If it was the panel's limit, the next turn tries the task without the panel.
                admission.refuse(limit, needed, "the next case")
                continue
            demand_of = worst_demand if strict else serial_demand
            usd = total_usd(demand_of(real_calls, self._observed))
            if self._shared.covers(usd):
                return self._reserve(worst_case)
            with suppress(Paused):
                await self._shared.wait_or_refuse(usd, "the next case")
        return None

    def reserved_usd(self) -> int:
        return total_usd(self._reserved)

    def release(self, reservation: Reservation) -> None:
        """The task has ended."""
        self._running_tasks -= 1
        if reservation.waits_for_batch:
            self._kept_for_batch_round.append(reservation)
        else:
            reservation.clear()
        self._admission.announce_change()

    def end_batch_round(self) -> None:
        for reservation in self._kept_for_batch_round:
            reservation.clear()
        self._kept_for_batch_round = []
        self._batch_round_is_full = False

    def _fits_beside_running_tasks(self, demand: Demand) -> bool:
        together = dict(self._reserved)
        for role, amount in demand.items():
            together[role] += amount
        return self._admission.limit_passed_by(together) is None

    def _reserve(self, demand: Demand) -> Reservation:
        self._running_tasks += 1
        may_call_panel = self._admission.panel_exhausted is None
        return Reservation(demand, self._reserved, may_call_panel)
