"""From the arguments of `llm` to a request, and from a reply to what `llm.reply` returns."""

import copy
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any, cast

from msgspec.structs import asdict

from ...journal.usage import Usage
from ..endpoints.endpoint import Endpoint, Request
from ..experiment.cases import Case
from ..experiment.images import ImageFinder, image_of_bytes
from ..experiment.templates.template import strings_in
from ..experiment.tools import read_tools
from ..experiment.turns import Filler, paired, read_turns
from ..files.images import IMAGE_SUFFIXES
from ..files.jsontext import as_dict, dump, field_text, map_text, storable_text
from ..paying.call_result import CallResult
from ..providers.conversation import Image, ImagePart, Message, ToolCall, held_images
from ..usercode.users_llm import Asked, Attributes
from .context import Context
from .prompt import with_images_attached
from .tools.tool_calls import own_turn

_EXPECTED = 'text, or a list of {"role": ..., "content": text}'


class LlmRequests:
    """Those of one execution of a function."""

    def __init__(self, context: Context, finder: ImageFinder) -> None:
        self._context = context
        self._finder = finder
        self._own_turns: dict[tuple[Endpoint, str], Message] = {}
        """By the calls in them. The user's copy of one lacks its reasoning and signatures."""
        self._images_sent: list[Image] = []
        self.has_transcript = False
        """Some request had more than a system prompt and one turn of text."""

    def request(self, endpoint: Endpoint, asked: Asked) -> Request:
        """Raises TypeError, since a mistake here is one in the user's code."""
        try:
            turns = self._turns(asked.prompt, bool(asked.keywords.get("tools")))
        except ValueError as error:
            raise TypeError(f"llm takes {_EXPECTED}: {error}") from None
        try:
            return self._request(endpoint, turns, dict(asked.keywords))
        except ValueError as error:
            raise TypeError(f"llm cannot send this: {error}") from None

    def files_of(self, case: Case) -> dict[str, str]:
        """Those sent that the case names. Any other may be scratch, changed for every case."""
        if not self._images_sent:
            return {}
        texts = [*map(field_text, case.fields.values()), *strings_in(dict(case.fields))]
        stems = {PureWindowsPath(text).stem for text in texts}
        files: dict[str, str] = {}
        for image in self._images_sent:
            if image.name and PureWindowsPath(image.name).stem in stems:
                files[image.name] = image.digest
        # The function may have read such a file itself.
        digests = {image.digest for image in self._images_sent}
        for text in texts:
            if PureWindowsPath(text).suffix.lower() in IMAGE_SUFFIXES:
                with suppress(ValueError):
                    found = self._finder.find(text)
                    if isinstance(found, Image) and found.digest in digests:
                        files[found.name] = found.digest
        return files

    def _turns(self, prompt: Any, offers_tools: bool) -> list[Message]:
        if isinstance(prompt, str):
            return [Message.of_text("user", storable_text(prompt))]
        if isinstance(prompt, Sequence):
            prompt = list(map(_as_a_dict, cast(Sequence[Any], prompt)))
        turns = read_turns(map_text(prompt, storable_text), Filler.of_data(self._finder.find))
        if offers_tools or any(turn.role == "tool" for turn in turns):
            return paired(turns)
        # With no tools and no results, a logged turn's calls are passed over, like its other keys.
        return [_without_calls(turn) for turn in turns]

    def _request(
        self, endpoint: Endpoint, turns: list[Message], keywords: dict[str, Any]
    ) -> Request:
        for name in keywords:
            if f"{name}s" in ("images", "tools", "params"):
                raise ValueError(f"there is no keyword {name}. Did you mean {name}s?")
        if images := self._images(keywords.pop("images", None)):
            turns = with_images_attached(turns, images)
        keywords = map_text(keywords, storable_text)
        if system := keywords.pop("system", None):
            turns = [Message.of_text("system", str(system)), *turns]
        tools = read_tools(keywords.pop("tools", None) or [])
        params = as_dict(keywords.pop("params", None)) | keywords
        turns = [self._as_it_was_said(endpoint, turn) for turn in turns]
        self._images_sent += held_images(turns)
        is_text = all(turn.is_only_text for turn in turns)
        has_history = any(turn.role == "assistant" for turn in turns)
        self.has_transcript |= bool(tools) or has_history or not is_text
        if is_text and not tools and not params:
            return endpoint.request(turns)
        return endpoint.conversation(turns, tools, params)

    def _images(self, given: Any) -> list[ImagePart]:
        """A path may be a case's, so it keeps to the same folders. Bytes are the user's choice."""
        several = type(given) in (list, tuple)
        images: list[ImagePart] = []
        for image in filter(None, given if several else [given]):
            if isinstance(image, bytes | bytearray):
                images.append(ImagePart(image_of_bytes(bytes(image))))
            elif isinstance(image, str | os.PathLike):
                images.append(ImagePart(self._finder.find(str(image))))  # pyright: ignore[reportUnknownArgumentType]
            else:
                raise ValueError(f"an image is a path, a URL or bytes, not {type(image).__name__}")
        return images

    def _as_it_was_said(self, endpoint: Endpoint, turn: Message) -> Message:
        calls = turn.all(ToolCall)
        return self._own_turns.get((endpoint, dump(calls)), turn) if calls else turn

    def whole_reply(self, endpoint: Endpoint, result: CallResult) -> Attributes:
        """It is a turn too, and so can be added to the conversation as it is."""
        assert result.reply is not None
        calls: list[ToolCall] = []
        if turn := own_turn(self._context, endpoint, result):
            calls = turn.all(ToolCall)
            self._own_turns[endpoint, dump(calls)] = turn
        usage = self._context.state.ledger.entries[result.attempt].usage
        return Attributes(
            role="assistant",
            content=result.reply.text,
            text=result.reply.text,
            tool_calls=[Attributes(copy.deepcopy(asdict(call))) for call in calls],
            ending=result.reply.ending,
            usage=_usage(usage) if usage else None,
        )


def _as_a_dict(turn: Any) -> Any:
    return dict(cast(Mapping[str, Any], turn)) if isinstance(turn, Mapping) else turn


def _without_calls(turn: Message) -> Message:
    return Message.of_text(turn.role, turn.text) if turn.all(ToolCall) else turn


def _usage(usage: Usage) -> Attributes:
    return Attributes(input=usage.all_input, output=usage.output, reasoning=usage.reasoning)
