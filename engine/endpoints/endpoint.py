"""What the paid path needs of anything that it calls."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal

from msgspec import Struct

from ...journal.design import FrozenEndpoint
from ...journal.events import AttemptCompleted, Event, Exchange, Purpose, Reply
from ...journal.value import digest
from ..errors import KeyPath
from ..experiment.settings import EndpointSettings
from ..providers.wire import Message
from .network import Network

DEFAULT_TIMEOUT = 300.0
ASSUMED_REPLY_BYTES = 4096
BYTES_PER_TOKEN = 4


class Subject(Struct, frozen=True):
    """What a call is about. Only a simulated model looks at it."""

    fields: Mapping[str, Any]
    kind: Literal["answer", "score", "winner"] = "answer"
    answers: tuple[str, ...] = ()


class Call(Struct, frozen=True):
    endpoint: "Endpoint"
    purpose: Purpose
    request: str
    key: str
    subject: Subject


class Attempt(Struct, frozen=True):
    """One try at a call, already on disk."""

    call: Call
    position: int
    id: str
    run: int
    network: Network
    record: Callable[[Event], Awaitable[None]]
    """Returns once the event is durable."""
    sleep: Callable[[float], Awaitable[None]]
    """Raises Paused if the run stops meanwhile."""
    job_id: str | None = None
    """Set when the attempt is a job that an earlier run submitted."""

    async def request(
        self, method: str, url: str, headers: dict[str, str], body: str | None, timeout: float
    ) -> Exchange:
        # With this header, the provider's own records can name an attempt whose reply never arrived.
        return await self.network.request(
            method, url, headers | {"x-client-request-id": self.id}, body, timeout
        )


class StillRunningError(Exception):
    """A job has not settled. Its attempt stays open, and the next run reattaches to it."""


class Endpoint(ABC):
    default_attempts = 4
    resends_unknown = True
    """Whether an attempt that may have been carried out can be tried again in the same run."""

    def __init__(
        self,
        place: KeyPath,
        settings: EndpointSettings,
        frozen: FrozenEndpoint,
        max_tokens: int | None,
    ) -> None:
        self.place = place
        self.frozen = frozen
        self.digest = digest(frozen, length=12)
        self.max_tokens = max_tokens
        self.timeout = settings.timeout or DEFAULT_TIMEOUT
        self.attempts = settings.attempts or self.default_attempts
        self.concurrency = settings.concurrency
        self.rpm: float | None = getattr(settings, "rpm", None)
        self.tpm: int | None = getattr(settings, "tpm", None)

    def call(self, purpose: Purpose, request: str, subject: Subject, *apart: object) -> Call:
        """`apart` keeps calls distinct that are otherwise the same, such as a judge listed twice."""
        key = digest(purpose, apart, self.frozen.identity, request, length=32)
        return Call(self, purpose, request, key, subject)

    @property
    def reply_identity(self) -> str:
        """Its identity with the way that its replies are read, which can change a unit but not a call."""
        path = self.frozen.paths and self.frozen.paths.answer
        return digest(self.frozen.identity, path) if path else self.frozen.identity

    @property
    def longest_reply(self) -> int:
        """In bytes, for planning calls that will quote a reply which does not exist yet."""
        return ASSUMED_REPLY_BYTES

    @abstractmethod
    def request(self, messages: list[Message], schema: dict[str, Any] | None = None) -> str: ...

    @abstractmethod
    def hold(self, request_bytes: int) -> tuple[int | None, int]:
        """The worst case of one attempt, in picodollars (None if unpriced) and in tokens."""

    @abstractmethod
    def prepare(self) -> None:
        """Read keys and find programs, or raise InputError. Done only for endpoints that will be called."""

    @abstractmethod
    async def send(self, attempt: Attempt) -> Exchange: ...

    def reply_of(self, completion: AttemptCompleted) -> Reply | None:
        return completion.reply
