"""A remote job: submitted once, journaled by its id, and polled until it settles."""

from collections.abc import Mapping
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from ....journal.design import Paths
from ....journal.events import Exchange, JobNoted
from ....journal.value import digest
from ...errors import Place
from ...experiment.settings import ArmSettings, JobSettings
from ...files import jsontext
from ...providers.reported import search, status_of
from ...providers.statuses import ACCEPTED
from ..deadline import RunningClock, running_clock
from ..endpoint import Attempt, Receipt, Request, StillRunningError
from ..secrets.secrets import Secrets, public_headers
from ..self_reporting import BookedAs, SelfReportingEndpoint, check_path, check_paths, usage_paths
from ..transport.network import load_http
from .routes import Route

MOST_BAD_POLLS = 10
_POLLS_AFTER_CANCEL = 3
_SHORTEST_POLL_TIMEOUT = 5
_NOTED_BODY_CHARACTERS = 2000


class SubmittingEndpoint(SelfReportingEndpoint):
    """What a polled job shares with a plain one."""

    # A submission whose reply was lost may have started work.
    resends_unknown = False

    def __init__(
        self, place: Place, arm: ArmSettings, booked_as: BookedAs, secrets: Secrets
    ) -> None:
        job = arm.job
        assert job is not None
        job_place = place.at("job")
        self._job = job
        self._secrets = secrets
        secrets.protect_named_in(to_builtins(job))
        self._submit = Route(job_place, "submit", job.submit, only_asks=job.poll is None)
        self._routes = [self._submit, *self._later_routes(job_place)]
        self.fields = [field for route in self._routes for field in route.fields]
        self.wording = self._submit.method, self._submit.url, job.submit.json
        """How a case becomes a submission."""
        headers = public_headers(job_place.at("headers"), job.headers | job.submit.headers)
        paths = _paths_of(job)
        check_paths(job_place, paths)
        if job.id:
            check_path(job_place, job.id)
        identity = self._identity_with(headers, arm.version)
        super().__init__(place, arm, booked_as, "job", identity, paths)

    def submission(self, fields: Mapping[str, Any], where: str) -> Request:
        # The later requests are rendered too, so that a mistake in one shows before any spending.
        for route in self._routes[1:]:
            route.rehearse(fields, where)
        rendered = self._submit.render(fields, where)
        return Request.of_text(jsontext.dump(rendered), self.max_tokens)

    def prepare(self) -> None:
        load_http()
        for route in self._routes:
            route.prepare(self._job.submit.headers | self._job.headers)

    def _later_routes(self, job_place: Place) -> list[Route]:
        return []

    def _identity_with(self, headers: dict[str, str], version: str | None) -> str:
        return digest(headers, version)

    async def _send_submission(self, attempt: Attempt) -> Exchange:
        rendered = jsontext.parse(attempt.call.request.text)
        return await self._submit.send(attempt, rendered, self.timeout)


class JobEndpoint(SubmittingEndpoint):
    def _later_routes(self, job_place: Place) -> list[Route]:
        job = self._job
        assert job.poll is not None
        self._polling = job.poll
        self._final_statuses = {status.casefold() for status in (*job.done, *job.failed)}
        self._poll = Route(job_place, "poll", job.poll, only_asks=True)
        self._cancel = Route(job_place, "cancel", job.cancel) if job.cancel else None
        return [route for route in (self._poll, self._cancel) if route]

    async def submit(self, attempt: Attempt) -> Exchange | Receipt:
        reply = await self._send_submission(attempt)
        if not reply.is_2xx:
            return reply
        job_id = jsontext.field_text(search(self._job.id, jsontext.parse_or_none(reply.body)))
        if not job_id:
            problem = f'the reply to the submission has no job id at "{self._job.id}"'
            return replace(reply, error=problem)
        for route in self._routes[1:]:
            if problem := route.problem_with(job_id, attempt.call.subject.fields, "a case"):
                return replace(reply, error=f"the job's id cannot be put in a URL: {problem}")
        return Receipt(job_id)

    async def collect(self, attempt: Attempt, receipt: Receipt) -> Exchange:
        with running_clock() as clock:
            final = await self._poll_until_settled(attempt, receipt.job_id, clock)
        # A usage export knows the job by its id, and not by that of its last poll.
        return replace(final, headers=final.headers | {"x-request-id": receipt.job_id})

    async def _poll_until_settled(
        self, attempt: Attempt, job_id: str, clock: RunningClock
    ) -> Exchange:
        poll = self._polling
        now = clock.now
        deadline = now() + poll.timeout
        bad_polls = 0
        polls_left: int | None = None  # It is counted once the job has been cancelled.
        while polls_left != 0:
            polled = await self._ask(self._poll, attempt, job_id)
            status = self._status_in(polled)
            if status in self._final_statuses:
                return polled

            if status or polled.status == ACCEPTED:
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
                await attempt.sleep(poll.every)
            elif now() < deadline:
                await attempt.sleep(min(poll.every, deadline - now()))
            elif self._cancel:
                reply = await self._ask(self._cancel, attempt, job_id)
                await self._note(attempt, "cancel requested", reply)
                polls_left = _POLLS_AFTER_CANCEL
            else:
                break
        raise StillRunningError(f"job {job_id} had not settled after {poll.timeout:g} s")

    def _status_in(self, polled: Exchange) -> str:
        if not polled.is_2xx:
            return ""
        return status_of(self._job.status, jsontext.parse_or_none(polled.body))

    async def _ask(self, route: Route, attempt: Attempt, job_id: str) -> Exchange:
        rendered = route.render(attempt.call.subject.fields, "a case", job_id=job_id)
        timeout = min(self.timeout, max(self._polling.timeout, _SHORTEST_POLL_TIMEOUT))
        return await route.send(attempt, rendered, timeout)

    async def _note(self, attempt: Attempt, note: str, exchange: Exchange) -> None:
        scrub = self._secrets.scrub
        body = scrub(exchange.body)[:_NOTED_BODY_CHARACTERS]
        await attempt.record(JobNoted(attempt.position, scrub(note), exchange.status, body))


def _paths_of(job: JobSettings) -> Paths:
    keep = job.keep
    if isinstance(keep, list):
        keep = {path: path for path in keep}
    return Paths(
        answer=job.answer,
        usage=usage_paths(job.usage),
        cost=job.cost,
        model=job.model,
        stop_reason=job.stop_reason,
        keep=keep,
        status=job.status,
        done=tuple(status.casefold() for status in job.done),
    )
