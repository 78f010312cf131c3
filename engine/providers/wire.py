"""What every wire format is given, and what it gives back."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from ...journal.events import CostDoubt, Ending, Failure
from ...journal.usage import Usage
from ..files.jsontext import as_dict, as_list
from .conversation import INSTRUCTING_ROLES, Message, OwnTurn, Tool

Structured = Literal["json_schema", "json_object"]
"""How a provider can be held to JSON: by a schema, or only by asking for some object."""

# A number beyond these bounds is garbage, and exact arithmetic on it could take very long.
_TOO_MANY_TOKENS = 10**12
_TOO_LARGE_AN_AMOUNT = 10**15
_TOO_SMALL_AN_EXPONENT = -100


class Ask(Struct, frozen=True):
    """A request to a model, before it is put into a wire format."""

    model: str
    messages: list[Message]
    cap_parameter: str
    """What the Chat format is to call `max_tokens`."""
    max_tokens: int
    schema: dict[str, Any] | None = None
    """Of the JSON that the reply must be."""
    structured: Structured | None = None
    tools: list[Tool] = []
    types_turns: bool = False
    """Whether the Responses format gives an assistant's turn its type, as llama.cpp requires.

    It is optional at OpenAI, and the saved calls of `llm` were made without it.
    """

    @property
    def system(self) -> str:
        """All the instructions as one text, for the formats that keep them apart from `turns`."""
        texts = [each.text for each in self.messages if each.role in INSTRUCTING_ROLES]
        return "\n\n".join(texts)

    @property
    def turns(self) -> list[Message]:
        return [each for each in self.messages if each.role not in INSTRUCTING_ROLES]


class Iteration(Struct, frozen=True):
    """One of several runs of a model that went into a single reply."""

    usage: Usage
    model: str | None = None
    """None for the model that the reply as a whole is charged as."""
    billed: bool = True


class Parsed(Struct):
    """A reply's body, read. With no ending, it held no reply."""

    text: str = ""
    ending: Ending | None = None
    is_json: bool = False
    usage: Usage | None = None
    iterations: list[Iteration] = []
    """Where the tokens of `usage` are not all charged as one request."""
    reported_cost: Decimal | None = None
    doubts: list[CostDoubt] = []
    credits: Decimal | None = None
    tier: dict[str, str] = {}
    served_model: str | None = None
    reply_id: str | None = None
    stop_reason: str | None = None
    kept: dict[str, Any] = {}
    failure: Failure | None = None


class WireFormat(Struct, frozen=True):
    """A request's body is in its call's key, so the order of its keys must never change."""

    route: Callable[[str, str], str]
    """From the base URL's path and the model's name, the path to post to."""
    headers: Callable[[str | None], dict[str, str]]
    """From the key."""
    body: Callable[[Ask, dict[str, Any]], dict[str, Any]]
    """From what is asked and the user's params."""
    output_cap: Callable[[dict[str, Any]], int | None]
    """From a request's body, the most tokens that it lets the model write."""
    parse: Callable[[dict[str, Any]], Parsed]
    """From a reply's body, which may be of any shape."""
    own_turn: Callable[[dict[str, Any], str], OwnTurn] | None = None
    """From a reply's body, and the start of an id for calls that were given none."""


def count(value: object) -> int | None:
    """A token count, if this is one."""
    if type(value) is float and value.is_integer():
        value = int(value)
    # Not `isinstance`, which would take true and false for counts.
    if type(value) is int and 0 <= value < _TOO_MANY_TOKENS:
        return value
    return None


def first_count(fields: dict[str, Any], keys: tuple[str, ...]) -> int:
    """A count that servers give under several names, and some under more than one."""
    if fields.keys().isdisjoint(keys):
        return 0  # As most often.
    for key in keys:
        if key in fields and (tokens := count(fields[key])):
            return tokens
    return 0


def amount(value: object) -> Decimal | None:
    """A cost or a number of credits, if this is one."""
    try:
        number = Decimal(str(value))
        if 0 <= number < _TOO_LARGE_AN_AMOUNT and number.adjusted() > _TOO_SMALL_AN_EXPONENT:
            return number
    except ArithmeticError:  # It is not a number, or it is NaN, which cannot be compared.
        pass
    return None


def tier_of(**values: object) -> dict[str, str]:
    """How a reply says that it was served, in the form that a `Tariff` asks for."""
    return {key: value for key, value in values.items() if isinstance(value, str)}


def first_object(value: object) -> dict[str, Any]:
    """The object at the head of a list, or an empty one."""
    items = as_list(value)
    return as_dict(items[0]) if items else {}


def merged(body: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
    """The user's params laid over a body. A null removes a key."""
    result = dict(body)
    for key, value in params.items():
        if value is None:
            result.pop(key, None)
        elif as_dict(value) and as_dict(body.get(key)):
            result[key] = merged(body[key], value)
        else:
            result[key] = value
    return result


def with_tools(body: dict[str, Any], declared: list[dict[str, Any]]) -> dict[str, Any]:
    """Those in the user's params, such as a provider's own search, are kept after these."""
    if not declared:
        return body
    in_params = body.get("tools")
    return body | {"tools": declared + (as_list(in_params) or list(filter(None, [in_params])))}
