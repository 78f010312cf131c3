"""What bounds a request's cost, read from its body as it is sent.

A request of text alone costs at most a token for each of its bytes, a small hidden prompt, and its
output cap. Most params leave that true. Some move the bound by an amount that they state, such as
another server's name for the cap. The rest bring in what the body does not show: search results, a
stored conversation, a file or another model.

Providers keep adding params of that last kind, so no list of them could be whole. A param is taken
to be bounded only if it is known to be (see `known_params`). Any other is a `Doubt`.
"""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from ..files.jsontext import as_dict, as_str, dig, dump, one_or_many
from . import known_models
from . import known_params as known
from .formats.anthropic import HIDDEN_TOOL_PROMPT
from .known_params import bare
from .presets import PRESETS, WIRES, Provider
from .wire import count


class Doubt(Struct, frozen=True):
    """Something that may cost more than the bounds allow for."""

    what: str
    """As a user would name it, such as "previous_response_id"."""
    has_fee: bool = False
    """It can cost money even where tokens are free."""
    searches: bool = False


class Bounds(Struct, frozen=True):
    output: int | None
    """The most tokens billed as output. None if the format's own cap is missing."""
    hidden_input: int
    """The most tokens that the provider adds to the prompt."""
    service_tiers: frozenset[str]
    """Those that it asks for, with "auto" if the account's own setting may apply."""
    speeds: frozenset[str]
    doubts: tuple[Doubt, ...]
    """If there are any, the figures above cover only the rest of the request."""
    refusal_fee: int = 0
    """What it costs, in place of its tokens, if it is turned away. In picodollars."""


def bounds_of(provider: Provider, wire: str, model: str, body: dict[str, Any]) -> Bounds:
    """`model` is the provider's name for it, which not every format has in the body."""
    reader = _Reader()
    # At the top, the model is the one that is priced, and a null is a param left out.
    given = {key: value for key, value in body.items() if key != "model" and value is not None}
    reader.read(given)

    output = None
    if own_cap := WIRES[wire].output_cap(body):
        # Servers differ over which of several caps wins, so the largest counts.
        output = (max([own_cap, *reader.caps]) + reader.beyond_cap(wire)) * reader.outputs
    else:
        reader.doubts.append(Doubt("a request with no output cap"))

    hidden_input = PRESETS[provider].hidden_input_over(wire)
    if reader.has_tools and "claude" in model.lower():
        hidden_input = max(hidden_input, HIDDEN_TOOL_PROMPT)  # Through a gateway too.

    if not (body.get("service_tier") or body.get("serviceTier")):
        reader.service_tiers.add("auto")
    doubts = [*reader.doubts, *doubts_about_name(model), *reader.about_reasoning(provider, model)]
    return Bounds(
        output=output,
        hidden_input=hidden_input + reader.tool_prompts,
        service_tiers=frozenset(reader.service_tiers),
        speeds=frozenset(reader.speeds),
        doubts=tuple(dict.fromkeys(doubts)),
        refusal_fee=PRESETS[provider].refusal_fee if wire == "openai-responses" else 0,
    )


def doubts_about_name(model: str) -> list[Doubt]:
    """Some models search, or hand the work on, whatever they are sent."""
    if known_models.searches(model):
        return [Doubt(f"the searches that {model} makes", has_fee=True, searches=True)]
    if known_models.bills_beyond_text(model):
        return [Doubt(f"what {model} bills beyond text")]
    return []


