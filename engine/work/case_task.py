"""One case from start to end: every arm answers it, then the graders and the panel see that."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...journal.units import Grade, Pair, Unit
from ...projections.folds.state import State
from ..experiment.cases import Case
from ..paying.admission import Paused
from .arms import Arm, ArmAnswer
from .context import Context, Work
from .grading.grader import AnswerToGrade, Columns, Grader, ReadsAnswers, as_read_by
from .grading.panel import PanelGrader
from .workload import Task, TaskState, state_of_units


class ArmWork(Struct, frozen=True):
    """An arm, and the units that follow from each of its answers."""

    arm: Arm
    skipped: frozenset[str]
    grade_specs: dict[Grader, str]
    pair_spec: str | None
    """None for the baseline, and when there is no panel."""


class CaseWork(Struct, frozen=True):
    """What is done for every case of an experiment."""

    arms: Sequence[ArmWork]
    baseline: str
    panel: PanelGrader | None
    columns: Columns
    repeats: range
    skipped_by: Mapping[Grader, frozenset[str]]
    """For each grader, the ids of the cases that it skips."""

    def specs(self) -> list[str]:
        """Of all the units that a case has in each repeat, if nothing skips it."""
        specs: list[str] = []
        for each in self.arms:
            specs += [each.arm.spec, *each.grade_specs.values()]
            if each.pair_spec:
                specs.append(each.pair_spec)
        return specs


class CaseTask(Task):
    __slots__ = ("_work",)  # There is one for every case.

    def __init__(self, work: CaseWork, case: Case) -> None:
        self._work = work
        self.case = case

    def without(self, arms: Collection[str]) -> "CaseTask":
        left = [each for each in self._work.arms if each.arm.name not in arms]
        return CaseTask(replace(self._work, arms=left), self.case)

    async def do(self, context: Context) -> None:
        await context.together([self._do_repeat(context, repeat) for repeat in self._work.repeats])

    async def _do_repeat(self, context: Context, repeat: int) -> None:
        arms = self._eligible_arms()
        answering = [self._answer(context, each.arm, repeat) for each in arms]
        answers = await context.together(answering)
        gradable: dict[str, ArmAnswer] = {}
        for each, answer in zip(arms, answers, strict=True):
            if answer and answer.gradable:
                gradable[each.arm.name] = answer
        grades = self._grades_left(context, repeat, gradable)
        pairs = self._pairs_left(context, repeat, gradable)
        await context.together([*grades, *pairs])
        if not all(answers):
            raise Paused

    async def _answer(self, context: Context, arm: Arm, repeat: int) -> ArmAnswer | None:
        """None if it was paused, in which case the other arms' answers are still graded."""
        try:
            return await arm.answer(context, self.case, repeat)
        except Paused:
            return None

    def _grades_left(
        self, context: Context, repeat: int, answers: Mapping[str, ArmAnswer]
    ) -> Iterator[Work[None]]:
        for name, grader, spec in self._grades(answers):
            if self._is_left(context, spec, repeat, answers[name]):
                target = self._to_grade(grader, spec, repeat, name, answers[name])
                yield grader.grade(context, target)

    def _pairs_left(
        self, context: Context, repeat: int, answers: Mapping[str, ArmAnswer]
    ) -> Iterator[Work[None]]:
        for name, panel, spec in self._pairs(answers):
            baseline = answers[self._work.baseline]
            if self._is_left(context, spec, repeat, baseline, answers[name]):
                target = self._to_grade(panel, spec, repeat, name, answers[name])
                baseline_value = as_read_by(panel, baseline.value)
                yield panel.compare(context, target, baseline_value, baseline.stand_ins)

    def _is_left(self, context: Context, spec: str, repeat: int, *answers: ArmAnswer) -> bool:
        # A plan writes nothing, so it can still see the grades of an answer that has lapsed.
        is_to_come = any(answer.stand_ins for answer in answers)
        if is_to_come:
            return True
        units = context.state.units
        unit = units.find(spec, self.case.content, repeat)
        return unit is None or context.is_to_retry(unit) or units.is_outdated(unit)

    def _to_grade(
        self, reader: ReadsAnswers, spec: str, repeat: int, arm: str, answer: ArmAnswer
    ) -> AnswerToGrade:
        value = answer.value if answer.stand_ins else as_read_by(reader, answer.value)
        return AnswerToGrade(
            spec,
            self.case,
            self._work.columns,
            repeat,
            arm,
            value,
            answer.stand_ins,
            had_reasoning=value != answer.value,
            unit=answer.unit,
        )

    def state_in(self, state: State) -> TaskState:
        content = self.case.content
        units: list[Unit | None] = []
        for repeat in self._work.repeats:
            gradable: list[str] = []
            for each in self._eligible_arms():
                answer = each.arm.filed(state, self.case, repeat)
                units.append(answer)
                if answer and not answer.cause:
                    gradable.append(each.arm.name)
            for _, _, spec in self._grades(gradable):
                units.append(state.units.get(Grade, spec, content, repeat))
            for _, _, spec in self._pairs(gradable):
                units.append(state.units.get(Pair, spec, content, repeat))
        return state_of_units(state, units)

    def _eligible_arms(self) -> list[ArmWork]:
        return [each for each in self._work.arms if self.case.id not in each.skipped]

    def _grades(self, gradable: Collection[str]) -> Iterator[tuple[str, Grader, str]]:
        """For the arms whose answers are gradable: each arm, grader and the spec of its grade."""
        for each in self._work.arms:
            if each.arm.name in gradable:
                for grader, spec in each.grade_specs.items():
                    if self.case.id not in self._work.skipped_by[grader]:
                        yield each.arm.name, grader, spec

    def _pairs(self, gradable: Collection[str]) -> Iterator[tuple[str, PanelGrader, str]]:
        """The same for the panel, which needs the baseline's answer too."""
        panel = self._work.panel
        if panel is None or self._work.baseline not in gradable:
            return
        for each in self._work.arms:
            if each.pair_spec and each.arm.name in gradable:
                yield each.arm.name, panel, each.pair_spec
