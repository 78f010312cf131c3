"""Arms: the ways of getting an answer to a case."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import FrozenArm
from ...journal.events import AttemptCompleted, Purpose, UnitWritten
from ...journal.units import Answer
from ...journal.value import digest
from ...projections.folds.texts import as_text, value_of
from ..endpoints.endpoint import ASSUMED_REPLY_BYTES, Call, Endpoint, Subject
from ..errors import Place, suggest
from ..experiment.cases import INPUT_FIELDS, Case
from ..experiment.templates import Condition, Template
from ..experiment.validation import ARM_KINDS, kind_of
from ..files.jsontext import dump, field_text
from ..paying.caller import CallResult, result_of
from ..paying.planned_call import PlannedCall, owed_for
from ..providers.presets import family_of
from ..providers.wire import Message
from .approval import Approval
from .catalog import Catalog
from .context import History, RunContext
from .python_step import PythonStep


class Foreseen(Struct, frozen=True):
    """What planning can tell of an answer: the answer itself, or a stand-in as long as it may be."""

    answer: Any
    stand_ins: tuple[int, ...] = ()
    gradable: bool = True
    owed: Sequence[PlannedCall] = ()


def _stand_in(size: int, owed: Sequence[PlannedCall] = ()) -> Foreseen:
    return Foreseen("word " * (size // 5), (size,), owed=owed)


class Arm(ABC):
    fields: Sequence[str] = ()
    """The fields that its prompts use, which judges are shown as the input."""

    def __init__(self, catalog: Catalog, name: str, identity: object, family: str | None) -> None:
        self.name, self.settings = name, catalog.experiment.settings.arms[name]
        self._experiment = catalog.experiment
        self.family = self.settings.family.casefold() if self.settings.family else family
        self.spec = self.proposal_spec = digest(name, identity, self.settings.version, length=12)
        skip = self.settings.skip
        self.skip = (
            Condition(Place(catalog.experiment.file, ("arms", name, "skip")), skip)
            if skip
            else None
        )
        self.skipped: dict[str, None] = {}
        self._approval: Approval | None = None

    @property
    def frozen(self) -> FrozenArm:
        return FrozenArm(self.name, self.spec, self.family, tuple(self.skipped))

    def add_approval(self, approval: Approval) -> None:
        """The arm's own answer becomes a proposal, and what is graded is the state that approving it gives."""
        self._approval = approval
        self.spec = digest(self.proposal_spec, approval.identity, length=12)

    @abstractmethod
    def _foresee(self, books: History, case: Case, repeat: int) -> Foreseen: ...

    @abstractmethod
    async def _propose(
        self, desk: RunContext, case: Case, repeat: int
    ) -> tuple[UnitWritten, Any]: ...

    def foresee(self, books: History, case: Case, repeat: int) -> Foreseen:
        if unit := _final(books, self.spec, case, repeat):
            return Foreseen(books.texts.answer(unit), gradable=not unit.cause)
        if self._approval is None:
            return self._foresee(books, case, repeat)
        proposed = _final(books, self.proposal_spec, case, repeat)
        return _stand_in(
            ASSUMED_REPLY_BYTES, () if proposed else self._foresee(books, case, repeat).owed
        )

    async def answer(self, desk: RunContext, case: Case, repeat: int) -> tuple[Answer, Any]:
        books = desk.books
        if unit := _final(books, self.spec, case, repeat):
            return unit, books.texts.answer(unit)
        if unit := _final(books, self.proposal_spec, case, repeat):
            written, value = books.texts.written(unit), books.texts.answer(unit)
        else:
            written, value = await self._propose(desk, case, repeat)
            desk.recorder.append(written)
        unit = written.unit
        assert isinstance(unit, Answer)
        if self._approval is None:
            return unit, value
        if unit.cause:
            unit = replace(unit, spec=self.spec, from_python=False)
            desk.recorder.append(replace(written, unit=unit))
            return unit, value
        end = await self._approval.run(desk, case, unit, value)
        failure = {"cause": "error", "retry": True} if end.error else {}
        facts = {"attempts": unit.attempts, "ms": unit.ms, "step": end.step, **failure}
        unit = replace(self._unit(case, repeat, end.state, **facts), spec=self.spec)
        desk.recorder.append(UnitWritten(unit, end.state, end.error or ""))
        return unit, end.state

    def _unit(self, case: Case, repeat: int, value: Any, **facts: Any) -> Answer:
        text = as_text(value)
        return Answer(
            spec=self.proposal_spec,
            content=case.content,
            case=case.id,
            repeat=repeat,
            arm=self.name,
            digest=digest(text, length=12),
            length=len(text),
            **facts,
        )


def _final(books: History, spec: str, case: Case, repeat: int) -> Answer | None:
    unit = books.state.units.get(Answer, spec, case.content, repeat)
    return None if unit is None or unit.retry else unit


class ColumnArm(Arm):
    def __init__(self, catalog: Catalog, name: str) -> None:
        self.column = catalog.experiment.settings.arms[name].column or ""
        super().__init__(catalog, name, self.column, None)

    def _value(self, case: Case) -> Any:
        if self.column not in case.fields:
            message = (
                f'{case.where} has no column "{self.column}". {suggest(self.column, case.fields)}'
            )
            raise self._experiment.error(("arms", self.name, "column"), message)
        return case.fields[self.column]

    def _foresee(self, books: History, case: Case, repeat: int) -> Foreseen:
        return Foreseen(self._value(case), gradable=self._value(case) is not None)

    async def _propose(self, desk: RunContext, case: Case, repeat: int) -> tuple[UnitWritten, Any]:
        if (value := self._value(case)) is None:
            return UnitWritten(
                self._unit(case, repeat, "", cause="error"), detail="The column is null."
            ), None
        return UnitWritten(self._unit(case, repeat, value), value), value


