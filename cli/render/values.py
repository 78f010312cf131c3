"""Fields and answers as people read them: turns and tool calls as lines, and no base64."""

import re
from typing import Any

from ...engine.experiment.case_checks import lines_of_checks
from ...engine.experiment.turns import OTHER_ROLES
from ...engine.files.jsontext import as_dict, as_list, dump, parse_or_none
from ...engine.providers.transcripts.blocks import content_parts
from ...projections.folds.texts import as_text
from ...projections.views.details.show import AnswerDetail
from . import words
from .transcripts import turns_text

_IMAGE = re.compile(r"data:image/[\w.+-]+;base64,[\w:+/]+=*", re.ASCII)


def field_text(value: Any) -> str:
    turns = parse_or_none(value) if isinstance(value, str) and value.startswith("[{") else value
    turns = list(map(_as_a_turn, as_list(turns)))
    if turns and all(map(_is_a_turn, turns)):
        return turns_text(list(content_parts("user", turns)))
    return _IMAGE.sub(_image_named, "\n".join(lines_of_checks(value)) or as_text(value))


def _as_a_turn(value: object) -> object:
    """ShareGPT has names of its own, and so do some frameworks."""
    turn = dict(as_dict(value))
    if turn.keys() >= {"from", "value"}:
        turn = {"role": turn["from"], "content": turn["value"]}
    if role := OTHER_ROLES.get(str(turn.get("role"))):
        turn["role"] = role
    return turn


def _is_a_turn(value: object) -> bool:
    turn = as_dict(value)
    is_spoken = turn.get("role") in ("system", "developer", "user", "assistant", "tool")
    return is_spoken and bool(turn.keys() & {"content", "tool_calls"})


def _image_named(found: re.Match[str]) -> str:
    [part] = content_parts("user", {"type": "image_url", "image_url": found[0]})
    return f"[image: {part.text}]"


def answer_text(answer: AnswerDetail) -> str:
    if not answer.ends_in_calls:
        return "" if answer.answer is None else as_text(answer.answer)
    return _calls_text(answer.answer)


def drawn_answer_text(text: str) -> str:
    """By its text alone, since how it was made would tell of its arm."""
    value = as_dict(parse_or_none(text))
    calls = as_list(value.get("tool_calls"))
    has_the_keys = value.keys() == {"text", "tool_calls"} and isinstance(value["text"], str)
    if has_the_keys and calls and all(map(_is_a_call, calls)):
        return _calls_text(value)
    return text


def _is_a_call(value: object) -> bool:
    call = as_dict(value)
    return call.keys() == {"name", "arguments"} and isinstance(call["arguments"], str | dict)


def _calls_text(value: dict[str, Any]) -> str:
    lines = [value["text"]]
    for call in value["tool_calls"]:
        lines.append(f"calls {call['name']}({_arguments(call['arguments'])})")
    return words.joined("\n", *lines)


def _arguments(arguments: Any) -> str:
    if isinstance(arguments, str):
        return arguments
    return ", ".join(f"{name}: {dump(value)}" for name, value in arguments.items())


def tool_notes(answer: AnswerDetail) -> list[str]:
    notes: list[str] = []
    for run in answer.tools:
        if run.cut_off:
            notes.append(f'The tool "{run.tool}" was cut off midway, and ran again.')
        if run.error:
            notes.append(f'The tool "{run.tool}" failed:\n{run.error.strip()}')
    return notes
