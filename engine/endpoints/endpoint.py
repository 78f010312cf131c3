"""What the paid path needs of anything that it calls.

An endpoint turns messages into a `Request`, says the most that the request can cost, and sends it.
Sending has two halves. `submit` gives either the reply or a receipt, and `collect` exchanges a
receipt for the reply, in this run or in a later one.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from ...journal.design import FrozenEndpoint
from ...journal.events import AttemptCompleted, Event, Exchange, HoldBasis, Purpose, Reply
from ...journal.value import digest
from ..errors import InputError, Place
from ..experiment.batchable import other_service
from ..experiment.settings import EndpointSettings, ModelSettings
from ..providers.bounds import Bounds
from ..providers.conversation import Image, Message, Tool
from .secrets.secrets import Secrets
from .transport.network import Listener, Network

DEFAULT_TIMEOUT = 300.0
ASSUMED_REPLY_BYTES = 4096
BYTES_PER_TOKEN = 4
"""A rule of thumb, for estimates. A hold never relies on it."""


class Equivalent(Struct, frozen=True, gc=False):
    """The same request, as other params that mean the same would have made it."""

    identity: str
    text: str


class Hold(Struct, frozen=True, gc=False):
    """The worst case of one attempt."""

    usd: int | None
    """In picodollars. None if the endpoint has no price."""
    tokens: int


class Attached(Struct, frozen=True):
    """What a request has besides text."""

    most_tokens: int = 0
    """Of input that its bytes do not cover."""
    usual_tokens: int = 0
    is_in_doubt: bool = False
    """`most_tokens` is an allowance, and not a bound that the provider states."""
    images: tuple[Image, ...] = ()
    with_images: Callable[[Callable[[str], str]], str] | None = None
    """The text to send, from a function that gives an image's base64 for its digest."""
    bounds: Bounds | None = None
    """If it has params of its own, those that take the place of its model's."""


class Request(Struct, frozen=True, gc=False):
    """What is sent, and what its endpoint read in it that bounds its cost."""

    text: str
    """As it is sent, but for a digest in place of each image. Only this is in the call's key."""
    input_bytes: int
    """How much of it can be billed as input."""
    output_cap: int | None
    """The most tokens that it lets the reply have."""
    equivalents: tuple[Equivalent, ...] = ()
    attached: Attached | None = None

    @classmethod
    def of_text(
        cls, text: str, output_cap: int | None, equivalents: tuple[Equivalent, ...] = ()
    ) -> "Request":
        size = len(text) if text.isascii() else len(text.encode())
        return cls(text, size, output_cap, equivalents)


class Subject(Struct, frozen=True):
    """What a call is about. A simulated model makes its reply of it, and a job its polls."""

    fields: Mapping[str, Any] = {}
    kind: Literal["answer", "score", "winner"] = "answer"
    answers: tuple[str, ...] = ()
    """Those that a judge is shown."""
    may_invent_calls: bool = False
    """No tool will run, so a simulated model may call one with arguments that it makes up."""


class Call(Struct, frozen=True):
    endpoint: "Endpoint"
    purpose: Purpose
    request: Request
    key: str
    """What its reply is saved under."""
    subject: Subject
    equivalent_keys: tuple[str, ...] = ()
    """Where else a reply to it may have been saved."""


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
    text: str | None = None
    """The request's, with its images put in. None if it has none."""
    key: str | None = None
    """What to send it with, if its endpoint has a `key_command`."""

    async def http(
        self,
        method: str,
        url: str,
        headers: dict[str, str],
        body: str | None,
        timeout: float,
        listener: Listener | None = None,
    ) -> Exchange:
        # With this header, the provider's records can name an attempt whose reply never arrived.
        headers = headers | {"x-client-request-id": self.id}
        return await self.network.request(method, url, headers, body, timeout, listener)


class Receipt(Struct, frozen=True):
    """The work was accepted, and its reply is to be collected."""

    job_id: str


class KeySource(Protocol):
    """A command that gives keys which expire."""

    arguments: tuple[str, ...]

    async def run(self, secrets: Secrets, timeout: float) -> str: ...

    def refused_again(self, message: str) -> InputError: ...


class StillRunningError(Exception):
    """A job has not settled. Its attempt stays open, and the next run collects it."""


