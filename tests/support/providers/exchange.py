"""A request as it arrived, a test's choice of what happens to it, and the pieces of a stream."""

import json
import threading
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from .billing import Tokens


@dataclass
class Request:
    number: int  # From 1, over all routes.
    method: str
    path: str
    query: dict
    headers: dict  # By lower-case name.
    raw: bytes
    # Set for a paid route: the model before the script is asked, and the rest when it is billed.
    model: str | None = None
    tokens: Tokens = field(default_factory=Tokens)
    cost: Decimal = Decimal(0)
    batch: object = None  # The batch that it is an item of. Items are not in `providers.requests`.

    @cached_property
    def body(self):
        return json.loads(self.raw) if self.raw else {}


@dataclass(frozen=True)
class Behaviour:
    """What happens to one paid request. All but an HTTP error are billed in full."""

    text: str | None = None  # If given, it is the answer even where a tool could be called.
    body: bytes | None = None  # Sent in place of the whole reply or error, and never streamed.

    # By default, input is a token for four characters, and output a token for each word.
    input_tokens: int | None = None  # Includes the next two.
    cached_tokens: int = 0
    cache_write_tokens: int = 0  # Gemini has none.
    output_tokens: int | None = None  # Includes the next, and is cut down to the request's cap.
    reasoning_tokens: int = 0
    ignore_cap: bool = False
    usage: bool = True  # Whether the reply reports its tokens.

    status: int = 200
    message: str = "It went wrong."  # Of an HTTP error or an error event.
    headers: dict = field(default_factory=dict)

    delay: float = 0  # Seconds before the first byte.
    chunk_delay: float = 0  # Seconds between events.
    # A stream waits for it after the first chunk of text or arguments; any other reply, at once.
    gate: threading.Event | None = None

    # Each is a number of events. Like a slice, -1 leaves off only the last.
    cut_after: int | None = None  # The HTTP body ends properly.
    drop_after: int | None = None  # Not streamed, 0 sends nothing, and any other half the body.
    error_after: int | None = None
    # The error is `response.failed` in Responses, and JSON with no `data:` in Gemini.
    other_error_form: bool = False


class Rejected(Exception):
    """An HTTP error, which is not billed."""

    def __init__(self, status, message):
        self.status = status
        self.message = message


@dataclass(frozen=True)
class Event:
    data: dict | str
    name: str | None = None
    content: bool = False  # Whether it carries some of the text or of a tool call.

    def text(self):
        return self.data if isinstance(self.data, str) else compact(self.data)


def named(name, content=False, **fields):
    """An event of the formats that give its type twice."""
    return Event({"type": name, **fields}, name, content)


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
