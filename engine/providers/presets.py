"""Each provider, as data over the four wire formats."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from . import anthropic, gemini, openai
from .wire import Structured, WireFormat

Provider = Literal[
    "openai",
    "openai-responses",
    "openai-compatible",
    "anthropic",
    "gemini",
    "azure",
    "openrouter",
    "deepseek",
    "xai",
    "groq",
    "simulated",
]
ModelWire = Literal["openai-chat", "openai-responses", "anthropic", "gemini"]

WIRES: dict[str, WireFormat] = {
    "openai-chat": openai.CHAT,
    "openai-responses": openai.RESPONSES,
    "anthropic": anthropic.MESSAGES,
    "gemini": gemini.GENERATE,
}


class Preset(Struct, frozen=True):
    base_url: str | None = None
    key_env: str | None = None
    price_table: str | None = None
    """The provider's id in genai-prices."""
    wire: ModelWire = "openai-chat"
    cap_parameter: str = "max_tokens"
    """The name of the output cap in the Chat format."""
    structured: Structured | None = "json_schema"
    key_header: str | None = None
    """Where the key goes, if not where the wire format puts it."""
    hidden_input: int = 0
    """Room in the hold for a system prompt that the provider adds and bills."""
    billed_errors: tuple[int, ...] = ()
    """Statuses that other providers do not bill, but this one may."""
    usual_tiers: tuple[str, ...] = ()
    """Service tiers that an account can be set to use without the request asking."""


_OPENAI = Preset(
    "https://api.openai.com/v1",
    "OPENAI_API_KEY",
    "openai",
    cap_parameter="max_completion_tokens",
    usual_tiers=("priority", "fast"),
)
PRESETS: dict[Provider, Preset] = {
    "openai": _OPENAI,
    "openai-responses": replace(_OPENAI, wire="openai-responses"),
    "openai-compatible": Preset(structured=None),
    "anthropic": Preset(
        "https://api.anthropic.com", "ANTHROPIC_API_KEY", "anthropic", "anthropic", hidden_input=512
    ),
    "gemini": Preset(
        "https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY", "google", "gemini"
    ),
    "azure": Preset(
        None,
        "AZURE_OPENAI_API_KEY",
        "azure",
        cap_parameter="max_completion_tokens",
        key_header="api-key",
        billed_errors=(400,),
    ),
    "openrouter": Preset(
        "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter", hidden_input=1024
    ),
    "deepseek": Preset(
        "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek", structured="json_object"
    ),
    "xai": Preset("https://api.x.ai/v1", "XAI_API_KEY", "x-ai", hidden_input=1024),
    "groq": Preset(
        "https://api.groq.com/openai/v1", "GROQ_API_KEY", "groq", structured="json_object"
    ),
    "simulated": Preset(structured=None),
}

_FAMILIES = {
    "openai": r"gpt|^o\d|codex",
    "anthropic": r"claude",
    "google": r"gemini|gemma|palm",
    "deepseek": r"deepseek",
    "meta": r"llama",
    "mistral": r"mistral|mixtral|ministral|codestral",
    "qwen": r"qwen|qwq",
    "xai": r"grok",
}


def family_of(name: str) -> str:
    """The maker, where the name shows it. Any other model is of one family with itself."""
    bare = name.rpartition("/")[2].lower()
    return next((family for family, pattern in _FAMILIES.items() if re.search(pattern, bare)), bare)
