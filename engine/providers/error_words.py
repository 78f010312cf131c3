"""What providers' errors say, and what they mean by it.

The patterns go by words and never by the provider's name, since gateways pass on the errors of any
of them. Each is searched for in an error's own words, in lower case.
"""

import re
from collections.abc import Iterator
from typing import Any

from ..files.jsontext import as_dict, as_list

_OWN_KEYS = {
    "error",
    "code",
    "error_code",
    "error_type",
    "type",
    "status",
    "status_msg",
    "param",
    "message",
    "msg",
    "detail",
    "reason",
    "raw",
}
"""Where an error's body speaks for itself."""
_ECHO_KEYS = {"input", "request", "body"}
"""Where it repeats what we sent."""
_SEARCHED_CHARACTERS = 20_000


def words_of(body: Any, text: str) -> str:
    """`text` is the body as it came, for when it is not JSON."""
    said = " ".join(_own_words(body)) or text
    return said[:_SEARCHED_CHARACTERS].lower()


def _own_words(value: Any, key: str = "") -> Iterator[str]:
    """What an error says, without the request that it echoes: a case may be about billing."""
    if isinstance(value, str) and key in _OWN_KEYS:
        yield value
    for item in as_list(value):
        yield from _own_words(item, key)
    for name, item in as_dict(value).items():
        if name not in _ECHO_KEYS:
            yield from _own_words(item, name)


class _AnyOf:
    """It is compiled when first used, since most runs meet no error."""

    def __init__(self, *patterns: str) -> None:
        self._pattern = "|".join(patterns)

    def search(self, words: str) -> re.Match[str] | None:
        return re.search(self._pattern, words)


BLAMES_ACCOUNT = _AnyOf(
    # No money.
    r"insufficient[ _](quota|balance|credit|funds)",
    r"credit[ _](balance|limit)",
    r"credits? (are|is) (depleted|exhausted)",  # Gemini
    r"all available credits",  # xAI
    r"(out of|any|requires more) credits",
    r"spend(ing)?[ _](limit|cap)",
    r"usage_limit",
    r"api usage limits",
    r"billing_",
    r"blocked_api_access",  # Groq
    r"exceeded_current_quota",  # Moonshot
    r"arrearage",  # Alibaba
    r"余额不足",  # Zhipu: "the balance is too low".
    r"budget[ _](has been )?(exceeded|limit)",  # LiteLLM, OpenRouter
    # An allowance that is nil, or is not renewed until tomorrow.
    r"\blimit: 0(?![\d.])",  # Gemini
    r"free-models-per-day",  # OpenRouter
    # An account that is closed, or may not use the service from here.
    r"(account|organization|project|key) (is|was|has been) "
    r"(not active|disabled|deactivated|suspended|restricted|flagged)",
    r"access[ _](was )?terminated",
    r"failed_precondition",  # Gemini
    # A bad key, which Gemini and xAI report with a 400.
    r"api[ _-]?key[ _](is )?(not valid|invalid|expired|missing)",
    r"(incorrect|invalid|missing)[ _](x-)?api[ _-]?key",
    r"authentication[ _](error|fail)",
    r"unauthorized",
)
BLAMES_KEY = _AnyOf(r"expired", r"\btoken\b|_token\b", r"\bapi[ _-]?key", r"authenticat|credential")
"""In an error that blames the account, these tell its key from its money or its permissions."""
DENIES_ACCESS = _AnyOf(r"forbidden", r"(access|permission)[ _]denied", r"invalid (access )?token")
"""Too vague to outweigh a status, but enough where there is none."""
ASKS_TO_SLOW_DOWN = _AnyOf(r"rate[ _-]?limit", r"too many requests", r"slow[ _]down", r"throttl")
PROMPT_IS_TOO_LONG = _AnyOf(
    r"context[ _](length|window|size|limit|overflow)",
    r"too long",
    r"too large",
    r"too many tokens",
    r"input token count",
    r"reduce the length",
    r"maximum (prompt|model|input) length",
    r"string_above_max",
    r"`inputs` (tokens|must have less)",  # TGI, Together
    r"max_tokens must be at least 1, got -",  # vLLM, of the room that the prompt leaves.
)
PROMPT_IS_UNACCEPTABLE = _AnyOf(
    r"invalid_prompt",
    r"flagged",
    r"(bio|cyber)_policy|_policy_violation",  # OpenAI
    r"request blocked:|blocked by (an? |the )?guardrail",  # OpenRouter
    r"(messages|input)\.?\[\d+\]\.content",  # The text of a turn, as OpenAI points to it.
)
CAP_IS_TOO_HIGH = _AnyOf(
    r"supports at most \d+ completion tokens",  # OpenAI
    r"max_\w*tokens` must be less than or equal",  # Groq
)
"""These speak of size too, but of the model's and not of any prompt's."""
BLAMES_SETTING = _AnyOf(
    r"unsupported",
    r"not ?supported",
    r"does not support",
    r"unknown (parameter|name|field|model|variant)",
    r"unrecognized",
    r"invalid[ _](value|model|type|parameter|schema)",
    r"extra inputs",
    r"not a valid model",
    r"model[ _]not[ _](found|exist)",
    r"model \S+ (does not exist|not found)",
    r"no models? loaded|model is not loaded|failed to load model",  # LM Studio
    r"must be verified",  # OpenAI, of an organization
    r"chat template",  # vLLM
    r"deprecated",
    r"decommissioned",
    r"api[- ]version|anthropic-(version|beta)",
    # The name of a parameter.
    r"max_\w*tokens",
    r"temperature|top_[pk]",
    r"response_format|tool_choice",
    r"budget_tokens|thinking (budget|mode)|reasoning[_.]effort",
)
BLAMES_ADDRESS = _AnyOf(
    r"(unexpected|unknown|invalid|no such) (endpoint|route|path|url|request url)",
    r"not[ _]found",
    r"method not allowed",
    r"cannot post",
    r"no (route|endpoints?) (found|match)",
)
SPEAKS_OF_AN_OUTAGE = _AnyOf(
    r"(?<!ai )(?<!api )(?<!llm )gateway",  # A product's home page may call it an AI gateway.
    r"overloaded|unavailable|maintenance",
    r"timed? ?out",
    r"server[ _]error|internal error",
    r"try again",
)

# Errors that are the provider's last word on a prompt, and come after a model has run.

OUTPUT_REACHED_CAP = _AnyOf(r"(max_\w*tokens|output limit) was reached")  # OpenAI
OUTPUT_WAS_FILTERED = _AnyOf(
    r"violates usage guidelines|safety_check_type",  # xAI, which charges for the prompt too.
    r"blocked by content filter",  # Anthropic
    r"output data may contain inappropriate",  # Alibaba
)
PROMPT_WAS_FILTERED = _AnyOf(
    r'"(content_filter|content_policy_violation|responsibleaipolicyviolation)"',  # Passed on.
    r"content exists risk",  # DeepSeek
    r"data_?inspection_?failed",  # Alibaba
)
"""This one comes before the model has run."""
OUTPUT_WAS_REJECTED = _AnyOf(r"json_validate_failed|tool_use_failed|output_parse_failed")  # Groq
