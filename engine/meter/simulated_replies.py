"""A simulated model that a program calls, and that replies in the program's own format."""

from msgspec.structs import replace

from ...journal.design import Wire
from ...journal.events import Exchange
from ...journal.prices import Price
from ..endpoints.endpoint import BYTES_PER_TOKEN, Attempt
from ..endpoints.models.holds import ModelHolds
from ..endpoints.models.simulated import SimulatedEndpoint, simulated_tokens
from ..endpoints.secrets.secrets import Secrets
from ..experiment.settings import SimulateSettings
from ..files.jsontext import as_dict, dump, parse
from ..providers.formats.openai_chat import CHAT
from ..providers.streams.made_up import made_up_reply
from ..providers.streams.made_up.answer import MadeUpEnding
from .relayed_endpoints import RelayedEndpoint, RelayedRequest
from .routes import Route
from .upstream import Upstream

_ENDINGS: dict[str | None, MadeUpEnding] = {
    "truncated": "truncated",
    "refused": "refused",
    "filtered": "filtered",
}


class SimulatedRelay(RelayedEndpoint):
    def __init__(self, upstream: Upstream, wire: Wire, price: Price | None, holds: ModelHolds):
        super().__init__(upstream, wire, price, holds)
        model = upstream.model
        self._model = SimulatedEndpoint(upstream.place, upstream.name, model, price, Secrets())
        # Outside a case there are no fields to fill a template with.
        templates = self._model.templates
        unusable = {key: None for key, template in templates.items() if template.fields}
        model = replace(model, simulate=replace(model.simulate or SimulateSettings(), **unusable))
        self._caseless = SimulatedEndpoint(upstream.place, upstream.name, model, price, Secrets())

    async def submit(self, attempt: Attempt) -> Exchange:
        request = attempt.call.request
        assert isinstance(request, RelayedRequest)
        # It says what any simulated model would, with the same faults, but in the Chat format.
        model = self._caseless if attempt.call.purpose.case is None else self._model
        exchange = await model.submit(attempt)
        if exchange.status is None:
            return exchange
        headers = {name: value.encode() for name, value in exchange.headers.items()}
        headers["content-type"] = b"application/json"
        body = exchange.body
        if exchange.status == 200:
            is_array = ":streamGenerateContent" in request.url and "alt=sse" not in request.url
            if request.relay.may_stream and not is_array:
                headers["content-type"] = b"text/event-stream"
            body = self._in_own_format(body, request, is_array, seed=attempt.id)
        request.relay.begin(exchange.status, headers)
        request.relay.add(body.encode())
        return request.relay.to_journal(Exchange(exchange.status, body=body))

    def _in_own_format(self, chat: str, request: RelayedRequest, is_array: bool, seed: str) -> str:
        said = CHAT.parse(as_dict(parse(chat)))
        text = said.text
        ending = _ENDINGS.get(said.ending, "complete")
        cap = request.output_cap
        if cap and len(text) > cap * BYTES_PER_TOKEN:
            text = text[: cap * BYTES_PER_TOKEN]
            ending = "truncated"
        return made_up_reply(
            self.frozen.wire,
            request.body,
            self.frozen.name or self.frozen.model,
            text,
            streamed=request.relay.may_stream,
            as_array=is_array,
            input_tokens=max(min(len(request.text), request.input_bytes) // BYTES_PER_TOKEN, 1),
            output_tokens=simulated_tokens(text),
            ending=ending,
            seed=seed,
        )


def simulated_free_reply(route: Route, size: int) -> str | None:
    """For a count of tokens, or a list of models. None for anything else."""
    tokens = max(size // BYTES_PER_TOKEN, 1)
    if route.tail.endswith(("/count_tokens", "/input_tokens")):
        return dump({"input_tokens": tokens})
    if route.tail.endswith(":countTokens"):
        return dump({"totalTokens": tokens})
    if route.tail == "/models":
        return dump({"object": "list", "data": [], "models": [], "has_more": False})
    return None
