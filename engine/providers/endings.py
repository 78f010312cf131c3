"""Whether a reply is a whole answer.

Servers that share a wire format do not share its words for why a reply stopped, and gateways pass
on those of any other. So there is one vocabulary for all formats. A word that is not in it is
doubted: the reply is unfinished, and is not graded. Many servers give no word at all, and their
replies are complete if they hold an answer.

A reply that stopped normally may still hold no answer, but only reasoning or a call to a tool.
"""

from functools import lru_cache
from typing import Any

from msgspec import Struct

from ...journal.events import Ending, Failure
from ..files.jsontext import as_dict, as_list, as_str, dig

_WORDS: dict[Ending, tuple[str, ...]] = {
    "complete": (
        "stop",  # OpenAI, Gemini, Mistral, vLLM, llama.cpp, Ollama and most others
        "completed",  # Responses
        "complete",  # Cohere
        "end_turn",  # Anthropic
        "stop_sequence",  # Anthropic, TGI
        "eos",  # Together
        "eos_token",  # TGI
        "normal",  # Baidu
        "endoftext",  # AI21
        "end",  # Some compatible servers
    ),
    "truncated": (
        "length",
        "max_tokens",
        "max_output_tokens",
        "max_length",
        "model_length",  # Mistral
        "model_context_window_exceeded",
        "pause_turn",  # Anthropic
        "continuation",  # Gemini
    ),
    "refused": ("refusal", "schema_enforcement_failed"),
    "filtered": (
        "content_filter",
        "content_filtered",  # Bedrock
        "guardrail_intervened",
        "sensitive",  # Zhipu
        "error_toxic",  # Cohere
        "safety",  # Gemini, from here on
        "recitation",
        "language",
        "blocklist",
        "prohibited_content",
        "spii",
        "image_safety",
        "image_prohibited_content",
        "image_recitation",
        "escalation",
        "model_armor",
        "pup_limited_disabled",
    ),
    "tool_call": (
        "tool_calls",
        "tool_call",
        "tool_use",
        "function_call",
        "malformed_function_call",  # Gemini, from here on
        "function_call_filter",
        "unexpected_tool_call",
        "too_many_tool_calls",
    ),
}
_ENDINGS: dict[str, Ending] = {word: ending for ending, words in _WORDS.items() for word in words}

_BROKE_OFF = {
    "error",
    "abort",  # vLLM, SGLang
    "aborted",
    "cancelled",
    "canceled",
    "timeout",
    "engine_overloaded",
    "server_timeout",  # Anthropic
    "network_error",  # Zhipu
    "insufficient_system_resource",  # DeepSeek
}
CUT_OFF = Failure("server", "the reply was cut off")
"""The server broke off, so another attempt may succeed."""

_TEXT_PARTS = (None, "text", "output_text")
_TOOL_PARTS = ("tool_use", "tool_call", "function_call", "server_tool_use", "mcp_tool_use")


class Content(Struct):
    """What a reply holds."""

    text: str = ""
    refusal: str = ""
    reasoned: bool = False
    """It has reasoning apart from its text, or was charged for some."""
    awaits_tool: bool = False
    """It calls a tool that the client is to run, so that any text only leads into the call."""
    used_tool: bool = False
    """It calls a tool that the provider runs."""
    has_other: bool = False
    """It has something that cannot be graded as text, such as an image."""

    def add(self, content: Any) -> None:
        """Text, or a list of typed parts as OpenAI, Anthropic and Mistral write them."""
        if isinstance(content, str):
            self.text += content
        elif parts := as_list(content):
            for part in parts:
                self._add_part(part)
        elif content:
            self.has_other = True

    def _add_part(self, part: Any) -> None:
        if isinstance(part, str):
            self.text += part
            return
        fields = as_dict(part)
        kind = as_str(fields.get("type"))
        if _is_reasoning(kind, fields):
            self.reasoned = True
        elif refusal := as_str(fields.get("refusal")):
            self.refusal += refusal
        elif kind in _TEXT_PARTS and isinstance(fields.get("text"), str):
            self.text += fields["text"]
        elif kind in _TOOL_PARTS:
            self.used_tool = True
            self.awaits_tool |= kind not in ("server_tool_use", "mcp_tool_use")
        else:
            self.has_other = True


def _is_reasoning(kind: str | None, part: dict[str, Any]) -> bool:
    if part.get("thought") or part.get("thinking"):
        return True
    return kind is not None and ("thinking" in kind or "reasoning" in kind or "summary" in kind)


def reason_in(value: object) -> str | None:
    """A reply's reason for stopping, as text. Whatever is there is a reason, known or not."""
    if not value or value in ("null", "None"):  # Some servers write "no reason" as text.
        return None
    return as_str(value) or as_str(dig(value, "type")) or str(value)


def broke_off(stop_reason: str | None) -> bool:
    return stop_reason is not None and _word(stop_reason) in _BROKE_OFF


def ending_named(stop_reason: str) -> Ending | None:
    """None for a word that we do not know."""
    return _ENDINGS.get(_word(stop_reason))


@lru_cache
def _word(stop_reason: str) -> str:
    """Such as "stop" for "FINISH_REASON_STOP", or "content_filter" for "content_filter: OTHER"."""
    word, _, _ = stop_reason.lower().partition(":")
    return word.removeprefix("finish_reason_")


def ending_of(stop_reason: str | None, content: Content) -> Ending:
    named = "complete" if stop_reason is None else ending_named(stop_reason)
    if named != "complete":
        return named or "unfinished"
    if content.refusal:
        return "refused"
    if content.awaits_tool:
        return "tool_call"
    if content.text.strip():
        return "complete"
    if content.used_tool:
        return "tool_call"
    if content.reasoned:
        return "reasoning_only"
    # Saying nothing is an answer, but only if the server vouches that the model meant to stop.
    if content.has_other or stop_reason is None:
        return "unfinished"
    return "complete"
