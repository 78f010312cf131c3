"""What commands and jobs share.

We cannot see the calls that they make. So the user states their hold, and says where in their
output each figure is.
"""

from collections.abc import Sequence
from typing import Any, Literal

import jmespath
from jmespath.exceptions import JMESPathError
from msgspec import Struct
from msgspec.structs import asdict

from ...journal.design import FrozenEndpoint, Paths
from ...journal.events import AttemptCompleted, Reply
from ...journal.money import to_pico
from ...journal.prices import Price
from ..errors import Place
from ..experiment.settings import EndpointSettings, UsagePathsSettings
from ..providers.conversation import Message
from ..providers.reported import answer_in
from .endpoint import Endpoint, Hold, Request


class BookedAs(Struct, frozen=True):
    """The model that the ledger books the work to, and whose price applies to its tokens."""

    model: str
    """Its name in the ledger."""
    name: str | None = None
    """The provider's name for it."""
    price: Price | None = None
    arm: str | None = None
    """The arm that does the work, if the ledger has it under a model's name."""


class SelfReportingEndpoint(Endpoint):
    def __init__(
        self,
        place: Place,
        settings: EndpointSettings,
        booked_as: BookedAs,
        wire: Literal["command", "job"],
        identity: str,
        paths: Paths,
    ) -> None:
        self._paths = paths
        frozen = FrozenEndpoint(
            model=booked_as.model,
            provider=wire,
            wire=wire,
            name=booked_as.name,
            identity=identity,
            price=booked_as.price,
            max_usd=None if settings.max_usd is None else to_pico(settings.max_usd),
            paths=paths,
            family=settings.family,
        )
        super().__init__(place, settings, frozen, settings.max_tokens)
        self.name_in_plan = booked_as.arm or booked_as.model

    def request(self, messages: Sequence[Message], schema: dict[str, Any] | None = None) -> Request:
        turns = [message for message in messages if message.role != "system"]
        if len(turns) == 1:
            paragraphs = [message.text for message in messages]
        else:
            paragraphs = [f"{message.role}: {message.text}" for message in messages]
        return Request.of_text("\n\n".join(paragraphs), self.max_tokens)

    def hold(self, request: Request) -> Hold:
        return Hold(self.frozen.max_usd, self.max_tokens or 0)

    def reply_of(self, completion: AttemptCompleted) -> Reply | None:
        """Read afresh from the saved output, so that a corrected path buys nothing again."""
        if completion.reply is None:
            return None
        return answer_in(self._paths, completion.exchange.body)


def usage_paths(usage: UsagePathsSettings | None) -> dict[str, str]:
    if usage is None:
        return {}
    return {name: path for name, path in asdict(usage).items() if path}


def check_paths(place: Place, paths: Paths) -> None:
    singles = paths.answer, paths.cost, paths.model, paths.stop_reason, paths.status
    for path in (*singles, *paths.usage.values(), *paths.keep.values()):
        if path:
            check_path(place, path)


def check_path(place: Place, path: str) -> None:
    try:
        jmespath.compile(path)
    except (JMESPathError, RecursionError):
        raise place.error(f'"{path}" is not a JMESPath expression, such as result.text.') from None
