"""What OpenAI's two formats share: Chat Completions and Responses."""

from typing import Any

from msgspec.structs import replace

from ...files.jsontext import as_dict, as_str, dig
from ..stated_cost import note_cost
from ..wire import Ask, Parsed, count, tier_of
from .openai_usage import read_usage


def bearer_headers(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def named_schema(ask: Ask) -> dict[str, Any]:
    return {"name": "verdict", "strict": True, "schema": ask.schema}


def envelope(body: dict[str, Any], input_key: str, output_key: str) -> Parsed:
    """All but the reply itself. A reply that failed may have been billed all the same."""
    counts = as_dict(body.get("usage"))
    parsed = Parsed(
        usage=read_usage(counts, input_key, output_key),
        tier=tier_of(service_tier=body.get("service_tier")),
        served_model=as_str(body.get("model")),
        reply_id=as_str(body.get("id")),
    )
    note_cost(parsed, body)
    return parsed


def paid_for_reasoning(parsed: Parsed, body: dict[str, Any]) -> bool:
    if parsed.usage and parsed.usage.reasoning:
        return True
    return bool(count(dig(body, "usage", "reasoning_tokens")))  # SGLang's place for it.


def counted_searches(body: dict[str, Any]) -> int | None:
    """The number that the provider says it bills, if it says."""
    if "tool_usage" in body:  # OpenAI
        return count(dig(body, "tool_usage", "web_search", "num_requests"))
    counts = as_dict(body.get("usage"))
    if "server_tool_use" in counts:  # Gateways
        return count(dig(counts, "server_tool_use", "web_search_requests"))
    return count(counts.get("num_search_queries"))  # Perplexity


def note_searches(parsed: Parsed, searches: int, file_searches: int = 0) -> None:
    if parsed.usage and (searches or file_searches):
        parsed.usage = replace(parsed.usage, searches=searches, file_searches=file_searches)
