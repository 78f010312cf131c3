"""A model at Bedrock or Vertex AI.

A call's key holds the region and the project only if the file gives them. Those of the environment
are read like the API key, so a plan or a replay needs neither.
"""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from ....journal.prices import Price
from ...errors import Place
from ...experiment.hosting import HOSTS, how_to_sign_in
from ...experiment.requests import wire_of
from ...experiment.settings import ModelSettings
from ...files.jsontext import dump
from ...providers.hosts.host import Site, with_model_in_url
from ...providers.wire import Ask, Structured
from ..secrets.known import value_of
from ..secrets.secrets import Secrets, public_headers, public_url
from ..variables import located_by_variables
from .model import ModelEndpoint
from .spellings import Spelling

_ROUTES_THAT_NAME_THE_MODEL = ("/invoke", ":rawPredict")
_STAND_IN = "any"
"""For a region or a project, where only the route matters."""


class HostedEndpoint(ModelEndpoint):
    def __init__(
        self,
        place: Place,
        name: str,
        model: ModelSettings,
        price: Price | None,
        secrets: Secrets,
        earlier: Sequence[Spelling] = (),
    ) -> None:
        self._host = HOSTS[model.provider]
        super().__init__(place, name, model, price, secrets, earlier)
        path = urlsplit(self._url_at(_STAND_IN, _STAND_IN)).path
        is_claude = self._wire_name == "anthropic"
        self._takes_own_body = is_claude and path.endswith(_ROUTES_THAT_NAME_THE_MODEL)
        if self._takes_own_body:
            self._messages_body = self._wire.body
            self._wire = replace(self._wire, body=self._own_body)

    def prepare(self) -> None:
        super().prepare()
        if self._takes_betas_in_body:
            self._headers.pop("anthropic-beta", None)

    @property
    def _takes_betas_in_body(self) -> bool:
        return self._takes_own_body and self._model.provider == "bedrock"

    def _own_body(self, ask: Ask, params: dict[str, Any]) -> dict[str, Any]:
        body = with_model_in_url(self._messages_body(ask, params), self._host.anthropic_version)
        betas = public_headers(self.place.at("headers"), self._model.headers).get("anthropic-beta")
        if betas and self._takes_betas_in_body:
            body.setdefault("anthropic_beta", [beta.strip() for beta in betas.split(",")])
        return body

    def _own_headers(self, key: str | None) -> dict[str, str]:
        headers = {} if self._takes_own_body else self._wire.headers(None)
        if key:
            headers["authorization"] = f"Bearer {key}"
        return headers

    def _address(self, place: Place) -> str:
        model = self._model
        return dump([model.provider, self._wire_name, self._base_url, model.region, model.project])

    def _served_at(self, url: str) -> str:
        model = located_by_variables(self.place, replace(self._model, base_url=self._base_url))
        return self._url_at(model.region, model.project)

    @property
    def _base_url(self) -> str | None:
        written = self._model.base_url
        return public_url(self.place.at("base_url"), written) if written else None

    def _url_at(self, region: str | None, project: str | None) -> str:
        site = Site(self._model.name or "", self._base_url or "", region, project)
        try:
            return self._host.url(site, wire_of(self._model))
        except ValueError as error:
            raise self.place.error(str(error)) from None

    def _structured_output(self) -> Structured | None:
        """Of the other makers' models, only some take a schema here."""
        if self._model.structured is None and self._wire_name == "gemini":
            return "json_schema"
        return super()._structured_output()

    def _api_key(self) -> str | None:
        variable = self._preset.key_env or ""
        if not self._model.api_key_env and not value_of(variable):
            raise self.place.error(how_to_sign_in(self._model))
        return super()._api_key()
