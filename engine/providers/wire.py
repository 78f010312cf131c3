"""What every wire format is given, and what it gives back."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from ...journal.events import Ending, Failure
from ...journal.usage import Usage
from ..files.jsontext import as_dict

Structured = Literal["json_schema", "json_object"]


Speaker = Literal["system", "developer", "user", "assistant"]


class TextPart(Struct, frozen=True):
    text: str


Part = TextPart
"""One piece of a message. Each wire format says for itself how a kind of part is sent."""


class Message(Struct, frozen=True):
    """One turn of a conversation.

    It is never serialised as it stands. A request's bytes are in its call's key, so each wire
    format spells out what it sends, and a new field here cannot change a saved call's key.
    """

    role: Speaker
    parts: tuple[Part, ...]

    @classmethod
    def of_text(cls, role: Speaker, text: str) -> "Message":
        return cls(role, (TextPart(text),))

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)


class Ask(Struct, frozen=True):
    model: str
    messages: list[Message]
    cap_parameter: str
    max_tokens: int
    schema: dict[str, Any] | None = None
    """Of the JSON that the reply must be."""
    structured: Structured | None = None

    @property
    def system(self) -> str:
        return "\n\n".join(m.text for m in self.messages if m.role in ("system", "developer"))

    @property
    def turns(self) -> list[Message]:
        return [m for m in self.messages if m.role in ("user", "assistant")]


class Parsed(Struct):
    """A reply's body, read. With no ending, it held no reply."""

    text: str = ""
    ending: Ending | None = None
    is_json: bool = False
    usage: Usage | None = None
    reported_cost: Decimal | None = None
    credits: Decimal | None = None
    tier: dict[str, str] = {}
    served_model: str | None = None
    reply_id: str | None = None
    stop_reason: str | None = None
    kept: dict[str, Any] = {}
    failure: Failure | None = None


class WireFormat(Struct, frozen=True):
    route: Callable[[str, str], str]
    """From the base URL's path and the model's name, the path to post to."""
    headers: Callable[[str | None], dict[str, str]]
    """From the key."""
    body: Callable[[Ask, dict[str, Any]], dict[str, Any]]
    """From what is asked and the user's params."""
    output_cap: Callable[[dict[str, Any]], int | None]
    """From a request's body, the most tokens that it lets the model write."""
    parse: Callable[[dict[str, Any]], Parsed]


def count(value: object) -> int | None:
    """A token count, if this is one."""
    if type(value) is float and value.is_integer():
        value = int(value)
    return value if type(value) is int and 0 <= value < 10**12 else None


def amount(value: object) -> Decimal | None:
    """A cost or a number of credits, if this is one."""
    try:
        number = Decimal(str(value))
        return number if 0 <= number < 10**15 and number.adjusted() > -100 else None
    except ArithmeticError:
        return None


def named(**values: object) -> dict[str, str]:
    return {key: value for key, value in values.items() if isinstance(value, str)}


def merged(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """The user's params laid over a body. A null removes a key."""
    result = dict(ours)
    for key, value in theirs.items():
        both = as_dict(value) and as_dict(ours.get(key))
        result[key] = merged(ours[key], value) if both else value
        if value is None:
            del result[key]
    return result
