"""A provider's model, over HTTP."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from msgspec import to_builtins
from msgspec.structs import replace

from ...journal.design import FrozenEndpoint
from ...journal.events import Exchange
from ...journal.prices import Price
from ...journal.value import digest
from ..errors import Place
from ..experiment.settings import ModelSettings
from ..files.jsontext import dump
from ..providers.presets import PRESETS, WIRES, family_of
from ..providers.wire import Ask, Message, Structured
from .endpoint import BYTES_PER_TOKEN, Attempt, Endpoint, Hold, Request
from .network import load_http
from .secrets import Secrets, expand, expand_headers, public_headers, public_url

DEFAULT_MAX_TOKENS = 1024
FRAMING_TOKENS = 128
"""For the chat template that a server wraps around the messages."""
_LEAST_RESPONSES_CAP = 16


class ModelEndpoint(Endpoint):
    def __init__(
        self, place: Place, name: str, model: ModelSettings, price: Price | None, secrets: Secrets
    ) -> None:
        """`name` is what the ledger calls it."""
        assert model.provider is not None
        self._model = model
        self._secrets = secrets
        secrets.protect_named_in(to_builtins(model))
        self._preset = PRESETS[model.provider]
        self._wire_name = model.wire or self._preset.wire
        self._wire = WIRES[self._wire_name]
        self._url = self._address(place)
        self._headers: dict[str, str] = {}
        self._cap = model.max_tokens or DEFAULT_MAX_TOKENS
        if self._wire_name == "openai-responses" and self._cap < _LEAST_RESPONSES_CAP:
            message = f"the Responses format needs at least {_LEAST_RESPONSES_CAP}."
            raise place.at("max_tokens").error(message)
        self._structured: Structured | None = self._structured_output()
        self._possible_price = self._without_other_tiers(price) if price else None
        frozen = FrozenEndpoint(
            model=name,
            provider=model.provider,
            wire=self._wire_name,
            name=model.name,
            identity=digest(*self._identified_by(place)),
            price=price,
            family=(model.family or family_of(model.name or name)).casefold(),
        )
        super().__init__(place, model, frozen, self._cap)

    def request(self, messages: Sequence[Message], schema: dict[str, Any] | None = None) -> Request:
        ask = Ask(
            model=self._model.name or "",
            messages=list(messages),
            cap_parameter=self._preset.cap_parameter,
            max_tokens=self._cap,
            schema=schema,
            structured=self._structured,
        )
        body = self._wire.body(ask, self._model.params)
        return Request.of_text(dump(body), self._wire.output_cap(body))

    def hold(self, request: Request) -> Hold:
        # No tokenizer makes more than one token of a byte.
        most_input = request.input_bytes + FRAMING_TOKENS + self._preset.hidden_input
        most_output = request.output_cap or self._cap
        price = self._possible_price
        usd = price.worst_case(most_input, most_output) if price else None
        return Hold(usd, most_input + most_output)

    @property
    def longest_reply(self) -> int:
        return self._cap * BYTES_PER_TOKEN

    def prepare(self) -> None:
        load_http()
        key = self._api_key()
        if key and self._preset.key_header:
            self._headers = {self._preset.key_header: key}
        else:
            self._headers = self._wire.headers(key)
        self._headers |= expand_headers(self.place.at("headers"), self._model.headers)
        self._url = expand(self.place.at("base_url"), self._url)

    async def submit(self, attempt: Attempt) -> Exchange:
        body = attempt.call.request.text
        return await attempt.http("POST", self._url, self._headers, body, self.timeout)

    def _identified_by(self, place: Place) -> list[object]:
        """All that can change a reply. It is in every call's key, so it must stay as it is."""
        model = self._model
        headers = public_headers(place.at("headers"), model.headers)
        settings = model.name, model.params, self._cap, self._structured, headers
        if model.version:
            return [self._url, settings, model.version]
        return [self._url, settings]

    def _address(self, place: Place) -> str:
        model = self._model
        base = model.base_url or self._preset.base_url
        if not base and model.provider == "azure":
            base = os.environ.get("AZURE_OPENAI_ENDPOINT")
        if not base:
            raise place.error("add base_url, such as http://127.0.0.1:8080/v1.")
        parts = urlsplit(public_url(place.at("base_url"), base))
        path = parts.path.rstrip("/")
        if model.provider == "azure" and not path:
            path = "/openai/v1"
        if model.provider == "gemini" and self._wire_name == "openai-chat" and not model.base_url:
            path += "/openai"
        return parts._replace(path=self._wire.route(path, model.name or "")).geturl()

    def _structured_output(self) -> Structured | None:
        """How a judge is held to JSON: the preset's way, unless the model says otherwise."""
        if self._model.structured is None:
            return self._preset.structured
        if self._model.structured:
            return self._preset.structured or "json_schema"
        return None

    def _without_other_tiers(self, price: Price) -> Price:
        """A hold need not cover the rates of a tier that no reply to this model can name."""
        params = self._model.params
        asked = str(params.get("service_tier") or params.get("serviceTier") or "auto").lower()
        service_tiers = {None, asked}
        if asked == "auto" or asked in self._preset.usual_tiers:
            service_tiers.update(self._preset.usual_tiers)
        speeds = None, params.get("speed")
        possible = tuple(
            tariff
            for tariff in price.tariffs
            if tariff.tier.get("service_tier") in service_tiers
            and tariff.tier.get("speed") in speeds
        )
        return replace(price, tariffs=possible)

    def _api_key(self) -> str | None:
        variable = self._model.api_key_env or self._preset.key_env
        if not variable:
            return None
        # Google's own tools take either name.
        only_alias_is_set = "GOOGLE_API_KEY" in os.environ and variable not in os.environ
        if variable == "GEMINI_API_KEY" and only_alias_is_set:
            variable = "GOOGLE_API_KEY"
        return self._secrets.key(self.place.at("api_key_env"), variable)
