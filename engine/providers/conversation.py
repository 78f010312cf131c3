"""What is said to a model, before it is put into a wire format.

None of these is ever serialised as it stands. A request's bytes are in its call's key, so each wire
format spells out what it sends, and a new field here cannot change a saved call's key.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from ..files.jsontext import dump, parse_or_none

Speaker = Literal["system", "developer", "user", "assistant", "tool"]
INSTRUCTING_ROLES = ("system", "developer")

STORED = "stored:"
"""With an image's digest after it, this stands for its base64 in a key and in the journal."""


class TextPart(Struct, frozen=True):
    text: str


class Image(Struct, frozen=True):
    """One whose bytes we have. They are read only when they are to be journaled."""

    digest: str
    media_type: str
    size: int
    read: Callable[[], bytes]
    """Raises InputError if they are no longer the bytes that the digest is of."""
    name: str = ""
    """Its path as it was given, if it is a file."""

    @property
    def reference(self) -> str:
        return f"{STORED}{self.digest}"


class ImagePart(Struct, frozen=True):
    source: Image | str
    """Text is a URL, which the provider fetches."""
    detail: str | None = None
    """OpenAI's word for how closely to look."""
    base64: str | None = None
    """Filled in just before it is sent."""

    @property
    def data(self) -> str:
        assert isinstance(self.source, Image)
        return self.base64 or self.source.reference

    @property
    def url(self) -> str:
        if isinstance(self.source, str):
            return self.source
        return f"data:{self.source.media_type};base64,{self.data}"


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: Any
    """An object, or else the text that the model gave in place of one."""

    @classmethod
    def of(cls, id: str, name: object, arguments: Any) -> "ToolCall":
        """`arguments` may be JSON text. For a tool that takes none, some servers give nothing."""
        if arguments is None or arguments == "":
            arguments = {}
        elif isinstance(arguments, str):
            parsed = parse_or_none(arguments)
            if type(parsed) is dict:
                arguments = cast(Any, parsed)
        elif not isinstance(arguments, dict):
            arguments = dump(arguments)
        return cls(id, str(name or ""), arguments)

    @property
    def arguments_text(self) -> str:
        return self.arguments if isinstance(self.arguments, str) else dump(self.arguments)


class ToolResult(Struct, frozen=True):
    call: ToolCall
    text: str
    failed: bool = False


Part = TextPart | ImagePart | ToolCall | ToolResult
P = TypeVar("P", bound=Part)


class Message(Struct, frozen=True):
    """One turn."""

    role: Speaker
    parts: tuple[Part, ...]
    echo: tuple[Any, ...] = ()
    """A model's own turn as it gave it, with its reasoning and signatures. If there is one, it is
    sent back in place of the parts."""
    echo_tokens: int = 0
    """The most that it can be billed for besides its bytes, as a provider may keep reasoning."""

    @classmethod
    def of_text(cls, role: Speaker, text: str) -> "Message":
        return cls(role, (TextPart(text),))

    def all(self, kind: type[P]) -> list[P]:
        return [part for part in self.parts if isinstance(part, kind)]

    @property
    def text(self) -> str:
        text = ""
        for part in self.parts:
            if isinstance(part, TextPart):
                text += part.text
        return text

    @property
    def is_only_text(self) -> bool:
        return set(map(type, self.parts)) <= {TextPart}


class Tool(Struct, frozen=True):
    """As a model is told of it."""

    name: str
    description: str | None
    parameters: dict[str, Any]
    strict: bool | None = None

    @property
    def named(self) -> dict[str, Any]:
        """What every format begins its declaration with."""
        if self.description:
            return {"name": self.name, "description": self.description}
        return {"name": self.name}


class OwnTurn(Struct, frozen=True):
    """What a reply holds that the next request needs."""

    calls: list[ToolCall] = []
    echo: tuple[Any, ...] = ()


def images_in(messages: Sequence[Message]) -> Iterator[ImagePart]:
    for message in messages:
        for part in message.parts:
            if isinstance(part, ImagePart):
                yield part


def held_images(messages: Sequence[Message]) -> list[Image]:
    """Those whose bytes we have, which leaves out URLs."""
    return [part.source for part in images_in(messages) if isinstance(part.source, Image)]


def files_in(messages: Sequence[Message]) -> dict[str, str]:
    """The digest of each image that is a file, by its name."""
    return {image.name: image.digest for image in held_images(messages) if image.name}


def with_images(messages: Sequence[Message], base64_of: Callable[[str], str]) -> list[Message]:
    """`base64_of` is given an image's digest."""

    def filled(part: Part) -> Part:
        if isinstance(part, ImagePart) and isinstance(part.source, Image):
            return replace(part, base64=base64_of(part.source.digest))
        return part

    return [replace(message, parts=tuple(map(filled, message.parts))) for message in messages]


def with_results_joined(turns: Sequence[Message]) -> list[Message]:
    """For the formats in which the results of one turn's calls must all be in the next turn."""
    joined: list[Message] = []
    for turn in turns:
        if turn.role == "tool" and joined and joined[-1].role == "tool":
            turn = Message("tool", joined.pop().parts + turn.parts)
        joined.append(turn)
    return joined
