"""The `usage` of a reply in either of OpenAI's formats.

OpenAI counts cached tokens inside the input, and reasoning inside the output. Other providers
borrow the field names but not always those rules, and a gateway may pass on the counts of any of
them. So the rules here go by whether the numbers add up, never by the provider's name. Each token
must be charged exactly once.
"""

from typing import Any

from ....journal.usage import Usage
from ...files.jsontext import as_dict, dig
from ..wire import count, first_count

CACHE_READ_KEYS = (
    "cached_tokens",  # OpenAI; at the top level, Moonshot, Together and StepFun
    "prompt_cache_hit_tokens",  # DeepSeek
    "num_cached_tokens",  # Mistral
    "cache_read_input_tokens",  # Gateways in front of Claude
    "cache_read_tokens",
)
_CACHE_WRITE_KEYS = ("cache_write_tokens", "cache_creation_input_tokens", "cache_creation_tokens")
_DETAILS_KEYS = ("prompt_tokens_details", "input_tokens_details", "prompt_token_details")
_ANTHROPICS_KEYS = {"cache_read_input_tokens", "cache_creation_input_tokens"}


def read_usage(counts: dict[str, Any], input_key: str, output_key: str) -> Usage | None:
    """The two formats differ only in what they call the input and the output."""
    prompt = count(counts.get(input_key))
    output = count(counts.get(output_key))
    if prompt is None or output is None:
        return None
    if prompt == 0 and output == 0:
        return None  # Some gateways fill in zeros when they do not know. No real prompt is empty.

    details = _input_details(counts, input_key)
    read = first_count(details, CACHE_READ_KEYS) or first_count(counts, CACHE_READ_KEYS)
    written = first_count(details, _CACHE_WRITE_KEYS) or first_count(counts, _CACHE_WRITE_KEYS)
    uncached = _uncached_input(prompt, read, written)
    reasoning = count(dig(counts, f"{output_key}_details", "reasoning_tokens")) or 0

    # xAI and Gemini leave reasoning out of the output count, which shows as a surplus in the total.
    total = count(counts.get("total_tokens")) or 0
    uncounted_reasoning = max(total - prompt - output, 0)
    has_anthropics_names = not _ANTHROPICS_KEYS.isdisjoint(counts)
    if uncounted_reasoning == read + written and (uncached == prompt or has_anthropics_names):
        # The surplus is the cached tokens, which this provider left out of the input count.
        uncached = prompt
        uncounted_reasoning = 0
    if uncounted_reasoning == 0 and reasoning > output:
        # The total shows nothing, but a part cannot be larger than the whole.
        uncounted_reasoning = reasoning

    return Usage(
        input=uncached,
        cache_read=read,
        cache_write=written,
        cache_write_1h=min(_long_lived_writes(counts, details), written) if written else 0,
        output=output + uncounted_reasoning,
        reasoning=max(reasoning, uncounted_reasoning),
    )


def _input_details(counts: dict[str, Any], input_key: str) -> dict[str, Any]:
    """Under the format's own name for them, or else under another's."""
    for key in (f"{input_key}_details", *_DETAILS_KEYS):
        if details := as_dict(counts.get(key)):
            return details
    return {}


def _uncached_input(prompt: int, read: int, written: int) -> int:
    if read + written <= prompt:
        return prompt - read - written
    if max(read, written) <= prompt:
        # OpenRouter can count the same tokens as both read and written.
        return prompt - max(read, written)
    # There are more cached tokens than input, so they must be additional to it.
    return prompt


def _long_lived_writes(counts: dict[str, Any], details: dict[str, Any]) -> int:
    """OpenAI's dearer cache keeps tokens for 12 hours, where Anthropic's keeps them for one."""
    tokens = 0
    for lifetime, written in as_dict(details.get("cache_write_tokens_details")).items():
        if "12h" in lifetime:
            tokens += count(written) or 0
    anthropics = details.get("cache_creation_token_details") or counts.get("cache_creation")
    return tokens or count(dig(anthropics, "ephemeral_1h_input_tokens")) or 0
