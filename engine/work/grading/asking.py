"""What rubric judges and panel seats share: building a question, asking it, and asking once more."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from ....journal.design import Parsing
from ....journal.events import AttemptCompleted, Purpose
from ....journal.units import Cause
from ....journal.value import digest
from ...endpoints.endpoint import Call, Endpoint, Subject
from ...errors import KeyPath, Place
from ...experiment.cases import Case
from ...experiment.settings import PanelSettings, RubricSettings
from ...experiment.templates import Template
from ...files.yaml_file import YamlFile
from ...paying.caller import result_of
from ...paying.planned_call import PlannedCall, owed_for
from ...providers.wire import Message
from ..context import History, RunContext
from . import prompts, verdicts
from .patterns import Matcher, PatternError, compile_pattern
from .verdicts import Verdict

VerdictKind = Literal["score", "winner"]
_GIVEN = {"score": ("context", "assertion", "answer"), "winner": ("context", "criteria", "a", "b")}


class Question(Struct, frozen=True):
    endpoint: Endpoint
    copy: int
    """How many earlier judges in the list are the same model with the same settings."""
    purpose: Purpose
    messages: list[Message]
    subject: Subject


class JudgeResult(Struct, frozen=True):
    verdict: Verdict | None
    cause: Cause | None
    reason: str
    attempts: tuple[int, ...]


def copies(endpoints: Sequence[Endpoint]) -> list[int]:
    identities = [endpoint.frozen.identity for endpoint in endpoints]
    return [identities[:index].count(identity) for index, identity in enumerate(identities)]


class Asking:
    def __init__(
        self,
        file: YamlFile,
        place: KeyPath,
        spec: RubricSettings | PanelSettings,
        kind: VerdictKind,
    ) -> None:
        self._kind: VerdictKind = kind
        self._spec, self._matcher = spec, Matcher()
        self._input_fields: Sequence[str] = ()
        self._context, self._prompt, self._system = (
            None if source is None else Template(Place(file, (*place, key)), source, *given)
            for key, source, given in (
                ("context", spec.context, ()),
                ("prompt", spec.prompt, _GIVEN[kind]),
                ("system", spec.system, _GIVEN[kind]),
            )
        )
        if self._prompt and (
            missing := [n for n in _GIVEN[kind][2:] if n not in self._prompt.variables]
        ):
            raise self._prompt.error(
                f"the prompt never shows {{{{ {missing[0]} }}}}, the answer to be judged."
            )
        patterns = {"score": spec.parse} if isinstance(spec.parse, str) else spec.parse or {}
        for pattern in patterns.values():
            try:
                compile_pattern(pattern)
            except PatternError as error:
                raise file.error((*place, "parse"), f"{error}.") from None
        low, high = getattr(spec, "scale", None) or (0.0, 1.0)
        self.parsing = Parsing(patterns, (low, high))

    def show(self, input_fields: Sequence[str], columns: Collection[str]) -> None:
        """Settle which of the table's columns are shown of a case when there is no `context`."""
        self._input_fields = input_fields
        for template in (self._prompt, self._system):
            if (
                template
                and not self._context
                and "context" in template.variables
                and "context" in columns
            ):
                raise template.error(
                    "{{ context }} is the input that judges are shown, but the cases have a field of that name. "
                    "Write {{ case.context }} for the field, or add a context template."
                )

    @property
    def variables(self) -> set[str]:
        """Those of a prompt of the user's own."""
        return {name for each in (self._prompt, self._system) if each for name in each.variables}

    @property
    def uses_input(self) -> bool:
        return not self._context and (not self._prompt or "context" in self.variables)

    @property
    def lacks_input(self) -> bool:
        return self.uses_input and not self._input_fields

    @property
    def fields(self) -> list[str]:
        """Those that its own templates use."""
        return [
            name
            for each in (self._context, self._prompt, self._system)
            if each
            for name in each.fields
        ]

    @property
    def wording(self) -> object:
        """Everything here that can change a verdict."""
        built_in = digest(prompts.RUBRIC if self._kind == "score" else prompts.PANEL)
        shown = list(self._input_fields) if self.uses_input else self._spec.context
        return self._spec.prompt or built_in, self._spec.system, shown, self.parsing

    def messages(self, case: Case, criterion: str, answers: Sequence[str]) -> list[Message]:
        if self._context:
            context = self._context.render(case.fields, case.where)
        else:
            context = prompts.default_input(self._input_fields, case.fields)
        given = dict(zip(_GIVEN[self._kind], (context, criterion, *answers), strict=True))
        text = (
            self._prompt.render(case.fields, case.where, **given)
            if self._prompt
            else self._built_in(given)
        )
        system = (
            [Message.of_text("system", self._system.render(case.fields, case.where, **given))]
            if self._system
            else []
        )
        return [*system, Message.of_text("user", text)]

    def _built_in(self, given: Mapping[str, str]) -> str:
        tags = {"context": "input", "a": "answer_a", "b": "answer_b"}
        sections = {tags.get(name, name): text for name, text in given.items()}
        return prompts.built_in(
            prompts.RUBRIC if self._kind == "score" else prompts.PANEL, sections
        )

    def _call(self, question: Question, again: bool) -> Call:
        *system, last = question.messages
        if again and not self._prompt:
            last = Message.of_text("user", last.text + prompts.REMINDER)
        request = question.endpoint.request(
            [*system, last], None if self._prompt else prompts.SCHEMAS[self._kind]
        )
        return question.endpoint.call(
            question.purpose, request, question.subject, question.copy, again
        )

    def owed(
        self, books: History, question: Question, stand_ins: tuple[int, ...]
    ) -> list[PlannedCall]:
        for again in (False, True):
            call = self._call(question, again)
            if (position := books.state.saved_calls.replies.get(call.key)) is None:
                return [owed_for(books.state, call, stand_ins, askable_twice=not again)]
            result = result_of(call.endpoint, books.texts.event(AttemptCompleted, position))
            if result.reply is None or result.cause or self._read(result.reply.text, question):
                break
        return []

    async def ask(self, desk: RunContext, question: Question) -> JudgeResult:
        attempts: tuple[int, ...] = ()
        for again in (False, True):
            result = await desk.call(self._call(question, again))
            attempts += result.attempts
            if result.reply is None or result.cause:
                return JudgeResult(None, result.cause, result.problem, attempts)
            if verdict := self._read(result.reply.text, question):
                return JudgeResult(verdict, None, verdict.reason, attempts)
        return JudgeResult(
            None, "unreadable", "no verdict could be read, though it was asked twice", attempts
        )

    def _read(self, text: str, question: Question) -> Verdict | None:
        read = verdicts.read_score if self._kind == "score" else verdicts.read_winner
        return read(text, self.parsing, self._matcher, question.subject.answers)
