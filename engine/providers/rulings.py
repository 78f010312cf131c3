"""Errors that are really a reply: the provider's last word on one prompt.

Asking again would change nothing, and may cost as much again. So the call is finished, with an
empty reply whose ending says why.
"""

import re

from msgspec import Struct

from ...journal.events import Ending, Exchange
from ..files import jsontext
from . import error_words
from .statuses import BAD_GATEWAY

# The quotation marks keep these to whole codes, and not words inside a message.
_FILTER_CODE = re.compile(
    r'"(content_filter|content_policy_violation|ResponsibleAIPolicyViolation)"'
)
# Groq says so in place of what the model wrote, when it was held to JSON.
_CAP_IN_PLACE_OF_OUTPUT = re.compile(r'"failed_generation": ?"max completion tokens reached')
_STATUSES = (400, 403, 422)


class Ruling(Struct, frozen=True):
    ending: Ending
    stop_reason: str
    model_ran: bool
    """So that it may be billed, though the status is one that is usually not."""


PROMPT_FILTERED = Ruling("filtered", "content_filter", model_ran=False)
_OUTPUT_FILTERED = Ruling("filtered", "content_filter", model_ran=True)
_REACHED_CAP = Ruling("truncated", "length", model_ran=True)


def is_filtered(exchange: Exchange) -> bool:
    """Whether a content filter turned the prompt away, as Azure reports it."""
    return exchange.status == 400 and _FILTER_CODE.search(exchange.body) is not None


def ruling_in(exchange: Exchange, status: int) -> Ruling | None:
    """`status` is the error's own, which may have come inside an HTTP 200."""
    # OpenRouter passes on a filter that stopped the output as an upstream failure.
    if status not in (*_STATUSES, BAD_GATEWAY):
        return None
    words = error_words.words_of(jsontext.parse_or_none(exchange.body), exchange.body)
    if error_words.OUTPUT_WAS_FILTERED.search(words):
        return _OUTPUT_FILTERED
    if status == BAD_GATEWAY:
        return None
    if error_words.OUTPUT_REACHED_CAP.search(words):
        return _REACHED_CAP
    if _CAP_IN_PLACE_OF_OUTPUT.search(exchange.body):
        return _REACHED_CAP
    if status == 400 and _FILTER_CODE.search(exchange.body):
        return PROMPT_FILTERED
    if error_words.PROMPT_WAS_FILTERED.search(words):
        return PROMPT_FILTERED
    return None