class _Reader:
    """Gathers what the params of one body say."""

    def __init__(self) -> None:
        self.caps: list[int] = []
        self.outputs = 1
        self.has_tools = False
        self.tool_prompts = 0
        self.service_tiers: set[str] = set()
        self.speeds: set[str] = set()
        self.doubts: list[Doubt] = []
        self._predicted = 0
        self._thinking_budget = 0
        self._thinking_switch: str | None = None
        self._reasoning_is_off = False

    def read(self, params: dict[str, Any], within: str = "") -> None:
        for key, value in params.items():
            name = bare(key)
            path = within + key
            if reader := _READERS.get(name):
                reader(self, path, value)
            elif name in known.SECTIONS and (as_dict(value) or value == {}):
                self.read(value, f"{path}.")
            elif name in known.SEARCHES:
                self._search(path, value)
            elif not known.is_bounded(key, value):
                self.doubts.append(Doubt(path, has_fee=name in known.WITH_FEES))

    def beyond_cap(self, wire: str) -> int:
        """Among the servers that speak Chat, some apply the cap to the answer alone."""
        thinking = self._thinking_budget if wire == "openai-chat" else 0
        return thinking + self._predicted

    def about_reasoning(self, provider: Provider, model: str) -> list[Doubt]:
        if known_models.reasons_beyond_cap(provider, model) and not self._reasoning_is_off:
            return [Doubt("reasoning, which xAI does not count against max_tokens")]
        if self._thinking_switch and not self._thinking_budget:
            return [Doubt(f"{self._thinking_switch} with no thinking_budget")]
        return []

    def cap(self, path: str, value: object) -> None:
        if tokens := count(value):
            self.caps.append(tokens)
        else:
            self.doubts.append(Doubt(f"{path}, which may lift the cap"))  # As -1 and 0 often do.

    def least_output(self, path: str, value: object) -> None:
        if value:
            self.cap(path, value)

    def several_outputs(self, path: str, value: object) -> None:
        if outputs := count(value):
            self.outputs = max(self.outputs, outputs)
        elif value is not None:
            self.doubts.append(Doubt(path))

    def thinking_budget(self, _path: str, value: object) -> None:
        self._thinking_budget = max(self._thinking_budget, count(value) or 0)

    def thinking_switch(self, path: str, value: object) -> None:
        if value:
            self._thinking_switch = path

    def effort(self, _path: str, value: object) -> None:
        self._reasoning_is_off |= value == "none"

    def reasoning(self, path: str, value: object) -> None:
        for key, setting in as_dict(value).items():
            name = bare(key)
            if name in known.BUDGETS or name == "maxtokens":
                self.thinking_budget(path, setting)
            elif name == "effort":
                self.effort(path, setting)
            elif name == "enabled":
                self._reasoning_is_off |= setting is False
            elif name == "mode" and setting == "standard":
                continue
            elif name not in known.REASONING_SETTINGS and setting is not None:
                self.doubts.append(Doubt(f"{path}.{key}"))

    def prediction(self, _path: str, value: object) -> None:
        """What the reply does not use of a predicted output is billed as output."""
        if value:
            self._predicted += len(dump(value).encode())

    def service_tier(self, _path: str, value: object) -> None:
        if value:
            self.service_tiers.add(str(value).lower())

    def speed(self, _path: str, value: object) -> None:
        if value:
            self.speeds.add(str(value).lower())

    def modalities(self, path: str, value: object) -> None:
        if any(str(kind).lower() != "text" for kind in one_or_many(value)):
            self.doubts.append(Doubt(f"{path} other than text"))

    def tools(self, path: str, value: object) -> None:
        for tool in one_or_many(value):
            self.has_tools = True
            for kind in _kinds_of_tool(tool):
                hidden_prompt = known.hidden_prompt_of_tool(kind)
                if hidden_prompt is None:
                    self._doubt_service(f"{kind} in {path}", kind)
                else:
                    self.tool_prompts += hidden_prompt

    def plugins(self, path: str, value: object) -> None:
        for plugin in one_or_many(value):
            name = as_str(dig(plugin, "id")) or "a plugin"
            if name not in known.FREE_PLUGINS and dig(plugin, "enabled") is not False:
                self._doubt_service(f"{name} in {path}", name)

    def context_management(self, path: str, value: object) -> None:
        """Clearing old turns is free. Compacting them is a call of its own."""
        edits = as_dict(value).get("edits", value)
        if edits and not all(
            str(dig(edit, "type")).startswith("clear_") for edit in one_or_many(edits)
        ):
            self.doubts.append(Doubt(path))

    def prompt(self, path: str, value: object) -> None:
        if isinstance(value, dict):
            self.doubts.append(Doubt(f"the stored {path}"))
        else:
            self.content(path, value)

    def content(self, path: str, value: object) -> None:
        """Messages, and their parts at any depth."""
        for item in one_or_many(value):
            part = as_dict(item)
            if kind := _unbounded_kind(part):
                self.doubts.append(Doubt(f"{kind} in {path}"))
            for key in ("content", "parts", "output"):
                self.content(path, part.get(key))

    def _search(self, path: str, value: object) -> None:
        # An empty object turns a search on, with its defaults.
        is_off = value is None or value is False or dig(value, "mode") == "off"
        if not is_off:
            self.doubts.append(Doubt(path, has_fee=True, searches=True))

    def _doubt_service(self, what: str, name: str) -> None:
        searches = name == "web" or any(
            word in bare(name) for word in ("websearch", "googlesearch")
        )
        self.doubts.append(Doubt(what, has_fee=True, searches=searches))


_READERS: dict[str, Callable[[_Reader, str, Any], None]] = {
    **dict.fromkeys(known.CAPS, _Reader.cap),
    **dict.fromkeys(known.LEAST_OUTPUTS, _Reader.least_output),
    **dict.fromkeys(known.SEVERAL_OUTPUTS, _Reader.several_outputs),
    **dict.fromkeys(known.BUDGETS, _Reader.thinking_budget),
    **dict.fromkeys(known.REASONING, _Reader.reasoning),
    **dict.fromkeys(known.CONTENT, _Reader.content),
    "enablethinking": _Reader.thinking_switch,
    "reasoningeffort": _Reader.effort,
    "prediction": _Reader.prediction,
    "servicetier": _Reader.service_tier,
    "speed": _Reader.speed,
    "modalities": _Reader.modalities,
    "responsemodalities": _Reader.modalities,
    "tools": _Reader.tools,
    "functions": _Reader.tools,
    "plugins": _Reader.plugins,
    "contextmanagement": _Reader.context_management,
    "prompt": _Reader.prompt,
}


def _kinds_of_tool(tool: object) -> list[str]:
    if not isinstance(tool, dict):
        return [str(tool)]
    fields = as_dict(tool)  # pyright: ignore[reportUnknownArgumentType]
    if kind := fields.get("type"):
        return [str(kind)]
    if "name" in fields:
        return ["function"]
    return [key for key, value in fields.items() if value is not None]  # Gemini's go by their keys.


def _unbounded_kind(part: dict[str, Any]) -> str | None:
    """What a message or a part is, if it is more than text, such as an image or a file."""
    if kind := part.get("type"):
        return None if str(kind) in known.TEXT_PARTS else str(kind)
    for key, value in part.items():
        if bare(key) in known.MEDIA_KEYS and value:
            return key
    return None
