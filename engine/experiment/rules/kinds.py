"""The kinds of model, arm and grader, and which keys each takes."""

from collections.abc import Mapping

from ...errors import Place
from ..settings import (
    ModelSettings,
    RubricSettings,
    Section,
)

Kinds = Mapping[str, set[str]]
"""A model, an arm or a grader has one key that names its kind. This maps each such key to the
others that may stand beside it."""

_SELF_REPORTING_KEYS = {
    "priced_as",
    "max_usd",
    "max_tokens",
    "version",
    "timeout",
    "attempts",
    "concurrency",
}
_COMMAND_KEYS = _SELF_REPORTING_KEYS | {"answer", "usage", "cost"}
_NOT_FOR_PROVIDERS = {"command", "priced_as", "answer", "usage", "cost"}
_PROMPT_KEYS = {"prompt", "prompt_file", "system"}
_CHAT_KEYS = {"messages", "images", "tools", "max_steps", "timeout"}
_ANY_ARM_KEYS = {"skip", "approve", "family", "version"}
_ANY_GRADER_KEYS = {"with_reasoning", "skip"}
_ANY_CHECK_KEYS = _ANY_GRADER_KEYS | {"negate"}
_TEXT_CHECK_KEYS = _ANY_CHECK_KEYS | {"extract", "ignore_case"}
_PYTHON_GRADER_KEYS = {"extract", "models", "version", "timeout", "max_usd", "threshold"}
RUBRIC_KEYS = RubricSettings.__struct_fields__
JUDGES_KEYS = ("context", "prompt", "prompt_file", "system", "parse", "scale")

MODEL_KINDS: Kinds = {
    "provider": set(ModelSettings.__struct_fields__) - _NOT_FOR_PROVIDERS,
    "command": _COMMAND_KEYS | {"family", "name", "price", "rpm", "tpm", "batch"},
}
ARM_KINDS: Kinds = {
    "model": _ANY_ARM_KEYS | _PROMPT_KEYS | _CHAT_KEYS | {"grade_truncated"},
    "column": _ANY_ARM_KEYS,
    "python": _ANY_ARM_KEYS | {"models", "timeout", "max_usd"},
    "command": _ANY_ARM_KEYS | _PROMPT_KEYS | _COMMAND_KEYS,
    "job": _ANY_ARM_KEYS | _SELF_REPORTING_KEYS,
}
_METERED_KEYS = _ANY_ARM_KEYS | {"meter", "max_usd", "max_tokens", "timeout", "concurrency"}
METERED_ARM_KINDS: Kinds = {
    "python": _METERED_KEYS | {"interpreter"},
    "command": _METERED_KEYS | _PROMPT_KEYS | {"answer"},
}
GRADER_KINDS: Kinds = {
    "equals": _TEXT_CHECK_KEYS,
    "contains": _TEXT_CHECK_KEYS | {"any"},
    "regex": _TEXT_CHECK_KEYS,
    "number": _TEXT_CHECK_KEYS | {"tolerance"},
    "json": _ANY_CHECK_KEYS | {"extract", "path"},
    "json_schema": _ANY_CHECK_KEYS | {"extract"},
    "tool_call": {"skip", "negate", "ignore_case"},
    "checks": _ANY_GRADER_KEYS | {"judges", *JUDGES_KEYS},
    "similar": _ANY_CHECK_KEYS | {"extract", "model", "threshold"},
    "math": _ANY_CHECK_KEYS | {"extract", "timeout"},
    "python": _ANY_GRADER_KEYS | _PYTHON_GRADER_KEYS,
    "judges": _ANY_GRADER_KEYS | {*RUBRIC_KEYS, "rubric"},
}


def kind_of(section: Section, kinds: Kinds) -> str:
    """For a section that has been validated."""
    return _kinds_given(section, kinds)[0]


def _kinds_given(section: Section, kinds: Kinds) -> list[str]:
    """A key such as `judges` names a kind, unless it stands beside a kind that takes it."""
    given = [kind for kind in kinds if getattr(section, kind) is not None]
    options = {key for kind in given for key in kinds[kind] - {kind}}
    return [kind for kind in given if kind not in options]


def require_one_kind(place: Place, section: Section, kinds: Kinds) -> None:
    given = _kinds_given(section, kinds)
    if len(given) != 1:
        has = " and ".join(given) or "none"
        raise place.error(f"give exactly one of {', '.join(kinds)}; it has {has}.")
    [kind] = given
    for key in section.given():
        if key != kind and key not in kinds[kind]:
            raise place.at(key).error(f"this key has no effect beside {kind}. Remove it.")
