"""A provider's batch service, reached at one model's address and with its key."""

from collections.abc import AsyncGenerator, Sequence
from email.utils import parsedate_to_datetime
from io import BytesIO
from tempfile import TemporaryFile
from time import time
from typing import Any
from urllib.parse import urlencode, urlsplit

from msgspec.structs import replace

from ....journal.events import Exchange, Failure
from ...errors import InputError
from ...files.jsontext import as_dict, as_list, as_str, parse_or_none
from ...providers import failures
from ...providers.batches.anthropic import AnthropicBatches
from ...providers.batches.format import BatchFormat, Item, Outgoing, RemoteBatch, Result
from ...providers.batches.openai import OpenAiBatches
from ...providers.statuses import TIMEOUT
from ..batch_service import BatchError, BatchService
from ..secrets.secrets import Secrets
from ..transport.network import Download, Network
from .model import ModelEndpoint

FORMATS: dict[str, BatchFormat] = {
    "openai-chat": OpenAiBatches("/chat/completions"),
    "openai-responses": OpenAiBatches("/responses"),
    "openai-embeddings": OpenAiBatches("/embeddings"),
    "anthropic": AnthropicBatches(),
}
"""By wire."""
_SLOWEST_UPLOAD = 100_000
"""In bytes a second. An upload gets this much time beside its model's `timeout`."""
_READ_ERROR_BYTES = 65_536


class ProviderBatches(BatchService):
    def __init__(self, endpoint: ModelEndpoint, network: Network, secrets: Secrets) -> None:
        self._endpoint = endpoint
        self._network = network
        self._secrets = secrets
        self._format = FORMATS[endpoint.frozen.wire]
        self._is_prepared = False
        self._commands_key: str | None = None
        self.most_items = self._format.most_items
        self.most_bytes = self._format.most_bytes
        self.has_labels = self._format.has_labels

    async def upload(self, label: str, items: Sequence[Item]) -> str | None:
        outgoing = self._format.upload(label, items)
        if outgoing is None:
            return None
        shown, _ = await self._ask(outgoing)
        if file_id := as_str(shown.get("id")):
            return file_id
        raise _unreadable("an uploaded file")

    async def create(self, label: str, items: Sequence[Item], file_id: str | None) -> str:
        shown, _ = await self._ask(self._format.create(label, items, file_id))
        if batch_id := as_str(shown.get("id")):
            return batch_id
        raise _unreadable("a batch")

    async def look(self, batch_id: str) -> RemoteBatch:
        shown, _ = await self._ask(self._format.look(batch_id))
        return self._batch_in(shown)

    async def cancel(self, batch_id: str) -> None:
        await self._ask(self._format.cancel(batch_id))

    async def created_since(self, since: float, now: float) -> list[RemoteBatch]:
        found: dict[str, RemoteBatch] = {}
        after = None
        skew = None
        while True:
            shown, date = await self._ask(self._format.page(after))
            if not isinstance(shown.get("data"), list):
                raise _unreadable("a list of batches")
            skew = _skew(date, now) if skew is None else skew
            page = [self._batch_in(as_dict(each)) for each in as_list(shown["data"])]
            page = [replace(batch, created=batch.created - skew) for batch in page]
            if not page or page[-1].id in found:
                break
            found |= {batch.id: batch for batch in page}
            # OpenAI does not promise an order, so it has to show that the newest come first.
            is_past_since = page[-1].created < min(since, page[0].created)
            if is_past_since or not shown.get("has_more"):
                break
            after = page[-1].id
        return [batch for batch in found.values() if batch.created >= since]

    async def results(self, batch: RemoteBatch) -> AsyncGenerator[Result]:
        for outgoing in batch.results:
            with TemporaryFile() as file:
                await self._send(outgoing, Download(file))
                for line in file:
                    parsed = as_dict(parse_or_none(line.decode(errors="replace")))
                    if result := self._format.result_in(parsed):
                        yield result

    def _batch_in(self, shown: dict[str, Any]) -> RemoteBatch:
        if batch := self._format.batch_in(shown):
            return replace(batch, problem=self._secrets.scrub(batch.problem))
        raise _unreadable("a batch")

    async def _ask(self, outgoing: Outgoing) -> tuple[dict[str, Any], str]:
        """The reply, and its date."""
        download = Download(BytesIO())
        await self._send(outgoing, download)
        text = download.file.read().decode(errors="replace")
        return as_dict(parse_or_none(text)), download.date

    async def _send(self, outgoing: Outgoing, download: Download) -> None:
        """Leaves the file at the start of a successful reply."""
        exchange = await self._send_once(outgoing, download)
        if self._commands_key and failures.refuses_key(exchange):
            self._commands_key = None  # A batch can outlast many keys.
            exchange = await self._send_once(outgoing, download)
        if not exchange.is_2xx:
            raise _error_of(self._secrets.scrub_exchange(exchange))

    async def _send_once(self, outgoing: Outgoing, download: Download) -> Exchange:
        headers = await self._headers()
        if outgoing.body is not None:
            headers = headers | {"content-type": outgoing.content_type}
        timeout = self._endpoint.timeout + len(outgoing.body or b"") / _SLOWEST_UPLOAD
        file = download.file
        file.seek(0)
        file.truncate()
        exchange = await self._network.request(
            outgoing.method, self._url_of(outgoing), headers, outgoing.body, timeout, download
        )
        file.seek(0)
        if exchange.is_2xx:
            return exchange
        return replace(exchange, body=file.read(_READ_ERROR_BYTES).decode(errors="replace"))

    async def _headers(self) -> dict[str, str]:
        endpoint = self._endpoint
        try:
            if not self._is_prepared:
                endpoint.prepare()
                self._is_prepared = True
            if endpoint.key_command and self._commands_key is None:
                self._commands_key = await endpoint.key_command.run(self._secrets, endpoint.timeout)
        except (InputError, OSError) as error:
            raise BatchError(Failure("account", self._secrets.scrub(str(error)))) from None
        return endpoint.headers_with(self._commands_key)

    def _url_of(self, outgoing: Outgoing) -> str:
        direct = urlsplit(self._endpoint.full_address)
        path = direct.path.removesuffix(self._format.route) + outgoing.path
        query = "&".join(filter(None, (direct.query, urlencode(outgoing.query))))
        return direct._replace(path=path, query=query).geturl()


def _error_of(exchange: Exchange) -> BatchError:
    status = exchange.status
    if status is None:
        return BatchError(Failure("server", exchange.error), may_have_worked=not exchange.unsent)
    return BatchError(
        failures.failure_of(exchange, status),
        status,
        may_have_worked=status >= 500 or status == TIMEOUT,
        retry_after=failures.retry_after(exchange, time()),
    )


def _unreadable(expected: str) -> BatchError:
    return BatchError(Failure("server", f"the reply is not {expected}"), may_have_worked=True)


def _skew(date: str, now: float) -> float:
    """How far the server's clock is ahead of ours, in seconds."""
    try:
        return parsedate_to_datetime(date).timestamp() - now
    except ValueError:
        return 0
