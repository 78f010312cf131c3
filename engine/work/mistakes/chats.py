"""Conversations that can be sent, but are unlikely to do what was meant.

Providers change what they take, and do not bill what they refuse, so these are only warned of.
"""

from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from ...experiment.requests import wire_of
from ...experiment.settings import ArmSettings, ModelSettings
from ...providers.conversation import INSTRUCTING_ROLES, ImagePart, Message, images_in

_MOST_BYTES_FOR_CLAUDE = (5 << 20) * 3 // 4
"""It counts an image's base64."""


class Mistake(NamedTuple):
    code: str
    message: str
    """Worded to follow the arm's name."""


_ENDS_IN_ANSWER = Mistake(
    "ends_in_answer",
    "sends turns that end with the assistant's, so the model is shown that answer. "
    "To leave it out, write the column as {{ history[:-1] }}.",
)
_NO_IMAGE = Mistake("no_image", "sends no image, since the cell is blank.")
_SYSTEM_MOVED = Mistake(
    "system_moved",
    "has a system turn after the chat has begun. Its model's format is sent that at the top.",
)


def mistakes_in(
    turns: Sequence[Message], arm: ArmSettings, model: ModelSettings
) -> Iterator[Mistake]:
    # A last turn that the user wrote is meant to begin the model's answer for it.
    if turns[-1].role == "assistant" and isinstance((arm.messages or [None])[-1], str):
        yield _ENDS_IN_ANSWER
    images = list(images_in(turns))
    if arm.images and not images:
        yield _NO_IMAGE
    if model.provider in (None, "simulated"):
        return
    wire = wire_of(model)
    if wire in ("anthropic", "gemini"):
        later = dropwhile(lambda turn: turn.role in INSTRUCTING_ROLES, turns)
        if any(turn.role in INSTRUCTING_ROLES for turn in later):
            yield _SYSTEM_MOVED
        if any(turn.is_only_text and not turn.text.strip() for turn in turns):
            yield _likely_refused("a turn with no text")
    for image in images:
        if what := _refused_image(image, wire, model):
            yield _likely_refused(what)


def _likely_refused(what: str) -> Mistake:
    return Mistake("likely_refused", f"sends {what}, which its provider is likely to refuse.")


def _refused_image(image: ImagePart, wire: str, model: ModelSettings) -> str | None:
    if isinstance(image.source, str):
        if image.source.startswith("gs:") and wire != "gemini" and model.provider != "vertex":
            return "a gs:// URL"
        if wire == "anthropic" and model.provider in ("bedrock", "vertex"):
            return "an image by its URL"
    elif wire == "anthropic" and image.source.size > _MOST_BYTES_FOR_CLAUDE:
        return "an image of over 3.75 MB"
    elif wire == "gemini" and image.source.media_type == "image/gif":
        return "a GIF"
    return None
