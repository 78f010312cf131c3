"""A remote job: submitted once, journaled by its id, and polled until it settles."""

import asyncio
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from ...journal.design import FrozenEndpoint, Paths
from ...journal.events import Exchange, JobAccepted, JobNoted
from ...journal.money import to_pico
from ...journal.prices import Price
from ...journal.value import digest
from ..errors import Place
from ..experiment.load import Experiment
from ..experiment.settings import RequestSettings
from ..experiment.templates import JsonTemplate, Template
from ..files import jsontext
from ..files.jsontext import field_text
from ..providers.reported import search, status_of
from .endpoint import Attempt, StillRunningError
from .network import load_http
from .secrets import Secrets
from .self_reporting import SelfReportingEndpoint, check_paths, usage_paths

MOST_BAD_POLLS = 10
_POLLS_AFTER_CANCEL = 3
_NOTED_BODY_CHARACTERS = 2000


class _Route:
    """One of the job's requests."""

    def __init__(
        self, experiment: Experiment, arm: str, key: str, spec: RequestSettings, secrets: Secrets
    ) -> None:
        self.place = place = ("arms", arm, "job", key)
        self.method = (
            spec.method or ("GET" if key == "poll" and spec.json is None else "POST")
        ).upper()
        self.spec = spec
        self.headers: dict[str, str] = {}
        given = () if key == "submit" else ("job_id",)
        self.url = url = secrets.public_url((*place, "url"), spec.url)
        self._url = Template(Place(experiment.file, (*place, "url")), url, *given, url=True)
        self._json = JsonTemplate(Place(experiment.file, (*place, "json")), spec.json, *given)
        self.fields = [*self._url.fields, *self._json.fields]

    def render(self, fields: Mapping[str, Any], where: str, **given: str) -> dict[str, Any]:
        url = self._url.render(fields, where, **given)
        return {
            "method": self.method,
            "url": url,
            "json": self._json.render(fields, where, **given),
        }


class JobEndpoint(SelfReportingEndpoint):
    resends_unknown = False

    def __init__(
        self,
        experiment: Experiment,
        name: str,
        priced_name: str | None,
        price: Price | None,
        secrets: Secrets,
    ) -> None:
        arm, place = experiment.settings.arms[name], ("arms", name)
        assert arm.job is not None
        self._job = job = arm.job
        self._secrets = secrets
        specs = {"submit": job.submit, "poll": job.poll, "cancel": job.cancel}
        self._routes = {
            key: _Route(experiment, name, key, spec, secrets) for key, spec in specs.items() if spec
        }
        self.fields = [field for route in self._routes.values() for field in route.fields]
        self.wording = self._routes["submit"].method, self._routes["submit"].url, job.submit.json
        self._settled = {status.casefold() for status in (*job.done, *job.failed)}
        paths = Paths(
            answer=job.answer,
            usage=usage_paths(job.usage),
            cost=job.cost,
            model=job.model,
            stop_reason=job.stop_reason,
            keep=job.keep if isinstance(job.keep, dict) else {path: path for path in job.keep},
            status=job.status,
            done=tuple(status.casefold() for status in job.done),
        )
        headers = secrets.public_headers(
            (*place, "job", "headers"), job.headers | job.submit.headers
        )
        frozen = FrozenEndpoint(
            arm.priced_as or name,
            "job",
            "job",
            priced_name,
            identity=digest(headers, arm.version),
            price=price,
            max_usd=None if arm.max_usd is None else to_pico(arm.max_usd),
            paths=check_paths(experiment, (*place, "job"), paths, job.id),
            family=arm.family,
        )
        super().__init__(place, arm, frozen, arm.max_tokens)

    def submission(self, fields: Mapping[str, Any], where: str) -> str:
        """The request to submit. The others are tried too, so that a mistake shows before any spending."""
        for key in self._routes.keys() - {"submit"}:
            self._routes[key].render(fields, where, job_id="id")
        return jsontext.dump(self._routes["submit"].render(fields, where))

    def prepare(self) -> None:
        load_http()
        shared = self._job.submit.headers | self._job.headers
        for route in self._routes.values():
            route.headers = self._secrets.headers(
                (*route.place, "headers"), shared | route.spec.headers
            )
            self._secrets.expand((*route.place, "url"), route.url)

    async def send(self, attempt: Attempt) -> Exchange:
        job_id = attempt.job_id
        if job_id is None:
            accepted = await self._request(attempt, "submit", jsontext.parse(attempt.call.request))
            if accepted.status is None or not 200 <= accepted.status < 300:
                return accepted
            job_id = field_text(search(self._job.id, jsontext.parse_or_none(accepted.body)))
            if not job_id:
                return replace(
                    accepted, error=f'the reply to the submission has no job id at "{self._job.id}"'
                )
            await attempt.record(JobAccepted(attempt.position, job_id))
        final = await self._wait(attempt, job_id)
        return replace(final, headers=final.headers | {"x-request-id": job_id})

    async def _wait(self, attempt: Attempt, job_id: str) -> Exchange:
        poll, now = self._job.poll, asyncio.get_running_loop().time
        deadline, bad_polls, polls_left = now() + poll.timeout, 0, None
        while polls_left != 0:
            polled = await self._about(attempt, "poll", job_id)
            ok = polled.status is not None and 200 <= polled.status < 300
            status = status_of(self._job.status, jsontext.parse_or_none(polled.body)) if ok else ""
            if status in self._settled:
                return polled
            if status or polled.status == 202:
                bad_polls = 0
            else:
                bad_polls += 1
                await self._note(attempt, polled.error or "the poll gave no status", polled)
                if bad_polls == MOST_BAD_POLLS:
                    raise StillRunningError(
                        f"job {job_id} could not be polled, {bad_polls} times in a row"
                    )
            if polls_left is not None:
                polls_left -= 1
            elif now() >= deadline:
                if "cancel" not in self._routes:
                    break
                await self._note(
                    attempt, "cancel requested", await self._about(attempt, "cancel", job_id)
                )
                polls_left = _POLLS_AFTER_CANCEL
                continue
            await attempt.sleep(
                poll.every if polls_left is not None else min(poll.every, deadline - now())
            )
        raise StillRunningError(f"job {job_id} had not settled after {poll.timeout:g} s")

    async def _about(self, attempt: Attempt, key: str, job_id: str) -> Exchange:
        request = self._routes[key].render(attempt.call.subject.fields, "a case", job_id=job_id)
        return await self._request(attempt, key, request)

    async def _request(self, attempt: Attempt, key: str, request: dict[str, Any]) -> Exchange:
        route = self._routes[key]
        # Fields are percent-encoded in a URL, so only the user's own `${NAME}` can be filled in here.
        url = self._secrets.expand((*route.place, "url"), request["url"])
        body = None if request["json"] is None else jsontext.dump(request["json"])
        timeout = (
            self.timeout if key == "submit" else min(self.timeout, max(self._job.poll.timeout, 5))
        )
        return await attempt.request(request["method"], url, route.headers, body, timeout)

    async def _note(self, attempt: Attempt, note: str, exchange: Exchange) -> None:
        note, body = (
            self._secrets.scrub(note),
            self._secrets.scrub(exchange.body)[:_NOTED_BODY_CHARACTERS],
        )
        await attempt.record(JobNoted(attempt.position, note, exchange.status, body))
