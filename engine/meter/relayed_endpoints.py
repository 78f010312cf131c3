"""The endpoints of relayed calls. Each is priced and frozen when a program first asks for it."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from ...journal.design import FrozenEndpoint, Wire
from ...journal.events import EndpointFrozen, Exchange
from ...journal.money import to_pico
from ...journal.prices import Price
from ...journal.value import digest
from ...projections.views.warnings.prices import about_guessed_price
from ..diagnostics import log
from ..endpoints.endpoint import Attempt, Endpoint, Hold, Request
from ..endpoints.models.holds import ModelHolds
from ..endpoints.models.pricing import price_of
from ..experiment.settings import ModelSettings
from ..paying.recorder import Recorder
from ..providers.bounds import Bounds
from ..providers.conversation import Message
from ..providers.presets import Provider, family_of, table_of
from ..providers.relayed.outgoing import Outgoing
from ..providers.relayed.sizing import Size, size_of
from .refusals import Refusal
from .relay import Relay
from .upstream import Upstream

SECONDS_OF_SILENCE = 900.0
"""The default timeout. It is longer than the SDKs' own, so that a reply is seldom left unread."""
_ROUNDS = 10
"""A tool that the provider runs bills the context again in each. This is Anthropic's default."""
_ASSUMED_WINDOW = 200_000


class RelayedRequest(Request, frozen=True, kw_only=True):
    body: dict[str, Any]
    hold: Hold
    url: str
    headers: dict[str, str]
    relay: Relay


class RelayedEndpoint(Endpoint):
    """One model in one format. Requests with different doubts about their cost have one each."""

    def __init__(self, upstream: Upstream, wire: Wire, price: Price | None, holds: ModelHolds):
        model = upstream.model
        self.upstream = upstream
        self.max_usd = max_usd_of(model)
        self.usd_doubts = holds.usd_doubts
        self.token_doubts = holds.token_doubts
        self.hold_basis = holds.basis
        self._least_hold = holds.hold(0, 0)
        # What one kind of request has cost beyond its hold says nothing of the other kinds.
        kind = digest(model.base_url, wire, holds.token_doubts, length=12)
        frozen = FrozenEndpoint(
            model=upstream.name,
            provider=upstream.provider,
            wire=wire,
            name=model.name,
            identity=f"{upstream.identity}.{kind}",
            price=price,
            max_usd=self.max_usd if price is None else None,
            family=(model.family or family_of(model.name or upstream.name)).casefold(),
            relayed=True,
        )
        super().__init__(upstream.place, model, frozen, None)
        self.timeout = model.timeout or SECONDS_OF_SILENCE

    @property
    def spare_max_usd(self) -> None:
        return None

    def request(self, messages: Sequence[Message], schema: dict[str, Any] | None = None) -> Request:
        raise NotImplementedError("its requests are a program's own")

    def hold(self, request: Request) -> Hold:
        return request.hold if isinstance(request, RelayedRequest) else self._least_hold

    def prepare(self) -> None:
        """Any other key, and its address, are read as each request is built."""
        self.key_command = self.upstream.key_command

    async def submit(self, attempt: Attempt) -> Exchange:
        request = attempt.call.request
        assert isinstance(request, RelayedRequest)
        headers = request.headers
        if attempt.key:
            headers = headers | self.upstream.headers_with(attempt.key)
            request.relay.secrets = self.upstream.secrets_with(attempt.key)
        exchange = await attempt.http(
            "POST", request.url, headers, request.text, self.timeout, request.relay
        )
        return request.relay.to_journal(exchange)


MakeEndpoint = Callable[[Upstream, Wire, Price | None, ModelHolds], RelayedEndpoint]


