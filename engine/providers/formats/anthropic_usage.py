"""The `usage` of a reply in Anthropic's format.

Its top-level counts leave out work that the server did on the way: compacting the context, asking
an advisor, or trying a model that declined. `iterations` lists each, and the main one.

A refusal reports its tokens whether or not they are billed. One that comes before any output is
free in some categories, and no field says so.
"""

from typing import Any

from msgspec.structs import astuple, replace

from ....journal.usage import Usage
from ...files.jsontext import as_dict, as_list, as_str, dig
from ..wire import Iteration, Parsed, count, first_count
from .openai_usage import CACHE_READ_KEYS

_FREE_REFUSALS = (None, "cyber", "cryptanalysis", "general_harms")
"""By category. Any other is taken to be billed."""
_ON_ANOTHER_MODEL = ("advisor_message", "fallback_message")
_BESIDE_THE_MAIN = ("advisor_message", "compaction")


def note_usage(parsed: Parsed, body: dict[str, Any]) -> None:
    counts = as_dict(body.get("usage"))
    top_level = _tokens(counts)
    iterations = _iterations(body, counts, top_level)
    if not iterations:
        return
    columns = zip(*(astuple(each.usage) for each in iterations), strict=True)
    usage = Usage(*map(sum, columns))
    # Some gateways fill in zeros when they do not know. No real prompt is empty.
    if not usage.total:
        return
    parsed.usage = replace(
        usage,
        reasoning=count(dig(counts, "output_tokens_details", "thinking_tokens")) or 0,
        searches=count(dig(counts, "server_tool_use", "web_search_requests")) or 0,
    )
    if body.get("stop_reason") == "refusal" and _is_free(iterations[-1], body.get("stop_details")):
        iterations[-1] = replace(iterations[-1], billed=False)
    if iterations != [Iteration(usage)]:
        parsed.iterations = iterations


def _iterations(
    body: dict[str, Any], counts: dict[str, Any], top_level: Usage | None
) -> list[Iteration]:
    """Empty if any count cannot be read."""
    listed = [as_dict(each) for each in as_list(counts.get("iterations"))]
    types = [each.get("type") for each in listed]
    fell_back = "fallback_message" in types
    iterations: list[Iteration] = []
    for entry in listed:
        tokens = _tokens(entry)
        if tokens is None:
            return []
        model = None
        if entry.get("type") in _ON_ANOTHER_MODEL:
            model = as_str(entry.get("model")) or "an unnamed model"
        elif fell_back:
            model = as_str(entry.get("model"))
        iterations.append(Iteration(tokens, model))
    if fell_back:
        return _with_free_refusals(iterations, as_list(body.get("content")))
    if top_level and all(kind in _BESIDE_THE_MAIN for kind in types):
        iterations.append(Iteration(top_level))
    return iterations


def _with_free_refusals(iterations: list[Iteration], blocks: list[Any]) -> list[Iteration]:
    """A `fallback` block says why each model but the last declined."""
    triggers = [dig(block, "trigger") for block in blocks if dig(block, "type") == "fallback"]
    if len(triggers) != len(iterations) - 1:
        return iterations  # There are other iterations among them, so they cannot be paired.
    for number, trigger in enumerate(triggers):
        if _is_free(iterations[number], trigger):
            iterations[number] = replace(iterations[number], billed=False)
    return iterations


def _is_free(refused: Iteration, details: object) -> bool:
    fields = as_dict(details)
    if refused.usage.output or "category" not in fields:
        return False
    return fields["category"] in _FREE_REFUSALS


def _tokens(counts: dict[str, Any]) -> Usage | None:
    """Cache reads and writes are additional to `input_tokens`."""
    uncached = count(counts.get("input_tokens"))
    output = count(counts.get("output_tokens"))
    if uncached is None or output is None:
        return None
    read = count(counts.get("cache_read_input_tokens"))
    if read is None:
        # A server that uses OpenAI's name for them counts them as OpenAI does, inside the input.
        read = first_count(counts, CACHE_READ_KEYS)
        if read <= uncached:
            uncached -= read
    lifetimes = as_dict(counts.get("cache_creation"))
    for_an_hour = count(lifetimes.get("ephemeral_1h_input_tokens")) or 0
    for_minutes = count(lifetimes.get("ephemeral_5m_input_tokens")) or 0
    written = count(counts.get("cache_creation_input_tokens")) or 0
    return Usage(
        input=uncached,
        cache_read=read,
        cache_write=max(written, for_an_hour + for_minutes),
        cache_write_1h=for_an_hour,
        output=output,
    )
