"""A job's requests, from their templates to the network."""

from collections.abc import Mapping
from typing import Any

from ....journal.events import Exchange
from ...errors import Place
from ...experiment.settings import RequestSettings
from ...experiment.templates.template import JsonTemplate
from ...files import jsontext
from ..endpoint import Attempt
from ..secrets.secrets import expand, expand_headers, public_url
from ..transport.network import require_usable_route
from .urls import UrlTemplate

_SAMPLE_IDS = ("1", "/1")
"""They stand for the job's id before there is one. A URL may expect it to be a whole path."""


class Route:
    """One of the job's requests: submit, poll or cancel."""

    def __init__(
        self, job_place: Place, key: str, settings: RequestSettings, only_asks: bool = False
    ) -> None:
        """`only_asks` makes it a GET, unless it has a body or names its method."""
        self._place = job_place.at(key)
        self._settings = settings
        self._headers: dict[str, str] = {}
        usual_method = "GET" if only_asks and settings.json is None else "POST"
        self.method = (settings.method or usual_method).upper()
        self.url = public_url(self._place.at("url"), settings.url)
        given = () if key == "submit" else ("job_id",)
        self._url = UrlTemplate(self._place.at("url"), self.url, *given)
        self._servers: set[str] = set()
        """Those of the cases so far, each as the start of a URL."""
        self._json = JsonTemplate(self._place.at("json"), settings.json, *given)
        self.fields = [*self._url.fields, *self._json.fields]

    def prepare(self, shared_headers: dict[str, str]) -> None:
        headers = shared_headers | self._settings.headers
        self._headers = expand_headers(self._place.at("headers"), headers)
        expand(self._place.at("url"), self.url)  # A missing variable should show now.
        for server in sorted(self._servers):
            require_usable_route(expand(self._place.at("url"), server))

    def render(self, fields: Mapping[str, Any], where: str, **given: str) -> dict[str, Any]:
        url = self._url.render(fields, where, **given)
        scheme, _, rest = url.partition("://")
        self._servers.add(f"{scheme}://{rest.partition('/')[0].partition('?')[0]}")
        return {
            "method": self.method,
            "url": url,
            "json": self._json.render(fields, where, **given),
        }

    def rehearse(self, fields: Mapping[str, Any], where: str) -> None:
        """Raise whatever mistake this case would meet once it had a job."""
        for job_id in _SAMPLE_IDS:
            if not self.problem_with(job_id, fields, where):
                self.render(fields, where, job_id=job_id)
                return
        self.render(fields, where, job_id=_SAMPLE_IDS[0])

    def problem_with(self, job_id: str, fields: Mapping[str, Any], where: str) -> str | None:
        return self._url.problem(fields, where, job_id=job_id)

    async def send(self, attempt: Attempt, rendered: dict[str, Any], timeout: float) -> Exchange:
        # Fields are percent-encoded in a URL, so only the user's own `${NAME}` is filled in here.
        url = expand(self._place.at("url"), rendered["url"])
        body = None if rendered["json"] is None else jsontext.dump(rendered["json"])
        return await attempt.http(rendered["method"], url, self._headers, body, timeout)
