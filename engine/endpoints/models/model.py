"""A provider's model, over HTTP."""

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Self
from urllib.parse import urlsplit

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from ....journal.design import FrozenEndpoint
from ....journal.events import Exchange
from ....journal.money import to_pico
from ....journal.prices import Price
from ....journal.value import digest
from ...errors import Place
from ...experiment.requests import DEFAULT_MAX_TOKENS, bounds_of_model, params_to_send, wire_of
from ...experiment.settings import ModelSettings
from ...files.jsontext import dump
from ...providers.bounds import Bounds
from ...providers.conversation import Message, Tool, with_images
from ...providers.formats.openai_responses import LEAST_RESPONSES_CAP
from ...providers.presets import PRESETS, WIRES, family_of
from ...providers.wire import Ask, Structured, merged
from ..endpoint import BYTES_PER_TOKEN, Attempt, Endpoint, Equivalent, Hold, Request
from ..secrets.secrets import Secrets, expand, expand_headers, public_headers, public_url
from ..transport.network import load_http, require_usable_route
from ..variables import first_set, for_models
from .attachments import attached_to
from .gateways import require_no_gateways_key
from .holds import ModelHolds
from .own_params import NO_PARAMS, OwnParams
from .spellings import Params, Spelling, Spellings, spellings_of

_SIZES_REMEMBERED = 1024


class _EquivalentParams(Struct, frozen=True):
    identity: str
    params: Params