class RelayedEndpoints:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._prices: dict[tuple[Upstream, bool], Price | None] = {}
        self._windows: dict[Upstream, int | None] = {}
        self._endpoints: dict[object, RelayedEndpoint] = {}
        # Most of a program's requests differ only in their text.
        self._endpoint_for = lru_cache(maxsize=256)(self._find_endpoint)

    def size(
        self,
        upstream: Upstream,
        wire: Wire,
        sent: Outgoing,
        earlier_tokens: Callable[[str], int | None],
    ) -> Size:
        size = len(sent.text) if sent.text.isascii() else len(sent.text.encode())
        return size_of(
            _provider_priced_as(upstream.model),
            wire,
            upstream.model.name or "",
            sent.body,
            size,
            window=lambda: self._window(upstream),
            earlier_tokens=earlier_tokens,
        )

    def find(
        self, upstream: Upstream, wire: Wire, size: Size, make: MakeEndpoint
    ) -> tuple[RelayedEndpoint, Hold]:
        """Raises Refusal for a model with no price, and InputError for a mistake in its entry."""
        endpoint, holds = self._endpoint_for(upstream, wire, size.bounds, make)
        return endpoint, self._hold(upstream, size, holds)

    def _find_endpoint(
        self, upstream: Upstream, wire: Wire, bounds: Bounds, make: MakeEndpoint
    ) -> tuple[RelayedEndpoint, ModelHolds]:
        price = self._price(upstream, any(doubt.has_fee for doubt in bounds.doubts))
        max_usd = max_usd_of(upstream.model)
        if price is None and max_usd is None:
            raise Refusal("setup", _how_to_price(upstream))
        holds = ModelHolds(bounds, price, upstream.preset.usual_tiers, max_usd)
        kind = upstream, wire, holds.usd_doubts, holds.token_doubts, holds.basis
        if kind not in self._endpoints:
            self._endpoints[kind] = self._frozen(make(upstream, wire, price, holds))
        return self._endpoints[kind], holds

    def _hold(self, upstream: Upstream, size: Size, holds: ModelHolds) -> Hold:
        uses_server_tools = any(doubt.has_fee for doubt in size.bounds.doubts)
        if not (uses_server_tools and holds.usd_doubts):
            return holds.hold(size.input_tokens, holds.output)
        # No plan has warned of this call, so it must have room for the worst that is documented.
        context = max(size.input_tokens, self._window(upstream) or _ASSUMED_WINDOW)
        one_round = holds.hold(context, holds.output)
        return Hold((one_round.usd or 0) * _ROUNDS, one_round.tokens * _ROUNDS)

    def _frozen(self, endpoint: RelayedEndpoint) -> RelayedEndpoint:
        if endpoint.digest not in self._recorder.state.ledger.endpoints:
            self._recorder.append(EndpointFrozen(endpoint.digest, endpoint.frozen))
        for notice in about_guessed_price(endpoint.frozen):
            log.warning(notice.message, code=notice.code)
        if endpoint.usd_doubts:
            log.warning(_about_doubts(endpoint), code="unbounded")
        return endpoint

    def _price(self, upstream: Upstream, has_fees: bool) -> Price | None:
        if (upstream, has_fees) not in self._prices:
            revisions = self._recorder.state.revisions
            model = replace(upstream.model, params={})
            price = price_of(model, revisions, upstream.place, pays_fees=has_fees)
            self._prices[upstream, has_fees] = price
        return self._prices[upstream, has_fees]

    def _window(self, upstream: Upstream) -> int | None:
        from ..providers.price_table import context_window  # The table is slow to load.

        if upstream not in self._windows:
            self._windows[upstream] = None
            price = self._price(upstream, has_fees=False)
            table = table_of(_provider_priced_as(upstream.model))
            if price and price.matched and not price.guessed:
                table, _, name = price.matched.partition(":")
                self._windows[upstream] = context_window(table, name)
            elif table and upstream.model.name:
                self._windows[upstream] = context_window(table, upstream.model.name)
        return self._windows[upstream]


def max_usd_of(model: ModelSettings) -> int | None:
    return None if model.max_usd is None else to_pico(model.max_usd)


def _provider_priced_as(model: ModelSettings) -> Provider:
    assert model.provider is not None
    if model.provider == "simulated" and model.simulate and model.simulate.prices_of:
        return model.simulate.prices_of
    return model.provider


def _how_to_price(upstream: Upstream) -> str:
    name = upstream.model.name
    provider = _provider_priced_as(upstream.model)
    return (
        f'no price is known for the model "{name}", so it is not called. Give it one under models, '
        "in the experiment file or in `meter --file`, in USD per million tokens:  "
        f"models: {{mine: {{provider: {provider}, name: {name}, price: {{input: 1, output: 5}}}}}}"
    )


def _about_doubts(endpoint: RelayedEndpoint) -> str:
    return (
        f'The cost of some calls to "{endpoint.frozen.model}" has no known bound, because of '
        f"{'; '.join(endpoint.usd_doubts)}. They go one at a time until one's cost is known, and "
        "one can still pass a limit. Under models, give it a max_usd that covers one."
    )
