"""OpenAI's embeddings format. The vectors stay in the raw reply, and only the input is billed."""

from typing import Any

import msgspec

from ....journal.usage import Usage
from ...files import jsontext
from ...files.jsontext import as_dict, as_list, as_str
from ..stated_cost import note_cost
from ..wire import Ask, Parsed, WireFormat, first_count, merged
from . import openai

_TOP_LEVEL = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])


def without_vectors(text: str) -> Any:
    """The reply's JSON with null for each item of `data`, which may hold millions of numbers."""
    try:
        fields = _TOP_LEVEL.decode(text)
        items = _ITEMS.decode(fields.pop("data"))
    except (msgspec.DecodeError, KeyError, RecursionError, UnicodeError):
        return jsontext.parse_or_none(text)
    rest = as_dict(jsontext.parse_or_none(jsontext.dump(fields)))
    return rest | {"data": [None] * len(items)}


def _route(base_path: str, _model: str) -> str:
    return base_path.removesuffix("/embeddings") + "/embeddings"


def _body(ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
    texts = [message.text for message in ask.messages]
    return merged({"model": ask.model, "input": texts}, params)


def _output_cap(_body: dict[str, Any]) -> int:
    return 0


def _parse(body: dict[str, Any]) -> Parsed:
    # Some servers give only the total.
    tokens = first_count(as_dict(body.get("usage")), ("prompt_tokens", "total_tokens"))
    parsed = Parsed(
        ending="complete" if as_list(body.get("data")) else None,
        usage=Usage(input=tokens) if tokens else None,
        served_model=as_str(body.get("model")),
        reply_id=as_str(body.get("id")),
    )
    note_cost(parsed, body)
    return parsed


EMBEDDINGS = WireFormat(
    route=_route,
    headers=openai.bearer_headers,
    body=_body,
    output_cap=_output_cap,
    parse=_parse,
)
