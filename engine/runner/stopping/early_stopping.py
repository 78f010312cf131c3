"""What a session needs in order to plan and run an experiment that may stop early."""

from bisect import bisect_right
from collections.abc import Iterator

from msgspec.structs import replace

from ....journal.design import Design
from ....projections.comparison.stopping.case_order import CaseOrder
from ....projections.folds.revisions import FiledCase
from ....projections.folds.state import State
from ....projections.formatting import Notice, counted
from ....projections.stats.stopping import FIRST_LOOK
from ...experiment.load import Experiment
from ...paying.paid_path import PaidPath
from ...work.case_task import CaseTask
from ...work.context import History, planned_calls
from ...work.workload import Task, Workload
from .stopping_source import OrderedWork, StoppingSource
from .waves import wave_ends


def in_full(experiment: Experiment) -> Experiment:
    """As if its file had no `decide.stop_early`."""
    settings = experiment.settings
    if settings.decide is None:
        return experiment
    decide = replace(settings.decide, stop_early=False)
    return replace(experiment, settings=replace(settings, decide=decide))


class StoppingPlan:
    def __init__(self, work: OrderedWork, workload: Workload, history: History) -> None:
        self._work = work
        state = _knowing_cases(history.state, workload)
        # This source only reads the saved results, for the plan.
        rehearsed = StoppingSource(work, state, journal=lambda _: None)
        self.tasks: list[Task] = []
        """The most that the run may do."""
        self.waves: dict[Task, int] = {}
        """For each of those, the wave of batches that it is in."""
        for place, task in rehearsed.tasks_at_most():
            if place < work.allowed:
                self.tasks.append(task)
                self.waves[task] = bisect_right(work.waves, place) if rehearsed.may_stop else 0
            else:
                planned_calls(task.do, history)  # A mistake in a later case should show now.
        self._stops = rehearsed.stops
        self._may_stop = rehearsed.may_stop

    @classmethod
    def of(
        cls,
        workload: Workload,
        history: History,
        pilot: int | None,
        concurrency: int,
        batched: bool,
    ) -> "StoppingPlan | None":
        """None unless the design asks for it."""
        design = workload.design
        if not isinstance(design, Design) or not (design.decide and design.decide.stop_early):
            return None
        order = CaseOrder(design, [case.id for case in workload.cases])
        tasks: list[CaseTask] = []
        for case in order.cases:
            (task,) = workload.tasks(workload.cases[case])
            assert isinstance(task, CaseTask)
            tasks.append(task)
        allowed = min(pilot or len(tasks), len(tasks))
        waves = wave_ends(order) if batched else ()
        state = history.state
        began = state.tries.stretch_began if state.tries.is_waiting else state.position + 1
        work = OrderedWork(design, order, tasks, allowed, concurrency, began, waves)
        return cls(work, workload, history)

    def source(self, paid_path: PaidPath) -> StoppingSource:
        """For a run that has been opened."""
        return StoppingSource(self._work, paid_path.state, paid_path.recorder.append)

    def notices(self) -> Iterator[Notice]:
        units = len(self._work.order.units)
        if units <= FIRST_LOOK:
            unit = "cluster" if self._work.design.clusters else "case"
            yield Notice(
                "cannot_stop_early",
                f"decide.stop_early first looks after {counted(FIRST_LOOK, unit)}, so with "
                f"{units:,} it saves nothing.",
            )

    def outlook(self) -> str | None:
        """What the plan's figures mean, given the stops that there are and may be."""
        sentences: list[str] = []
        for arm, stop in self._stops.items():
            cases = f"{stop.event.cases:,} of {counted(stop.event.of_cases, 'case')}"
            sentences.append(f'"{arm}" stops at {cases}, on the saved results.')
        if self._stops:
            sentences.append("--in-full takes in the rest.")
        if self._may_stop and self.tasks:
            sentences.append("The run may stop early, and then makes fewer calls than these.")
            if len(self._work.waves) > 1:
                ends = ", ".join(f"{end:,}" for end in self._work.waves[:-1])
                sentences.append(f"Batches go in waves, with a look after {ends} cases.")
        return " ".join(sentences) or None


def _knowing_cases(state: State, workload: Workload) -> State:
    """Before its run, the journal does not have the ids of new cases. Their fields are not read."""
    cases = {case.content: FiledCase(case.id, position=0) for case in workload.cases}
    return replace(state, revisions=replace(state.revisions, cases=cases | state.revisions.cases))