class Endpoint(ABC):
    default_attempts = 4
    resends_unknown = True
    """Whether an attempt that may have been carried out can be tried again in the same run."""
    collects_in_slot = True
    """Whether accepted work still counts against `concurrency` until its reply is collected."""
    usd_doubts: tuple[str, ...] = ()
    """What in its requests may cost more than their holds."""
    token_doubts: tuple[str, ...] = ()
    """What in its requests may use more tokens than their holds."""
    hold_basis: HoldBasis = "bound"
    max_usd: int | None = None
    """For a model, the most that its user says a call can cost. In picodollars."""
    key_command: KeySource | None = None
    """Set by `prepare`. Only the paid path runs it."""
    direct: "Endpoint | None" = None
    """Of a twin for batches, the endpoint that it was made from."""

    def __init__(
        self,
        place: Place,
        settings: EndpointSettings,
        frozen: FrozenEndpoint,
        max_tokens: int | None,
    ) -> None:
        self.place = place
        self.frozen = frozen
        self.name_in_plan = frozen.model
        self.digest = digest(frozen, length=12)
        self._identity_in_keys = frozen.identity
        self.max_tokens = max_tokens
        self.timeout = settings.timeout or DEFAULT_TIMEOUT
        self.attempts = settings.attempts or self.default_attempts
        self.concurrency = settings.concurrency
        self.rpm = settings.rpm if isinstance(settings, ModelSettings) else None
        self.tpm = settings.tpm if isinstance(settings, ModelSettings) else None
        self.batch_setting = settings.batch if isinstance(settings, ModelSettings) else None
        """Whether to batch its calls if that can be done. None leaves it to the run."""

    def call(
        self,
        purpose: Purpose,
        request: Request,
        subject: Subject | None = None,
        apart: tuple[object, ...] = (),
    ) -> Call:
        """`apart` keeps calls distinct that are otherwise alike, such as a judge listed twice."""
        key = digest(purpose, apart, self._identity_in_keys, request.text, length=32)
        equivalent_keys: tuple[str, ...] = ()
        for equivalent in request.equivalents:
            equivalent_keys += (
                digest(purpose, apart, equivalent.identity, equivalent.text, length=32),
            )
        return Call(self, purpose, request, key, subject or Subject(), equivalent_keys)

    def assumed_request(self, input_bytes: int) -> Request:
        """For planning a call whose text is not known."""
        return Request("", input_bytes, self.max_tokens)

    @property
    def least_hold(self) -> Hold:
        return self.hold(self.assumed_request(0))

    @property
    def priced(self) -> bool:
        return self.least_hold.usd is not None

    @property
    def spare_max_usd(self) -> int | None:
        """A `max_usd` that is above its holds, since its requests seem bounded without one."""
        if self.max_usd is None or self.max_usd <= (self.least_hold.usd or 0):
            return None
        return self.max_usd

    @property
    def self_reporting(self) -> bool:
        """Whether it is a command or a job, whose hold the user states."""
        return self.frozen.paths is not None

    @property
    def reply_identity(self) -> str:
        """Its identity with the way that its replies are read, which changes units but no call."""
        paths = self.frozen.paths
        if paths and paths.answer:
            return digest(self.frozen.identity, paths.answer)
        return self.frozen.identity

    @property
    def longest_reply(self) -> int:
        """In bytes, for planning calls that will quote a reply which does not exist yet."""
        return ASSUMED_REPLY_BYTES

    @abstractmethod
    def request(self, messages: Sequence[Message], schema: dict[str, Any] | None = None) -> Request:
        """`schema` is that of the JSON which the reply must be."""

    def conversation(
        self,
        messages: Sequence[Message],
        tools: Sequence[Tool] = (),
        params: Mapping[str, Any] | None = None,
    ) -> Request:
        """A request that may have more than text. Raises ValueError for what cannot be sent.

        `params` are laid over the model's own.
        """
        if tools or params or not all(message.is_only_text for message in messages):
            raise ValueError(f'"{self.frozen.model}" is a command, which is sent only text')
        return self.request(messages)

    @abstractmethod
    def hold(self, request: Request) -> Hold: ...

    @abstractmethod
    def prepare(self) -> None:
        """Read keys and find programs, or raise InputError. Done only if it will be called."""

    @abstractmethod
    async def submit(self, attempt: Attempt) -> Exchange | Receipt: ...

    async def collect(self, attempt: Attempt, receipt: Receipt) -> Exchange:
        """Wait for accepted work, or raise StillRunningError."""
        raise NotImplementedError(f"{type(self).__name__} gives no receipts")

    def may_batch(self, request: Request) -> bool:
        """False if the request's own params ask for a service that a batch does not give."""
        bounds = request.attached.bounds if request.attached else None
        return bounds is None or other_service(bounds) is None

    def may_resend(self, failed: AttemptCompleted) -> bool:
        return self.resends_unknown or failed.outcome == "void"

    def reply_of(self, completion: AttemptCompleted) -> Reply | None:
        return completion.reply
