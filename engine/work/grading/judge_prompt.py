"""What a rubric's judges or the panel's seats are shown, and how their replies are read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ....journal.design import Parsing
from ....journal.value import digest
from ...errors import Place
from ...experiment.cases import Case
from ...experiment.settings import PanelSettings, RubricSettings
from ...experiment.templates.template import fields_of, optional_template
from ...files.names import fold
from ...providers.conversation import Message
from . import prompts
from .grader import Columns
from .patterns import Matcher, PatternError, compile_pattern
from .verdicts import Verdict, VerdictKind, read_verdict

# The variables that a prompt is given, beside `context` and the case's fields.
_CRITERION = {"score": "assertion", "winner": "criteria"}
_ANSWERS = {"score": ("answer",), "winner": ("a", "b")}

_BUILT_IN = {"score": prompts.RUBRIC, "winner": prompts.PANEL}
_BUILT_IN_TAGS = {"context": "input", "a": "answer_a", "b": "answer_b"}


class JudgePrompt:
    def __init__(
        self, place: Place, settings: RubricSettings | PanelSettings, kind: VerdictKind
    ) -> None:
        self.kind: VerdictKind = kind
        self._settings = settings
        self._matcher = Matcher()
        self._given = "context", _CRITERION[kind], *_ANSWERS[kind]
        self._context = optional_template(place.at("context"), settings.context)
        self._prompt = optional_template(place.at("prompt"), settings.prompt, *self._given)
        self._system = optional_template(place.at("system"), settings.system, *self._given)
        self._own_templates = [each for each in (self._prompt, self._system) if each]
        self._require_answers_shown()
        self.parsing = _parsing_of(place, settings)
        self.fields = fields_of(self._context, self._prompt, self._system)

    def uses(self, variable: str) -> bool:
        """Whether a prompt of the user's own uses this variable."""
        return any(variable in template.variables for template in self._own_templates)

    @property
    def shows_input(self) -> bool:
        """Whether judges see the fields in `Columns.judges_input`."""
        if self._context:
            return False
        return self._prompt is None or self.uses("context")

    @property
    def schema(self) -> dict[str, Any] | None:
        """Of the reply. A prompt of the user's own may ask for anything."""
        return None if self._prompt else prompts.SCHEMAS[self.kind]

    def wording(self, columns: Columns) -> object:
        """All here that can change a verdict. It is in specs, so it must stay as it is."""
        prompt = self._settings.prompt or digest(_BUILT_IN[self.kind])
        shown = list(columns.judges_input) if self.shows_input else self._settings.context
        wording = prompt, self._settings.system, shown, self.parsing
        return (*wording, "with_reasoning") if self._settings.with_reasoning else wording

    def check_against(self, columns: Columns) -> None:
        """Raise InputError if `{{ context }}` could mean two things."""
        if self._context or "context" not in columns.names:
            return
        for template in self._own_templates:
            if "context" in template.variables:
                raise template.error(
                    "{{ context }} is the input that judges are shown, but the cases have a field "
                    "of that name. Write {{ case.context }} for the field, or add a context "
                    "template."
                )

    def hidden_columns(self, columns: Columns) -> Iterator[str]:
        """Those named like an answer that is shown twice, and so was likely meant for one once."""
        text = f"{self._settings.system} {self._settings.prompt}"
        for name in _ANSWERS[self.kind]:
            times_shown = len(re.findall(rf"\{{\{{[-+]?\s*{name}\s*(?:\||-?\}})", text))
            is_unused = fold(name) not in map(fold, self.fields)
            if times_shown > 1 and is_unused:
                yield from (column for column in columns.names if fold(column) == name)

    def messages(
        self, case: Case, columns: Columns, criterion: str, answers: Sequence[str]
    ) -> list[Message]:
        """`criterion` is an assertion, or the panel's criteria."""
        if self._context:
            context = self._context.render(case.fields, case.where)
        else:
            context = prompts.default_input(columns.judges_input, case.shown_fields)
        given = dict(zip(self._given, (context, criterion, *answers), strict=True))
        if self._prompt:
            question = self._prompt.render(case.fields, case.where, **given)
        else:
            question = self._built_in(given)
        messages = [Message.of_text("user", question)]
        if self._system:
            system = self._system.render(case.fields, case.where, **given)
            messages.insert(0, Message.of_text("system", system))
        return messages

    def asked_again(self, messages: list[Message]) -> list[Message]:
        """After an unreadable reply. Only the built-in prompt knows what to remind a judge of."""
        if self._prompt:
            return messages
        *earlier, question = messages
        return [*earlier, Message.of_text("user", question.text + prompts.REMINDER)]

    def read(self, reply: str, answers: Sequence[str]) -> Verdict | None:
        return read_verdict(self.kind, reply, self.parsing, self._matcher, answers)

    def settings_to_check(self, model: str) -> str:
        """Where to look when no verdict can be read."""
        if self.parsing.patterns:
            return "its parse and scale against a reply in `show`"
        if self._prompt:
            return f'that its prompt asks for JSON with a "{self.kind}", or add parse'
        return f"models.{model}.structured, or choose another judge"

    def _built_in(self, given: Mapping[str, str]) -> str:
        sections = {_BUILT_IN_TAGS.get(name, name): text for name, text in given.items()}
        return prompts.built_in(_BUILT_IN[self.kind], sections)

    def _require_answers_shown(self) -> None:
        if self._prompt is None:
            return
        for name in _ANSWERS[self.kind]:
            if name not in self._prompt.variables:
                shown = "{{ " + name + " }}"
                raise self._prompt.error(
                    f"the prompt never shows {shown}, the answer to be judged."
                )


def _parsing_of(place: Place, settings: RubricSettings | PanelSettings) -> Parsing:
    parse = {} if settings.parse is None else settings.parse
    patterns = {"score": parse} if isinstance(parse, str) else parse
    for pattern in patterns.values():
        try:
            compile_pattern(pattern)
        except PatternError as error:
            raise place.at("parse").error(f"{error}.") from None
    lowest, highest = 0.0, 1.0
    if isinstance(settings, RubricSettings) and settings.scale:
        lowest, highest = settings.scale
    # The scale is always passed. Left at its default it would not be encoded, changing every spec.
    return Parsing(patterns, (lowest, highest))
