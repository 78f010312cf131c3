"""The work of `run`: an experiment's cases, arms and graders, and the design that they make."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import Design, FrozenGrader, joint_spec
from ...projections.folds.state import State
from ..endpoints.secrets.secrets import Secrets
from ..experiment.cases import Case, CaseFile
from ..experiment.load import Experiment
from ..experiment.rules.report import rule_in_file
from .arms import Arm
from .build import Builder
from .case_ids import with_earlier_ids
from .case_task import ArmWork, CaseTask, CaseWork
from .catalog import Catalog
from .chat_cases import ChatCases
from .context import History
from .deciding import decision_notices, decision_rule
from .grading.checks.kinds import CheckGrader
from .grading.checks.own_checks import OwnChecksGrader
from .grading.grader import Columns, Grader, judges_input
from .grading.panel import PanelGrader
from .labelling import with_labels
from .mistakes.prompts import fields_surely_needed, prompt_mistakes
from .mistakes.settings import likely_mistakes
from .mistakes.unoffered_tools import unoffered_tools
from .mistakes.unseen_tools import unseen_tools
from .workload import Task, Workload

if TYPE_CHECKING:
    from .metered.arms_meter import ArmsMeter


class Answering(Workload):
    def __init__(
        self,
        experiment: Experiment,
        catalog: Catalog,
        secrets: Secrets,
        history: History,
        retry_approvals: bool,
        meter: "ArmsMeter | None" = None,
        round_name: str | None = None,
    ) -> None:
        settings = experiment.settings
        if not settings.arms:
            hint = " To calibrate, use `evalledger calibrate`." if settings.calibrate else ""
            message = f"add arms, the ways of answering that are to be compared.{hint}"
            raise experiment.place.error(message)
        builder = Builder(experiment, catalog, secrets, meter, round_name)
        arms = builder.arms(retry_approvals)
        graders = builder.graders()
        panel = builder.panel()
        self.unmetered = builder.unmetered

        fields = _FieldsUsed.by(arms, graders, panel)
        case_file = CaseFile(experiment, [*fields.all, *catalog.simulated_fields])
        case_file.require_header_for(fields_surely_needed(settings))
        chats = ChatCases(settings, arms, case_file.cases)
        self.cases = with_earlier_ids(chats.cases, fields.as_checks, history)
        self.selected = self.cases
        self.lapsed = [each for arm in arms for each in arm.lapsed(history.state, self.cases)]
        catalog.check_simulated(self.cases)
        columns = _columns_of(case_file, fields, graders, self.cases)
        for grader in graders:
            if isinstance(grader, OwnChecksGrader):
                fields.in_graders.extend(grader.read(self.cases, columns))

        frozen_arms = tuple(arm.freeze(self.cases) for arm in arms)
        frozen_graders = tuple(_frozen(grader, columns, self.cases) for grader in graders)
        clusters = tuple(case.cluster for case in self.cases if case.cluster is not None)
        design = Design(
            cases=tuple(case.content for case in self.cases),
            repeats=settings.repeats,
            arms=frozen_arms,
            graders=frozen_graders,
            baseline=settings.baseline,
            judged_fields=fields.seen_by_graders(columns),
            clusters=clusters,
            panel=panel.freeze(columns) if panel else None,
            decide=decision_rule(experiment),
            report=rule_in_file(experiment, self.cases),
            round=round_name,
        )
        design, label_notices = with_labels(design, experiment, self.cases, history.state)
        self.design = design
        self._work = CaseWork(
            arms=[_arm_work(design, arm, graders) for arm in arms],
            baseline=design.baseline,
            panel=panel,
            columns=columns,
            repeats=range(design.repeats),
            skipped_by={
                grader: frozenset(frozen.skipped)
                for grader, frozen in zip(graders, frozen_graders, strict=True)
            },
        )
        self.notices = [
            *experiment.notices,
            *case_file.notices,
            *decision_notices(design, self.cases),
            *label_notices,
            *likely_mistakes(settings, design, graders, panel, columns),
            *unseen_tools(settings, graders, builder.arms_with_llm),
            *unoffered_tools(settings, graders, self.cases),
            *prompt_mistakes(settings, self.cases, case_file.columns),
            *chats.notices(catalog.endpoints),
        ]

    def tasks(self, case: Case) -> Iterator[Task]:
        yield CaseTask(self._work, case)

    def perhaps_unfinished(self, state: State) -> Sequence[Case]:
        done = state.units.plainly_done(self._work.specs(), self._work.repeats)
        return [case for case in self.selected if case.content not in done]


class _FieldsUsed(Struct, frozen=True):
    """The fields of a case that the experiment uses, by what uses them."""

    in_prompts: list[str] = []
    as_answers: list[str] = []
    as_checks: list[str] = []
    in_graders: list[str] = []
    in_skips: list[str] = []
    as_images_or_tools: list[str] = []

    @classmethod
    def by(
        cls, arms: Sequence[Arm], graders: Sequence[Grader], panel: PanelGrader | None
    ) -> "_FieldsUsed":
        fields = cls()
        for arm in arms:
            fields.in_prompts.extend(arm.prompt_fields)
            fields.as_images_or_tools.extend(arm.other_fields)
            if arm.column is not None:
                fields.as_answers.append(arm.column)
            if arm.skip:
                fields.in_skips.extend(arm.skip.fields)
        for grader in graders:
            fields.in_graders.extend(grader.fields)
            if isinstance(grader, OwnChecksGrader):
                fields.as_checks.append(grader.column)
            if grader.skip:
                fields.in_skips.extend(grader.skip.fields)
        if panel:
            fields.in_graders.extend(panel.fields)
        return fields

    @property
    def all(self) -> list[str]:
        in_requests = *self.in_prompts, *self.as_images_or_tools
        return [*in_requests, *self.as_answers, *self.as_checks, *self.in_graders, *self.in_skips]

    def seen_by_graders(self, columns: Columns) -> tuple[str, ...]:
        seen = dict.fromkeys([*columns.judges_input, *self.as_images_or_tools, *self.in_graders])
        return tuple(name for name in seen if name not in self.as_answers)


def _columns_of(
    case_file: CaseFile, fields: _FieldsUsed, graders: Sequence[Grader], cases: Sequence[Case]
) -> Columns:
    checks = [grader for grader in graders if isinstance(grader, CheckGrader)]
    not_input = [*fields.as_answers, *fields.as_checks]
    return Columns(
        names=case_file.columns,
        judges_input=judges_input(fields.in_prompts, not_input, case_file.columns),
        decimal_marks={check.name: case_file.decimal_mark(check.fields) for check in checks},
        decimal_mark_of=case_file.decimal_mark,
        cases=cases,
    )


def _frozen(grader: Grader, columns: Columns, cases: Sequence[Case]) -> FrozenGrader:
    """What it skips is no part of its spec, so that changing that buys nothing again."""
    skipped = tuple(case.id for case in cases if grader.skips(case))
    return replace(grader.freeze(columns), skipped=skipped)


def _arm_work(design: Design, arm: Arm, graders: Sequence[Grader]) -> ArmWork:
    grade_specs = {
        grader: joint_spec(arm.spec, frozen.spec)
        for grader, frozen in zip(graders, design.graders, strict=True)
    }
    pair_spec = None
    if design.panel and arm.name != design.baseline:
        pair_spec = joint_spec(design.arm(design.baseline).spec, arm.spec, design.panel.spec)
    return ArmWork(arm, frozenset(design.arm(arm.name).skipped), grade_specs, pair_spec)
