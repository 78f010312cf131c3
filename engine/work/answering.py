"""The work of `run`: every arm answers every case, and then the graders and the panel see the answers."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from ...journal.design import DecisionRule, Design, joint_spec
from ...journal.units import Answer, Grade, Pair, Unit
from ...projections.formatting import Notice
from ..experiment.cases import INPUT_FIELDS, Case, CaseFile
from ..experiment.validation import GRADER_KINDS, kind_of
from ..paying.admission import Paused
from ..paying.planned_call import PlannedCall
from .arms import Arm, ColumnArm, Foreseen, build_arms
from .catalog import Catalog
from .context import History, RunContext, together
from .grading.graders import CheckGrader, Grader, PythonGrader, Target
from .grading.panel import PanelGrader
from .grading.rubric import RubricGrader
from .workload import Task, TaskState, Workload


def input_fields(
    prompted: Sequence[str], hidden: Collection[str], columns: Collection[str]
) -> list[str]:
    """What judges are shown of a case by default. Sorted, so that reordering the arms buys nothing."""
    shown = sorted({name for name in prompted if name in columns and name not in hidden})
    return shown or [name for name in INPUT_FIELDS if name in columns and name not in hidden][:1]


def _build_grader(catalog: Catalog, name: str) -> Grader:
    settings = catalog.experiment.settings.graders[name]
    kind = kind_of(settings, GRADER_KINDS)
    if kind == "judges":
        judges = [catalog.model(judge) for judge in settings.judges or ()]
        return RubricGrader(catalog.experiment.file, ("graders", name), name, settings, judges)
    return PythonGrader(catalog, name) if kind == "python" else CheckGrader(catalog, name, kind)


class Answering(Workload):
    def __init__(self, catalog: Catalog, retry_approvals: bool = False) -> None:
        self.catalog, settings = catalog, catalog.experiment.settings
        if not settings.arms:
            hint = " To calibrate, use `evalledger calibrate`." if settings.calibrate else ""
            raise catalog.experiment.error(
                (), f"add arms, the ways of answering that are to be compared.{hint}"
            )
        self.arms = build_arms(catalog, retry_approvals)
        self.baseline = next(arm for arm in self.arms if arm.name == settings.baseline)
        graders = [_build_grader(catalog, name) for name in settings.graders]
        self.panel = PanelGrader(catalog, settings.panel) if settings.panel else None
        judged = self._read_cases(graders)
        frozen, frozen_panel = (
            [grader.frozen for grader in graders],
            self.panel and self.panel.frozen,
        )
        self.graders = {
            arm: [
                (grader, joint_spec(arm.spec, own.spec))
                for grader, own in zip(graders, frozen, strict=True)
            ]
            for arm in self.arms
        }
        self.pair_specs = {
            arm: joint_spec(self.baseline.spec, arm.spec, frozen_panel.spec)
            for arm in self.arms
            if frozen_panel and arm is not self.baseline
        }
        rule = settings.decide
        self.design = Design(
            cases=tuple(case.content for case in self.cases),
            repeats=settings.repeats,
            arms=tuple(arm.frozen for arm in self.arms),
            graders=tuple(frozen),
            baseline=settings.baseline,
            judged_fields=judged,
            clusters=tuple(case.cluster for case in self.cases if case.cluster is not None),
            panel=frozen_panel,
            decide=rule
            and DecisionRule(
                rule.grader or next(iter(settings.graders), "panel"),
                rule.margin,
                rule.max_cost_ratio,
                rule.max_time_ratio,
            ),
        )
        self.notices = list(self._notices(graders))

    def _notices(self, graders: Sequence[Grader]) -> Iterator[Notice]:
        """What is allowed, but is more often a mistake."""
        settings = self.catalog.experiment.settings
        if settings.decide and len(self.arms) == 1:
            yield Notice(
                "one_arm", "decide needs a second arm, so the decision will be inconclusive."
            )
        for arm in self.arms:
            if arm.skip and len(arm.skipped) in (0, len(self.cases)):
                yield Notice(
                    "skip",
                    f'The skip of "{arm.name}" holds for {"every" if arm.skipped else "no"} case.',
                )
        for grader in (*graders, self.panel):
            if (
                isinstance(grader, RubricGrader | PanelGrader)
                and grader.asking.lacks_input
                and not grader.fields
            ):
                yield Notice(
                    "no_input",
                    f'"{grader.name}" is shown nothing of the case. Give it a context template.',
                )
        if settings.panel and settings.panel.parse and not settings.panel.prompt:
            yield Notice(
                "panel_parse",
                "panel.parse is set, but the built-in prompt asks for JSON. Add panel.prompt.",
            )
        if self.panel and self.panel.frozen.exclude_same_family:
            families = {seat.family for seat in self.panel.frozen.seats}
            for arm in self.pair_specs:
                if families <= {arm.family, self.baseline.family} - {None}:
                    yield Notice(
                        "no_seat_votes",
                        f'exclude_same_family leaves no seat to vote on "{arm.name}".',
                    )

    def _read_cases(self, graders: Sequence[Grader]) -> tuple[str, ...]:
        """Read the table, and settle what depends on its columns. Returns the fields that graders can see."""
        prompted = [name for arm in self.arms for name in arm.fields]
        columns = [arm.column for arm in self.arms if isinstance(arm, ColumnArm)]
        graded = [name for grader in (*graders, self.panel) if grader for name in grader.fields]
        skipping = [name for arm in self.arms if arm.skip for name in arm.skip.fields]
        needed = [*prompted, *columns, *graded, *skipping, *self.catalog.simulated_fields]
        table = CaseFile(self.catalog.experiment, needed)
        self.cases = self.selected = table.cases
        self.catalog.check_simulated(self.cases)
        shown = input_fields(prompted, columns, table.columns)
        for grader in (*graders, self.panel):
            if isinstance(grader, RubricGrader | PanelGrader):
                grader.asking.show(shown, table.columns)
            elif isinstance(grader, CheckGrader):
                grader.check.mark = table.mark(grader.fields)
        for arm in self.arms:
            if skip := arm.skip:
                arm.skipped = {
                    case.id: None for case in self.cases if skip.holds(case.fields, case.where)
                }
        return tuple(name for name in dict.fromkeys([*shown, *graded]) if name not in columns)

    def tasks(self, case: Case) -> Iterator[Task]:
        yield _CaseTask(self, case)


class _CaseTask(Task):
    def __init__(self, work: Answering, case: Case) -> None:
        self._work, self.case = work, case

    @property
    def _repeats(self) -> range:
        return range(self._work.catalog.experiment.settings.repeats)

    @property
    def _arms(self) -> list[Arm]:
        return [arm for arm in self._work.arms if self.case.id not in arm.skipped]

    def standing(self, books: History) -> TaskState:
        work, get, content = self._work, books.state.units.get, self.case.content
        units: list[Unit | None] = []
        for repeat in self._repeats:
            answers = {arm: get(Answer, arm.spec, content, repeat) for arm in self._arms}
            answered = [arm for arm, answer in answers.items() if answer and not answer.cause]
            units += answers.values()
            units += [
                get(Grade, spec, content, repeat)
                for arm in answered
                for _, spec in work.graders[arm]
            ]
            units += [get(Pair, spec, content, repeat) for _, spec in self._pairs(answered)]
        if not all(units):
            return "new"
        return "failed" if any(unit and unit.retry for unit in units) else "done"

    def _pairs(self, answered: Collection[Arm]) -> list[tuple[Arm, str]]:
        specs = self._work.pair_specs if self._work.baseline in answered else {}
        return [(arm, spec) for arm, spec in specs.items() if arm in answered]

    def _to_grade(
        self, books: History, repeat: int, answers: dict[Arm, Foreseen]
    ) -> Iterator[tuple[Grader | None, Target]]:
        """The grading that is left to do on these answers. None is the panel."""
        done, case = books.state.units.done, self.case
        for arm, seen in answers.items():
            for grader, spec in self._work.graders[arm]:
                if not done(spec, case.content, repeat):
                    yield grader, Target(spec, case, repeat, arm.name, seen.answer, seen.stand_ins)
        for arm, spec in self._pairs(answers):
            if not done(spec, case.content, repeat):
                stand_ins = answers[arm].stand_ins + answers[self._work.baseline].stand_ins
                yield None, Target(spec, case, repeat, arm.name, answers[arm].answer, stand_ins)

    def owed(self, books: History) -> list[PlannedCall]:
        work = self._work
        owed: list[PlannedCall] = []
        for repeat in self._repeats:
            foreseen = {arm: arm.foresee(books, self.case, repeat) for arm in self._arms}
            owed += [each for seen in foreseen.values() for each in seen.owed]
            answers = {arm: seen for arm, seen in foreseen.items() if seen.gradable}
            for grader, target in self._to_grade(books, repeat, answers):
                if grader:
                    owed += grader.owed(books, target)
                elif work.panel:
                    owed += work.panel.owed(books, target, answers[work.baseline].answer)
        return owed

    async def do(self, desk: RunContext) -> None:
        await together([self._do_repeat(desk, repeat) for repeat in self._repeats])

    async def _do_repeat(self, desk: RunContext, repeat: int) -> None:
        work, arms = self._work, self._arms
        results = await together([self._answer(desk, arm, repeat) for arm in arms])
        answers = {
            arm: Foreseen(got[1])
            for arm, got in zip(arms, results, strict=True)
            if got and not got[0].cause
        }

        async def grade(grader: Grader | None, target: Target) -> None:
            if grader:
                desk.recorder.append(await grader.grade(desk, target))
            elif work.panel:
                desk.recorder.append(
                    await work.panel.compare(desk, target, answers[work.baseline].answer)
                )

        await together([grade(*each) for each in self._to_grade(desk.books, repeat, answers)])
        if not all(results):
            raise Paused

    async def _answer(self, desk: RunContext, arm: Arm, repeat: int) -> tuple[Answer, Any] | None:
        """None if it was paused, in which case the other arms' answers are still graded."""
        try:
            return await arm.answer(desk, self.case, repeat)
        except Paused:
            return None
