"""Each provider, as data over the wire formats."""

import re
from decimal import Decimal
from typing import Literal, cast

from msgspec import Struct
from msgspec.structs import replace

from ...journal.money import to_pico
from .formats import (
    anthropic,
    gemini,
    gemini_embeddings,
    openai_chat,
    openai_embeddings,
    openai_responses,
)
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
    "bedrock",
    "vertex",
]
ModelWire = Literal["openai-chat", "openai-responses", "anthropic", "gemini"]

WIRES: dict[str, WireFormat] = {
    "openai-chat": openai_chat.CHAT,
    "openai-responses": openai_responses.RESPONSES,
    "openai-embeddings": openai_embeddings.EMBEDDINGS,
    "anthropic": anthropic.MESSAGES,
    "gemini": gemini.GENERATE,
    "gemini-embeddings": gemini_embeddings.EMBED,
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
    refusal_fee: int = 0
    """Picodollars for a prompt that it turns away in the Responses format, whatever its size."""

    def takes_as_bearer(self, key: str) -> bool:
        """Azure has `key_header` for its own keys, but not for Entra ID's JSON Web Tokens."""
        return self.key_header is not None and key.startswith("eyJ") and key.count(".") == 2

    def hidden_input_over(self, wire: str) -> int:
        """Claude adds its prompt for tools wherever it is hosted."""
        if wire == "anthropic":
            return max(self.hidden_input, anthropic.HIDDEN_TOOL_PROMPT)
        return self.hidden_input


URL_VARIABLES = {
    "openai": {"OPENAI_BASE_URL": "/v1", "OPENAI_API_BASE": "/v1"},
    "anthropic": {"ANTHROPIC_BASE_URL": "", "ANTHROPIC_API_URL": "", "ANTHROPIC_API_BASE": ""},
    "gemini": {"GOOGLE_GEMINI_BASE_URL": "", "GEMINI_API_BASE": "/v1beta"},
}
"""Where each provider's clients look for another address, and what they expect at its end."""

_OPENAI = Preset(
    base_url="https://api.openai.com/v1",
    key_env="OPENAI_API_KEY",
    price_table="openai",
    cap_parameter="max_completion_tokens",
    usual_tiers=("priority", "fast"),
)
PRESETS: dict[Provider, Preset] = {
    "openai": _OPENAI,
    "openai-responses": replace(_OPENAI, wire="openai-responses"),
    "openai-compatible": Preset(structured=None),
    "anthropic": Preset(
        base_url="https://api.anthropic.com",
        key_env="ANTHROPIC_API_KEY",
        price_table="anthropic",
        wire="anthropic",
        hidden_input=anthropic.HIDDEN_TOOL_PROMPT,
    ),
    "gemini": Preset(
        base_url="https://generativelanguage.googleapis.com/v1beta",
        key_env="GEMINI_API_KEY",
        price_table="google",
        wire="gemini",
    ),
    "azure": Preset(
        key_env="AZURE_OPENAI_API_KEY",
        price_table="azure",
        cap_parameter="max_completion_tokens",
        key_header="api-key",
        billed_errors=(400,),
    ),
    "openrouter": Preset(
        base_url="https://openrouter.ai/api/v1",
        key_env="OPENROUTER_API_KEY",
        price_table="openrouter",
        hidden_input=1024,
    ),
    "deepseek": Preset(
        base_url="https://api.deepseek.com",
        key_env="DEEPSEEK_API_KEY",
        price_table="deepseek",
        structured="json_object",
    ),
    "xai": Preset(
        base_url="https://api.x.ai/v1",
        key_env="XAI_API_KEY",
        price_table="x-ai",
        refusal_fee=to_pico(Decimal("0.05")),
        hidden_input=1024,
    ),
    "groq": Preset(
        base_url="https://api.groq.com/openai/v1",
        key_env="GROQ_API_KEY",
        price_table="groq",
        structured="json_object",
        billed_errors=(422,),  # It may be for what the model wrote.
    ),
    # For these two, a model's name decides its format and its address. See `hosts`.
    "bedrock": Preset(
        key_env="AWS_BEARER_TOKEN_BEDROCK",
        price_table="aws",
        cap_parameter="max_completion_tokens",
        structured=None,
        billed_errors=(424,),  # The model failed while it ran.
    ),
    "vertex": Preset(key_env="GOOGLE_OAUTH_ACCESS_TOKEN", price_table="google", structured=None),
    "simulated": Preset(structured=None),
}


def table_of(provider: str | None) -> str | None:
    """A preset's id in the price table. None for a command, a job or a server of the user's own."""
    preset = PRESETS.get(cast(Provider, provider))
    return preset.price_table if preset else None


_FAMILIES = {
    "openai": r"gpt|^o\d|codex",  # As in o3-mini.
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
    bare_name = name.rpartition("/")[2].lower()  # Gateways put a folder of their own in front.
    for family, pattern in _FAMILIES.items():
        if re.search(pattern, bare_name):
            return family
    return bare_name