class ModelEndpoint(Endpoint):
    def __init__(
        self,
        place: Place,
        name: str,
        model: ModelSettings,
        price: Price | None,
        secrets: Secrets,
        earlier: Sequence[Spelling] = (),
    ) -> None:
        """`name` is what the ledger calls it. `earlier` are the journal's spellings of `params`."""
        assert model.provider is not None
        self.place = place
        self._model = model
        self._secrets = secrets
        secrets.protect_named_in(to_builtins(model))
        self._preset = PRESETS[model.provider]
        self._wire_name = wire_of(model)
        self._wire = WIRES[self._wire_name]
        self._url = self._address(place)
        self._post_to = self._url
        self._key: str | None = None
        self._headers: dict[str, str] = {}
        self._cap = model.max_tokens or DEFAULT_MAX_TOKENS
        if self._wire_name == "openai-responses" and self._cap < LEAST_RESPONSES_CAP:
            message = f"the Responses format needs at least {LEAST_RESPONSES_CAP}."
            raise place.at("max_tokens").error(message)
        self._structured: Structured | None = self._structured_output()

        spellings = spellings_of(model.params, earlier, self._identity_with)
        self._params = params_to_send(model, spellings.current)
        self._equivalents = self._equivalents_among(spellings)
        self.max_usd = None if model.max_usd is None else to_pico(model.max_usd)
        self._set_holds(price)
        self.usd_doubts = self._holds.usd_doubts
        self.token_doubts = self._holds.token_doubts
        self.hold_basis = self._holds.basis
        frozen = FrozenEndpoint(
            model=name,
            provider=model.provider,
            wire=self._wire_name,
            name=model.name,
            identity=spellings.identity,
            price=price,
            # With no price, a reply that reports no cost counts at this, as a command's does.
            max_usd=self.max_usd if price is None else None,
            family=(model.family or family_of(model.name or name)).casefold(),
        )
        super().__init__(place, model, frozen, self._cap)
        self._identity_in_keys = self._identity_with(model.params)

    def batched_at(self, price: Price | None) -> Self:
        """Its twin for batches, which makes the same requests under the same keys."""
        twin = copy.copy(self)
        twin.frozen = replace(self.frozen, price=price, batched=True)
        twin.digest = digest(twin.frozen, length=12)
        twin.direct = self
        twin._set_holds(price)
        return twin

    def request(self, messages: Sequence[Message], schema: dict[str, Any] | None = None) -> Request:
        return self._request(self._ask(messages, schema), {}, self._holds.output)

    def conversation(
        self,
        messages: Sequence[Message],
        tools: Sequence[Tool] = (),
        params: Mapping[str, Any] | None = None,
    ) -> Request:
        ask = replace(self._ask(messages, None), tools=list(tools), types_turns=True)
        attached = attached_to(ask, self._model)
        holds = self._holds
        own = OwnParams.of(self._model, self._params, params) if params else NO_PARAMS
        if own.bounds:
            holds = self._holds_within(own.bounds)
            own.require_no_new_doubt(holds, self._holds)
            ask = replace(ask, max_tokens=own.max_tokens or self._cap)
            attached = replace(attached, bounds=own.bounds)

        def text_with_images(base64_of: Callable[[str], str]) -> str:
            filled = replace(ask, messages=with_images(ask.messages, base64_of))
            return self._text(filled, merged(self._params, own.params))

        if attached.images:
            attached = replace(attached, with_images=text_with_images)
        return replace(self._request(ask, own.params, holds.output), attached=attached)

    def _ask(self, messages: Sequence[Message], schema: dict[str, Any] | None) -> Ask:
        return Ask(
            model=self._model.name or "",
            messages=list(messages),
            cap_parameter=self._preset.cap_parameter,
            max_tokens=self._cap,
            schema=schema,
            structured=self._structured,
        )

    def _request(self, ask: Ask, own_params: dict[str, Any], output_cap: int) -> Request:
        equivalents: tuple[Equivalent, ...] = ()
        for each in self._equivalents:
            its_text = self._text(ask, merged(each.params, own_params))
            equivalents += (Equivalent(each.identity, its_text),)
        text = self._text(ask, merged(self._params, own_params))
        return Request.of_text(text, output_cap, equivalents)

    def _text(self, ask: Ask, params: dict[str, Any]) -> str:
        return dump(self._wire.body(ask, params))

    def assumed_request(self, input_bytes: int) -> Request:
        return Request("", input_bytes, self._holds.output)

    def hold(self, request: Request) -> Hold:
        output = request.output_cap or self._holds.output
        attached = request.attached
        if attached is None:
            return self._hold_of_text(request.input_bytes, output)
        holds = self._holds_within(attached.bounds) if attached.bounds else self._holds
        hold = holds.hold(request.input_bytes + attached.most_tokens, output)
        if attached.is_in_doubt and self.max_usd is not None:
            return replace(hold, usd=max(hold.usd or 0, self.max_usd))
        return hold

    @property
    def longest_reply(self) -> int:
        return self._cap * BYTES_PER_TOKEN

    def prepare(self) -> None:
        load_http()
        if self._model.api_key_command:
            from .key_command import KeyCommand  # Most runs start no process.

            self.key_command = KeyCommand(self.place, self._model.api_key_command)
        else:
            self._key = self._api_key()
        self._headers = expand_headers(self.place.at("headers"), self._model.headers)
        self._post_to = expand(self.place.at("base_url"), self._served_at(self._url))
        require_usable_route(self._post_to)

    async def submit(self, attempt: Attempt) -> Exchange:
        body = attempt.text or attempt.call.request.text
        headers = self.headers_with(attempt.key)
        return await attempt.http("POST", self._post_to, headers, body, self.timeout)

    @property
    def address(self) -> str:
        """Where its calls go, without secrets."""
        return self._url

    @property
    def full_address(self) -> str:
        """The same with its secrets, once it has been prepared."""
        return self._post_to

    def headers_with(self, commands_key: str | None) -> dict[str, str]:
        return self._own_headers(commands_key or self._key) | self._headers

    def _own_headers(self, key: str | None) -> dict[str, str]:
        if key and self._preset.takes_as_bearer(key):
            return self._wire.headers(None) | {"authorization": f"Bearer {key}"}
        headers = self._wire.headers(key)
        if key and self._preset.key_header:
            # Azure would take a bearer for a token from Entra ID.
            headers.pop("authorization", None)
            headers[self._preset.key_header] = key
        return headers

    def _served_at(self, url: str) -> str:
        """Azure serves Claude under a path of its own. Keys hold the address with OpenAI's."""
        if self._model.provider != "azure" or self._wire_name != "anthropic":
            return url
        parts = urlsplit(url)
        if parts.path != "/openai/v1/messages":
            return url
        return parts._replace(path="/anthropic/v1/messages").geturl()

    def _set_holds(self, price: Price | None) -> None:
        self._holds = self._holds_at(price)
        # The plan and the run both ask, and many requests are of one size.
        self._hold_of_text = lru_cache(_SIZES_REMEMBERED)(self._holds.hold)

    def _holds_at(self, price: Price | None) -> ModelHolds:
        bounds = bounds_of_model(self._model, self._params)
        return ModelHolds(bounds, price, self._preset.usual_tiers, self.max_usd)

    def _holds_within(self, bounds: Bounds) -> ModelHolds:
        return ModelHolds(bounds, self.frozen.price, self._preset.usual_tiers, self.max_usd)

    def _equivalents_among(self, spellings: Spellings) -> list[_EquivalentParams]:
        """Every other way in which this model's saved calls may have been made."""
        seen = {(self._identity_with(spellings.current), dump(self._params))}
        equivalents: list[_EquivalentParams] = []
        for written in spellings.all:
            identity = self._identity_with(written)
            # A saved call may have gone with an empty section that took its cap away.
            for params in (params_to_send(self._model, written), written):
                if (identity, dump(params)) not in seen:
                    seen.add((identity, dump(params)))
                    equivalents.append(_EquivalentParams(identity, params))
        return equivalents

    def _identity_with(self, params: Params) -> str:
        """All that can change a reply. It is in every call's key, so it must stay as it is."""
        model = self._model
        headers = public_headers(self.place.at("headers"), model.headers)
        settings = model.name, params, self._cap, self._structured, headers
        return digest(self._url, settings, *self._identified_by(self.place))

    def _identified_by(self, place: Place) -> list[object]:
        """What is in its identity besides its address and its requests' settings."""
        return [self._model.version] if self._model.version else []

    def _address(self, place: Place) -> str:
        model = self._model
        base = model.base_url or self._preset.base_url
        if not base and model.provider == "azure":
            base = for_models().get("AZURE_OPENAI_ENDPOINT")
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

    def _api_key(self) -> str | None:
        variable = self._model.api_key_env or self._preset.key_env
        if not variable:
            return None
        if variable == "GEMINI_API_KEY":  # Google's own tools take either name.
            variable = first_set([variable, "GOOGLE_API_KEY"]) or variable
        require_no_gateways_key(self.place, self._model, variable)
        return self._secrets.key(self.place.at("api_key_env"), variable)
