"""The `usage` of a reply in either of OpenAI's formats.

OpenAI counts cached tokens inside the input, and reasoning inside the output. Other providers
borrow the field names but not always those rules, and a gateway may pass on the counts of any of
them. So the rules here go by whether the numbers add up, never by the provider's name. Each token
must be charged exactly once.
"""

from decimal import Decimal
from typing import Any

from ...journal.usage import Usage
from ..files.jsontext import as_dict, dig
from .wire import amount, count


def read_usage(counts: dict[str, Any], input_key: str, output_key: str) -> Usage | None:
    """The two formats differ only in what they call the input and the output."""
    prompt = count(counts.get(input_key))
    output = count(counts.get(output_key))
    if prompt is None or output is None:
        return None
    if prompt == 0 and output == 0:
        return None  # Some gateways fill in zeros when they do not know. No real prompt is empty.

    input_details = as_dict(counts.get(f"{input_key}_details"))
    read = (
        count(input_details.get("cached_tokens"))
        or count(counts.get("prompt_cache_hit_tokens"))  # DeepSeek's name for it.
        or 0
    )
    written = count(input_details.get("cache_write_tokens")) or 0
    uncached = _uncached_input(prompt, read, written)

    # xAI and Gemini leave reasoning out of the output count, which shows as a surplus in the total.
    total = count(counts.get("total_tokens")) or 0
    uncounted_reasoning = max(total - prompt - output, 0)
    if uncached == prompt and uncounted_reasoning == read + written:
        # The surplus is the cached tokens, which this provider left out of the input count.
        uncounted_reasoning = 0
    reasoning = count(dig(counts, f"{output_key}_details", "reasoning_tokens")) or 0
    if uncounted_reasoning == 0 and reasoning > output:
        # The total shows nothing, but a part cannot be larger than the whole.
        uncounted_reasoning = reasoning

    return Usage(
        input=uncached,
        cache_read=read,
        cache_write=written,
        cache_write_1h=min(_long_lived_writes(input_details), written),
        output=output + uncounted_reasoning,
        reasoning=max(reasoning, uncounted_reasoning),
    )


def _uncached_input(prompt: int, read: int, written: int) -> int:
    if read + written <= prompt:
        return prompt - read - written
    if max(read, written) <= prompt:
        # OpenRouter can count the same tokens as both read and written.
        return prompt - max(read, written)
    # There are more cached tokens than input, so they must be additional to it.
    return prompt


def _long_lived_writes(input_details: dict[str, Any]) -> int:
    """OpenAI's dearer cache keeps tokens for 12 hours, where Anthropic's keeps them for one."""
    tokens = 0
    for lifetime, written in as_dict(input_details.get("cache_write_tokens_details")).items():
        if "12h" in lifetime:
            tokens += count(written) or 0
    return tokens


def read_cost(counts: dict[str, Any]) -> Decimal | None:
    """In dollars, from the providers that say what they charged: xAI and OpenRouter."""
    ticks = counts.get("cost_in_usd_ticks")
    if ticks is not None:
        # A dollar is 10^10 ticks. Dividing would obey the decimal precision that user code can set.
        return amount(f"{ticks}e-10")
    if "cost" not in counts:
        return None
    cost = amount(counts["cost"])
    if cost is None or not counts.get("is_byok"):
        return cost
    # With the user's own upstream key, `cost` is only OpenRouter's fee.
    upstream = amount(dig(counts, "cost_details", "upstream_inference_cost"))
    return None if upstream is None else cost + upstream
