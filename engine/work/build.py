"""Turns an experiment's settings into arms and graders, handing each just what it needs."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...projections.folds.unmetered import Unmetered
from ..endpoints.secrets.secrets import Secrets
from ..errors import Place
from ..experiment.images import ImageFinder
from ..experiment.load import Experiment
from ..experiment.rules.kinds import ARM_KINDS, GRADER_KINDS, kind_of
from ..experiment.settings import ArmSettings, GraderSettings, ToolSettings
from ..experiment.templates.template import Condition
from ..usercode.loading import UserFunction, load_function
from .answer_sources import (
    AnswerSource,
    ChatSource,
    ColumnSource,
    JobSource,
    PromptSource,
    PythonSource,
)
from .approval import Approval
from .arms import Arm
from .catalog import Catalog
from .grading.checks.check import CheckSetup
from .grading.checks.expected import JINJA
from .grading.checks.kinds import CheckGrader
from .grading.checks.own_checks import OwnChecksGrader
from .grading.grader import Grader
from .grading.panel import PanelGrader
from .grading.patterns import Matcher
from .grading.python_grader import PythonGrader
from .grading.rubric import RubricGrader
from .own_spending import OwnSpending, OwnSpendings, unreported_commands
from .prompt import ChatPrompt, Prompt, prompt_of
from .python_step import PythonStep
from .tools.tool_loop import ToolLoopSource
from .tools.toolbox import Toolbox

if TYPE_CHECKING:
    from .metered.arms_meter import ArmsMeter


class Builder:
    def __init__(
        self,
        experiment: Experiment,
        catalog: Catalog,
        secrets: Secrets,
        meter: "ArmsMeter | None",
        round_name: str | None = None,
    ) -> None:
        """There is a meter if some arm is metered."""
        self._meter = meter
        self._round = round_name
        self._metered_but_unseen: list[Unmetered] = []
        self._experiment = experiment
        self._settings = experiment.settings
        self._catalog = catalog
        self._secrets = secrets
        self._own_spending = OwnSpendings()
        self.arms_with_llm: set[str] = set()
        """Of the Python arms that have been built, those whose functions take `llm`."""
        self._images = ImageFinder(experiment)

    @property
    def unmetered(self) -> list[Unmetered]:
        """Of all that has been built, the code whose spending will not be seen."""
        commands = unreported_commands(self._settings)
        return [*self._own_spending.unmetered(), *commands, *self._metered_but_unseen]

    def arms(self, retry_approvals: bool) -> list[Arm]:
        arms: list[Arm] = []
        approval_turn = asyncio.Lock()
        for name, settings in self._settings.arms.items():
            place = self._experiment.place.at("arms", name)
            source = self._answer_source(place, name, settings)
            approval = None
            if settings.approve:
                function = self._load(place.at("approve"), settings.approve, ("case", "answer"))
                approval = Approval(name, settings, function, approval_turn, retry_approvals)
            arms.append(Arm(place, name, settings, source, approval, self._round))
        return arms

    def graders(self) -> list[Grader]:
        graders: list[Grader] = []
        for name, settings in self._settings.graders.items():
            place = self._experiment.place.at("graders", name)
            grader = self._grader(place, name, settings)
            if settings.skip:
                grader.skip = Condition(place.at("skip"), settings.skip)
            graders.append(grader)
        return graders

    def panel(self) -> PanelGrader | None:
        panel = self._settings.panel
        if panel is None:
            return None
        seats = [self._catalog.model(name) for name in panel.seats]
        return PanelGrader(self._experiment.place.at("panel"), panel, seats)

    def _answer_source(self, place: Place, name: str, settings: ArmSettings) -> AnswerSource:
        if settings.meter:
            return self._metered_source(place, name, settings)
        match kind_of(settings, ARM_KINDS):
            case "column":
                return ColumnSource(place.at("column"), settings.column or "")
            case "python":
                return PythonSource(self._python_step(place, name, settings, ("case",)))
            case "job":
                return JobSource(settings, self._catalog.job(name))
            case "command":
                return PromptSource(settings, Prompt(place, settings), self._catalog.command(name))
            case _:
                return self._model_source(place, name, settings)

    def _model_source(self, place: Place, name: str, settings: ArmSettings) -> AnswerSource:
        model = self._catalog.model_of_arm(name)
        prompt = prompt_of(place, settings, self._images)
        if not settings.tools:
            kind = ChatSource if isinstance(prompt, ChatPrompt) else PromptSource
            return kind(settings, prompt, model)

        def load(place: Place, tool: ToolSettings) -> tuple[UserFunction, OwnSpending]:
            function = self._import(place, tool.python or "")
            return function, self._own_spending.of(name, tool, function, takes_llm=False)

        return ToolLoopSource(settings, prompt, model, Toolbox(place, settings, load))

    def _metered_source(self, place: Place, name: str, settings: ArmSettings) -> AnswerSource:
        from .metered.programs import CommandProgram, PythonProgram
        from .metered.source import MeteredSource

        meter = self._meter
        assert meter is not None
        kind = CommandProgram if settings.command else PythonProgram
        program = kind(place, settings, self._experiment.folder, meter)
        if program.unseen_sdk and settings.max_usd != 0:
            self._metered_but_unseen.append(Unmetered("arms", name, "metered", program.unseen_sdk))
        concurrency = self._settings.concurrency
        return MeteredSource(place, name, settings, program, meter, concurrency, self._round)

    def _grader(self, place: Place, name: str, settings: GraderSettings) -> Grader:
        kind = kind_of(settings, GRADER_KINDS)
        if kind == "judges":
            judges = [self._catalog.model(judge) for judge in settings.judges or ()]
            return RubricGrader(place, name, settings, judges)
        if kind == "python":
            step = self._python_step(place, name, settings, ("case", "answer"))
            return PythonGrader(place, name, settings, step)
        catalog = self._catalog
        setup = CheckSetup(place, settings, catalog.model, Matcher(), JINJA, catalog.embedder)
        if kind == "checks":
            return OwnChecksGrader(name, setup, self._settings)
        return CheckGrader(name, setup)

    def _python_step(
        self,
        place: Place,
        name: str,
        settings: ArmSettings | GraderSettings,
        parameters: Sequence[str],
    ) -> PythonStep:
        function = self._load(place.at("python"), settings.python or "", parameters)
        takes_llm = function.accepts(len(parameters) + 1)
        if takes_llm and isinstance(settings, ArmSettings):
            self.arms_with_llm.add(name)
        models = self._catalog.models(settings.models) if takes_llm else None
        spending = self._own_spending.of(name, settings, function, takes_llm)
        return PythonStep(
            function, models, bool(settings.models), settings.timeout, spending, self._images
        )

    def _load(self, place: Place, reference: str, parameters: Sequence[str]) -> UserFunction:
        """The function must take `parameters`, and may take `llm` after them."""
        function = self._import(place, reference)
        if not (function.accepts(len(parameters)) or function.accepts(len(parameters) + 1)):
            raise place.error(f'"{reference}" must take ({", ".join(parameters)}).')
        return function

    def _import(self, place: Place, reference: str) -> UserFunction:
        try:
            return load_function(self._experiment.folder, reference)
        except ValueError as error:
            raise place.error(self._secrets.scrub(str(error))) from None
