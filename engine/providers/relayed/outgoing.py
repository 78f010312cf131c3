"""What the meter sends for a program's request: its bytes, with a cap and a request for usage."""

from itertools import product
from typing import Any

from msgspec import Struct

from ...files.jsontext import dig
from ..formats.openai_responses import LEAST_RESPONSES_CAP
from ..wire import count
from .caps import given_caps, place_for_cap, tokens_of_cap
from .editing import FieldPath, body_with, text_with

DEFAULT_CAP = 16_384
_LEAST_THINKING_BUDGET = 1024
_THINKING_BUDGETS = (("thinking", "budget_tokens"), ("reasoning", "max_tokens"))
"""Anthropic's, and OpenRouter's name for it. It must be below the cap."""
_GEMINI_BUDGETS = tuple(
    product(
        ("generationConfig", "generation_config"),
        ("thinkingConfig", "thinking_config"),
        ("thinkingBudget", "thinking_budget"),
    )
)
"""Gemini takes either spelling of each name."""
_INCLUDE_USAGE = ("stream_options", "include_usage")


class Outgoing(Struct, frozen=True):
    text: str
    body: dict[str, Any]
    """What `text` reads as."""
    own_cap: int | None
    """The output cap, if it is ours and not the program's."""
    withholds_usage: bool
    """We asked for a stream's usage, and the program did not."""


def outgoing(
    wire: str,
    data: bytes,
    body: dict[str, Any],
    *,
    cap_parameter: str,
    max_tokens: int | None,
    asks_usage: bool,
) -> Outgoing:
    """`body` is `read_request(data)`. A cap that is no count is left for `why_refused` to name."""
    changes: dict[FieldPath, object] = {}
    own_cap = None
    budgets = _thinking_budgets(body)
    cap = max(max_tokens or _default_cap(body), _least_cap(wire, budgets))
    if paths := _caps_to_set(wire, body, cap_parameter, cap, may_lower=bool(max_tokens)):
        own_cap = cap
        changes.update(dict.fromkeys(paths, cap))
        changes.update({path: cap - 1 for path, budget in budgets.items() if budget >= cap})
    if wire == "openai-chat" and _has_only_an_ignored_cap(body, cap_parameter):
        changes[("max_tokens",)] = own_cap or body["max_completion_tokens"]

    withholds_usage = asks_usage and wire == "openai-chat" and _streams_without_usage(body)
    if withholds_usage:
        changes[_INCLUDE_USAGE] = True

    text = data.decode()
    for path, value in changes.items():
        text = text_with(text, body, path, value)
        body = body_with(body, path, value)
    return Outgoing(text, body, own_cap, withholds_usage)


def _caps_to_set(
    wire: str, body: dict[str, Any], cap_parameter: str, cap: int, may_lower: bool
) -> list[FieldPath]:
    if wire == "openai-embeddings":
        return []
    given = given_caps(wire, body)
    if not given:
        path = place_for_cap(wire, body, cap_parameter)
        return [path] if _can_hold_fields(dig(body, *path[:-1])) else []
    if not may_lower:
        return []
    return [path for path, value in given.items() if (tokens_of_cap(wire, value) or 0) > cap]


def _has_only_an_ignored_cap(body: dict[str, Any], cap_parameter: str) -> bool:
    """DeepSeek ignores `max_completion_tokens`. Others may turn away a request that has both."""
    is_deepseek = cap_parameter == "max_tokens" and str(body.get("model")).startswith("deepseek-")
    has_new_name = bool(count(body.get("max_completion_tokens")))
    return is_deepseek and has_new_name and body.get("max_tokens") is None


def _default_cap(body: dict[str, Any]) -> int:
    """Unasked, we must not shorten the thinking that a program chose."""
    budget = max(count(dig(body, *path)) or 0 for path in (*_THINKING_BUDGETS, *_GEMINI_BUDGETS))
    return DEFAULT_CAP + budget if budget >= DEFAULT_CAP else DEFAULT_CAP


def _least_cap(wire: str, budgets: dict[FieldPath, int]) -> int:
    """The provider would turn the request away with a lower one."""
    if any(budget >= _LEAST_THINKING_BUDGET for budget in budgets.values()):
        return _LEAST_THINKING_BUDGET + 1
    return LEAST_RESPONSES_CAP if wire == "openai-responses" else 1


def _thinking_budgets(body: dict[str, Any]) -> dict[FieldPath, int]:
    return {path: count(dig(body, *path)) or 0 for path in _THINKING_BUDGETS}


def _streams_without_usage(body: dict[str, Any]) -> bool:
    if not body.get("stream") or not _can_hold_fields(body.get("stream_options")):
        return False
    return not dig(body, *_INCLUDE_USAGE)


def _can_hold_fields(section: object) -> bool:
    """Anything else is the program's mistake, which we must not hide by writing over it."""
    return section is None or isinstance(section, dict)
