"""Prompts and expected values that are valid templates, but are unlikely to say what was meant."""

import re
from collections.abc import Iterator, Sequence

from ....projections.formatting import Notice
from ...errors import InputError, Place
from ...experiment.cases import INPUT_FIELDS, Case
from ...experiment.settings import ArmSettings, Settings
from ...experiment.templates import wordings
from ...experiment.templates.placeholders import (
    as_expression,
    how_to_fill,
    unfilled,
    unfilled_notices,
)
from ...experiment.templates.template import Template
from ...files.jsontext import as_dict, as_list

# How a list of turns starts in JSON, in YAML, or as Python prints one.
_STARTS_AS_TURNS = re.compile(
    r"""
    (?: \s*+ (?: \#.* | --- ) \n )*+ \s*+                 # YAML's comments.
    (?: \{? \s*+ ["']? \w+ ["']? \s*+ : \s*+ (?= [\[-] ) )?   # A key such as "messages".
    (?: \[ \s*+ \{ | - \s++ \{? | \{ ) \s*+
    ["']? (?: role | content ) ["']? \s*+ :
    """,
    re.VERBOSE,
)
_ROLE = re.compile(r"""\brole["']?\s*:\s*["']?(system|developer|user|assistant|model|human)\b""")
_CONTENT = re.compile(r"""\b(content|parts)["']?\s*:""")
_LONGEST_QUOTE = 80
_SENT_AS_TEXT = "a list of {role, content} turns, which is sent as the text of one message."


def prompt_mistakes(
    settings: Settings, cases: Sequence[Case], columns: Sequence[str]
) -> Iterator[Notice]:
    for name, arm in settings.arms.items():
        yield from _about_fields(name, arm, cases, columns)
        yield from _about_file_names(name, arm, cases)
        if arm.model is not None:  # A command may well expect turns as JSON.
            yield from _about_turns(name, arm, cases)

    judging = {
        f"graders.{name}": wordings.of_grader(each) for name, each in settings.graders.items()
    }
    if settings.panel:
        judging["panel"] = wordings.of_panel(settings.panel)
    for section, sources in judging.items():
        for key, source in sources:
            yield from unfilled_notices(f"{section}.{key}", source, columns)
            if key == "prompt" and _is_turns(source):
                cure = "Give the text under system and prompt."
                yield Notice("messages", f"{section}.prompt is {_SENT_AS_TEXT} {cure}")


def fields_surely_needed(settings: Settings) -> list[str]:
    """Those that an arm or a check cannot do without, unlike one that is under an `if`."""
    fields: list[str] = []
    sources: list[str] = []
    for arm in settings.arms.values():
        sources += [source for _, source in wordings.of_arm(arm)]
        if arm.column:
            fields.append(arm.column)
    for grader in settings.graders.values():
        if not grader.judges:  # A judge's prompt has variables that are not fields.
            sources += [source for _, source in wordings.of_grader(grader)]
    for source in sources:
        fields += Template(Place(), source).always_shown
    return fields


def _about_fields(
    name: str, arm: ArmSettings, cases: Sequence[Case], columns: Sequence[str]
) -> Iterator[Notice]:
    sources = list(wordings.of_arm(arm))
    has_own_wording = bool(arm.given("prompt", "job", "messages"))
    uses_case = _has_data_of_cases(arm)
    uses_case |= any(Template(Place(), source).variables for _, source in sources)
    if uses_case or not has_own_wording or len(cases) == 1:
        for key, source in sources:
            yield from unfilled_notices(f"arms.{name}.{key}", source, columns)
        return

    found: dict[str, str] = {}
    for _, source in sources:
        found |= unfilled(source, columns, brackets_too=True)
    likeliest = next((field for field in INPUT_FIELDS if field in columns), columns[-1])
    cure = how_to_fill(found) if found else f"Write a field as {as_expression(likeliest)}."
    what = "submission" if arm.job else "prompt"
    yield Notice(
        "no_field",
        f'The {what} of "{name}" uses no field, so every case gets the same request. {cure}',
    )


def _about_file_names(name: str, arm: ArmSettings, cases: Sequence[Case]) -> Iterator[Notice]:
    """Other tools put a file's text in place of such a name."""
    if arm.model is None:
        return
    for key, source in wordings.of_arm(arm):
        cells = [cases[0].fields.get(field) for field in Template(Place(), source).fields]
        for text in (source, *cells):
            if key != "messages" and isinstance(text, str) and text.startswith("file://"):
                yield Notice(
                    "file_as_text",
                    f'arms.{name}.{key} sends "{text[:_LONGEST_QUOTE]}" as text, and not what the '
                    "file holds. Use prompt_file, or put the text itself there.",
                )


def _has_data_of_cases(arm: ArmSettings) -> bool:
    """Whether its turns, images or tools come from the case."""
    has_turns = any(isinstance(turn, str) for turn in arm.messages or ())
    return has_turns or isinstance(arm.tools, str) or any("{" in image for image in arm.images)


def _about_turns(name: str, arm: ArmSettings, cases: Sequence[Case]) -> Iterator[Notice]:
    for key, source in wordings.of_arm(arm):
        if key == "messages":
            continue
        if _is_turns(source) or _gives_turns(Template(Place(), source), cases):
            cure = "To send them as turns, give them under messages."
            what = "system prompt" if key == "system" else "prompt"
            yield Notice("messages", f'The {what} of "{name}" is {_SENT_AS_TEXT} {cure}')


def _gives_turns(template: Template, cases: Sequence[Case]) -> bool:
    """Tried on the first case, and on the first that has turns in a field in use."""
    tried = [cases[0]]
    for case in cases:
        if any(_holds_turns(case.fields.get(field)) for field in template.fields):
            tried.append(case)
            break
    for case in tried:
        try:
            if _is_turns(template.render(case.fields, case.where)):
                return True
        except InputError:
            return False  # The plan reports it in its place, unless the arm skips the case.
    return False


def _holds_turns(value: object) -> bool:
    if isinstance(value, str):
        return "role" in value and _is_turns(value)
    return any("role" in as_dict(item) for item in as_list(value)[:1])


def _is_turns(text: str) -> bool:
    return bool(_STARTS_AS_TURNS.match(text) and _ROLE.search(text) and _CONTENT.search(text))
