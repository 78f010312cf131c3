"""A provider's model, over HTTP."""

import os
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from ...journal.design import FrozenEndpoint
from ...journal.events import Exchange
from ...journal.prices import Price
from ...journal.value import digest
from ..experiment.load import Experiment
from ..files.jsontext import dump
from ..providers.presets import PRESETS, WIRES, family_of
from ..providers.wire import Ask, Message, Structured
from .endpoint import BYTES_PER_TOKEN, Attempt, Endpoint
from .network import load_http
from .secrets import Secrets

DEFAULT_MAX_TOKENS = 1024
FRAMING_TOKENS = 128
"""For the chat template that a server wraps around the messages."""


class ModelEndpoint(Endpoint):
    def __init__(
        self, experiment: Experiment, name: str, price: Price | None, secrets: Secrets
    ) -> None:
        self._experiment, self._secrets = experiment, secrets
        self.model = model = experiment.settings.models[name]
        assert model.provider is not None
        self.place = "models", name
        self._preset = preset = PRESETS[model.provider]
        self._wire_name = wire = model.wire or preset.wire
        self._url = self._address()
        self._headers: dict[str, str] = {}
        self._cap = model.max_tokens or DEFAULT_MAX_TOKENS
        self._structured: Structured | None = (
            preset.structured if model.structured is None else None
        )
        if model.structured:
            self._structured = preset.structured or "json_schema"
        if wire == "openai-responses" and self._cap < 16:
            raise experiment.error(
                (*self.place, "max_tokens"), "the Responses format needs at least 16."
            )
        headers = secrets.public_headers((*self.place, "headers"), model.headers)
        settings = model.name, model.params, self._cap, self._structured, headers
        identity = digest(self._url, settings, *self._also_identified_by())
        family = (model.family or family_of(model.name or name)).casefold()
        frozen = FrozenEndpoint(
            name, model.provider, wire, model.name, identity, price, family=family
        )
        super().__init__(self.place, model, frozen, self._cap)
        self._possible = price and replace(
            price, tariffs=tuple(t for t in price.tariffs if self._may_meet(t.tier))
        )

    def _also_identified_by(self) -> tuple[object, ...]:
        return (self.model.version,) if self.model.version else ()

    def _address(self) -> str:
        model, place = self.model, (*self.place, "base_url")
        base = model.base_url or self._preset.base_url
        if model.provider == "azure":
            base = base or os.environ.get("AZURE_OPENAI_ENDPOINT")
        if not base:
            raise self._experiment.error(
                self.place, "add base_url, such as http://127.0.0.1:8080/v1."
            )
        parts = urlsplit(self._secrets.public_url(place, base))
        path = parts.path.rstrip("/")
        if model.provider == "azure" and not path:
            path = "/openai/v1"
        if model.provider == "gemini" and self._wire_name == "openai-chat" and not model.base_url:
            path += "/openai"
        return parts._replace(path=WIRES[self._wire_name].route(path, model.name or "")).geturl()

    def _may_meet(self, tier: dict[str, str]) -> bool:
        """Whether a reply could name this tier, given what the request asks for."""
        params = self.model.params
        asked = str(params.get("service_tier") or params.get("serviceTier") or "auto").lower()
        tiers = (
            self._preset.usual_tiers if asked in ("auto", *self._preset.usual_tiers) else (asked,)
        )
        return tier.get("service_tier", asked) in (asked, *tiers) and tier.get("speed") in (
            None,
            params.get("speed"),
        )

    @property
    def longest_reply(self) -> int:
        return self._cap * BYTES_PER_TOKEN

    def request(self, messages: list[Message], schema: dict[str, Any] | None = None) -> str:
        ask = Ask(
            self.model.name or "",
            messages,
            self._preset.cap_parameter,
            self._cap,
            schema,
            self._structured,
        )
        return dump(WIRES[self._wire_name].body(ask, self.model.params))

    def hold(self, request_bytes: int) -> tuple[int | None, int]:
        # No tokenizer makes more than one token of a byte.
        most_input = request_bytes + FRAMING_TOKENS + self._preset.hidden_input
        return self._possible and self._possible.worst_case(
            most_input, self._cap
        ), most_input + self._cap

    def prepare(self) -> None:
        load_http()
        variable = self.model.api_key_env or self._preset.key_env
        if (
            variable == "GEMINI_API_KEY"
            and variable not in os.environ
            and "GOOGLE_API_KEY" in os.environ
        ):
            variable = "GOOGLE_API_KEY"
        key = self._secrets.key((*self.place, "api_key_env"), variable) if variable else None
        header = self._preset.key_header
        self._headers = {header: key} if header and key else WIRES[self._wire_name].headers(key)
        self._headers |= self._secrets.headers((*self.place, "headers"), self.model.headers)
        self._url = self._secrets.expand((*self.place, "base_url"), self._url)

    async def send(self, attempt: Attempt) -> Exchange:
        return await attempt.request(
            "POST", self._url, self._headers, attempt.call.request, self.timeout
        )