class CallingArm(Arm):
    """One call for each answer."""

    def __init__(self, catalog: Catalog, name: str, endpoint: Endpoint, wording: object) -> None:
        self._endpoint, frozen = endpoint, endpoint.frozen
        identity = endpoint.reply_identity, wording
        super().__init__(
            catalog, name, identity, frozen.family or (frozen.name and family_of(frozen.name))
        )

    @abstractmethod
    def _request(self, case: Case) -> str: ...

    def _call(self, case: Case, repeat: int) -> Call:
        purpose = Purpose("arm", case.id, repeat, self.name)
        return self._endpoint.call(
            purpose, self._request(case), Subject(case.fields), self.settings.version
        )

    def _foresee(self, books: History, case: Case, repeat: int) -> Foreseen:
        call = self._call(case, repeat)
        if (position := books.state.saved_calls.replies.get(call.key)) is None:
            return _stand_in(self._endpoint.longest_reply, [owed_for(books.state, call)])
        result = result_of(self._endpoint, books.texts.event(AttemptCompleted, position))
        return Foreseen(result.reply and value_of(result.reply), gradable=self._gradable(result))

    def _gradable(self, result: CallResult) -> bool:
        return result.cause is None or (
            result.cause == "truncated" and self.settings.grade_truncated
        )

    async def _propose(self, desk: RunContext, case: Case, repeat: int) -> tuple[UnitWritten, Any]:
        result = await desk.call(self._call(case, repeat))
        if result.reply is None:
            return UnitWritten(
                self._unit(case, repeat, "", cause="error", retry=True), detail=result.problem
            ), None
        value, cause = value_of(result.reply), None if self._gradable(result) else result.cause
        unit = self._unit(
            case,
            repeat,
            value,
            cause=cause,
            attempts=result.attempts,
            ms=result.ms,
            is_reply=result.verbatim,
        )
        return UnitWritten(
            unit, None if result.verbatim else value, result.problem if cause else ""
        ), value


class PromptedArm(CallingArm):
    """A model or a command."""

    def __init__(self, catalog: Catalog, name: str) -> None:
        arm = catalog.experiment.settings.arms[name]
        self._system, self._prompt = (
            None
            if source is None
            else Template(Place(catalog.experiment.file, ("arms", name, key)), source)
            for key, source in (("system", arm.system), ("prompt", arm.prompt))
        )
        self.fields = [
            field for each in (self._system, self._prompt) if each for field in each.fields
        ]
        endpoint = catalog.command(name) if arm.model is None else catalog.model(arm.model)
        super().__init__(catalog, name, endpoint, (arm.prompt, arm.system, arm.grade_truncated))

    def _request(self, case: Case) -> str:
        system = (
            [Message.of_text("system", self._system.render(case.fields, case.where))]
            if self._system
            else []
        )
        prompt = self._prompt.render(case.fields, case.where) if self._prompt else _input(case)
        return self._endpoint.request([*system, Message.of_text("user", prompt)])


class JobArm(CallingArm):
    def __init__(self, catalog: Catalog, name: str) -> None:
        self._job = catalog.job(name)
        self.fields = self._job.fields
        super().__init__(catalog, name, self._job, self._job.wording)

    def _request(self, case: Case) -> str:
        return self._job.submission(case.fields, case.where)


def _input(case: Case) -> str:
    """What a command with no prompt is given."""
    name = next((name for name in INPUT_FIELDS if name in case.fields), None)
    return field_text(case.fields[name]) if name else dump(case.fields)


class PythonArm(Arm):
    def __init__(self, catalog: Catalog, name: str) -> None:
        arm = catalog.experiment.settings.arms[name]
        self._step = PythonStep(
            catalog, ("arms", name, "python"), arm.python or "", ("case",), arm.models, arm.timeout
        )
        super().__init__(catalog, name, self._step.identity, None)

    def _foresee(self, books: History, case: Case, repeat: int) -> Foreseen:
        purpose = Purpose("arm", case.id, repeat, self.name)
        return _stand_in(ASSUMED_REPLY_BYTES, self._step.owed(books, self.proposal_spec, purpose))

    async def _propose(self, desk: RunContext, case: Case, repeat: int) -> tuple[UnitWritten, Any]:
        ran = await self._step.run(desk, Purpose("arm", case.id, repeat, self.name), case)
        if ran.cause is None and ran.value is None:
            ran = replace(
                ran, cause="error", error="The function returned None. Return the answer."
            )
        facts = {"attempts": ran.attempts, "ms": None if ran.cause else ran.ms, "from_python": True}
        unit = self._unit(
            case, repeat, ran.value, cause=ran.cause, retry=ran.cause == "error", **facts
        )
        return UnitWritten(unit, ran.value, ran.error), ran.value


_KINDS = {
    "model": PromptedArm,
    "command": PromptedArm,
    "job": JobArm,
    "column": ColumnArm,
    "python": PythonArm,
}


def build_arms(catalog: Catalog, retry_approvals: bool) -> list[Arm]:
    arms: list[Arm] = []
    turn = asyncio.Lock()
    for name, settings in catalog.experiment.settings.arms.items():
        arms.append(arm := _KINDS[kind_of(settings, ARM_KINDS)](catalog, name))
        if settings.approve:
            arm.add_approval(Approval(catalog, name, turn, retry_approvals))
    return arms
