"""The most tokens that a program's request can be billed for.

`bounds` reads the settings, as it does for our own requests. Programs also send images, files and
pointers to what the provider has stored. Each counts as the most that it could be: an image as its
documented cap, an earlier response as its tokens, and the rest as the whole context window.
"""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...files.jsontext import as_dict, as_list, dig, dump, one_or_many
from .. import known_params as known
from ..bounds import Bounds, Doubt, bounds_of
from ..image_tokens import image_tokens
from ..known_params import bare
from ..presets import Provider
from .caps import gemini_section, given_caps
from .contents import Contents
from .unpriceable import why_refused

__all__ = ["Size", "bounds_of_embeddings", "size_of", "why_refused"]

_CLIENT_TOOL_PROMPT = 4_000
"""An allowance for a predefined tool that the program runs. No size is documented for these."""
_CLIENT_TOOLS = ("local_shell", "apply_patch", "computer", "computer_use_preview")
_FREE_SETTINGS = {"clientmetadata", "accessprograms", "billingpolicy", "fallbackcredittoken"}
_EMBEDDING_FIELDS = {
    *("model", "input", "dimensions", "encodingformat"),
    *("inputtype", "outputdimension", "outputdtype"),
    *("tasktype", "title", "outputdimensionality"),
}
_STORED_STATE = {"conversation", "cachedcontent", "continuationtoken"}
_READ_HERE = {*known.CONTENT, *_FREE_SETTINGS, *_STORED_STATE, "previousresponseid", "thread"}


class Size(Struct, frozen=True):
    bounds: Bounds
    input_tokens: int
    """The most, without `bounds.hidden_input`."""


def size_of(
    provider: Provider,
    wire: str,
    model: str,
    body: dict[str, Any],
    size: int,
    *,
    window: Callable[[], int | None],
    earlier_tokens: Callable[[str], int | None],
) -> Size:
    """For an outgoing body of `size` bytes, which `why_refused` has passed.

    `earlier_tokens` gives the most tokens behind the id of a stored response or item, if known.
    """
    if wire == "openai-embeddings":
        return Size(bounds_of_embeddings(body), size)  # A token's number takes a byte or more.
    contents = Contents(body)
    tools = [*one_or_many(body.get("tools")), *contents.tools]
    other_tools = [tool for tool in tools if not _is_predefined_and_local(tool)]
    bounds = bounds_of(provider, wire, model, _settings(wire, body, other_tools))

    tokens = size - contents.media_bytes + _referenced_bytes(contents.tool_references, tools)
    tokens += (len(tools) - len(other_tools)) * _CLIENT_TOOL_PROMPT
    unmeasured = [*contents.files, *_stored_state(body)]
    for name, stored_id in (*contents.stored, *_previous_response(body)):
        earlier = earlier_tokens(stored_id)
        if earlier is None:
            unmeasured.append(name)
        else:
            tokens += earlier
    of_an_image = image_tokens(provider, model) if contents.images else None
    if contents.images and of_an_image is None:
        unmeasured.append("an image")

    doubts = [*bounds.doubts, *contents.doubts]
    if unmeasured and (most := window()):
        tokens = max(tokens, most)
    else:
        doubts += [Doubt(f"{name} (no context window is known)") for name in unmeasured]
    # On top of the window, since some models bill an image as more tokens than it takes up there.
    if of_an_image:
        tokens += contents.images * of_an_image.most
    return Size(replace(bounds, doubts=tuple(dict.fromkeys(doubts))), tokens)


def _settings(wire: str, body: dict[str, Any], tools: list[Any]) -> dict[str, Any]:
    """What is left for `bounds_of`, with the cap where that looks for it."""
    settings = {key: value for key, value in body.items() if bare(key) not in _READ_HERE}
    settings["tools"] = tools
    if dig(body, "resumption", "type") in ("enabled", "disabled"):
        del settings["resumption"]
    if wire == "openai-responses":
        settings.pop("image", None)  # It says how images are compressed.
    if wire == "anthropic" and body.get("max_tokens") == 0:
        settings["max_tokens"] = 1
    if wire == "gemini":
        config = as_dict(settings.pop(gemini_section(body), None))
        for cap in given_caps(wire, body).values():
            config = config | {"maxOutputTokens": cap}
        settings["generationConfig"] = config
    return settings


def _is_predefined_and_local(tool: object) -> bool:
    kind = as_dict(tool).get("type")
    if kind == "shell":
        return dig(tool, "environment", "type") == "local"
    if kind == "tool_search":
        return dig(tool, "execution") == "client"
    return kind in _CLIENT_TOOLS or str(kind).startswith("memory_2")


def _referenced_bytes(names: list[str], tools: list[Any]) -> int:
    if not names:
        return 0
    sizes = {str(dig(tool, "name")): len(dump(tool).encode()) for tool in tools}
    return sum(sizes.get(name, 0) for name in names)


def _stored_state(body: dict[str, Any]) -> list[str]:
    """The fields that bring in any amount of what the provider has kept."""
    names = [key for key, value in body.items() if value and bare(key) in _STORED_STATE]
    if body.get("thread") and dig(body, "thread", "type") != "create":
        names.append("thread")
    if isinstance(body.get("prompt"), dict):
        names.append("prompt")
    # The previous response may have been billed without the reasoning of the turns before it.
    if body.get("previous_response_id") and dig(body, "reasoning", "context") == "all_turns":
        names.append("previous_response_id")
    return names


def _previous_response(body: dict[str, Any]) -> list[tuple[str, str]]:
    response_id = body.get("previous_response_id")
    return [("previous_response_id", str(response_id))] if response_id else []


def bounds_of_embeddings(body: dict[str, Any]) -> Bounds:
    doubts: list[Doubt] = []
    for key, value in body.items():
        if bare(key) not in _EMBEDDING_FIELDS and not known.is_bounded(key, value):
            doubts.append(Doubt(key))
    given = body.get("input")
    if as_dict(given) or dict in map(type, as_list(given)):
        doubts.append(Doubt("input other than text or tokens"))
    return Bounds(0, 0, frozenset({"auto"}), frozenset(), tuple(doubts))
