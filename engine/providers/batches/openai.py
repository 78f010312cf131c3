"""OpenAI's Batch API: a file of requests is uploaded, and files of results come back."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from ....journal.events import BatchEnding, Exchange
from ...files.jsontext import as_dict, as_list, as_str, dig, dump
from ..statuses import TIMEOUT
from .format import WHY_NOT_RUN, BatchFormat, Item, Outgoing, RemoteBatch, Result, count_in, not_run

_LABEL_KEY = "evalledger"
_ENDINGS: dict[str | None, BatchEnding] = {
    "completed": "completed",
    "expired": "expired",
    "cancelled": "cancelled",
    "failed": "failed",
}
_NOT_RUN: dict[str, BatchEnding] = {"batch_expired": "expired", "batch_cancelled": "cancelled"}
_QUEUE_IS_FULL = "token_limit_exceeded"
_QUEUE_TOKENS = re.compile(r"Limit: (\d[\d,]*) enqueued tokens")


class OpenAiBatches(BatchFormat):
    most_items = 50_000
    most_bytes = 200_000_000
    has_labels = True

    def __init__(self, route: str) -> None:
        self.route = route
        self._endpoint = f"/v1{route}"

    def upload(self, label: str, items: Sequence[Item]) -> Outgoing:
        import httpx

        lines = b"".join(self._line(item) for item in items)
        file = (f"{label}.jsonl", lines, "application/jsonl")
        form = httpx.Request("POST", "/files", data={"purpose": "batch"}, files={"file": file})
        return Outgoing(
            "POST", "/files", body=form.read(), content_type=form.headers["content-type"]
        )

    def _line(self, item: Item) -> bytes:
        head = f'"custom_id":"{item.id}","method":"POST","url":"{self._endpoint}"'
        return f'{{{head},"body":{item.body}}}\n'.encode()

    def create(self, label: str, items: Sequence[Item], file_id: str | None) -> Outgoing:
        body = {
            "input_file_id": file_id,
            "endpoint": self._endpoint,
            "completion_window": "24h",
            "metadata": {_LABEL_KEY: label},
        }
        return Outgoing("POST", "/batches", body=dump(body).encode())

    def look(self, batch_id: str) -> Outgoing:
        return Outgoing("GET", f"/batches/{quote(batch_id, safe='')}")

    def cancel(self, batch_id: str) -> Outgoing:
        return Outgoing("POST", f"{self.look(batch_id).path}/cancel")

    def page(self, after: str | None) -> Outgoing:
        return Outgoing("GET", "/batches", {"limit": "100"} | ({"after": after} if after else {}))

    def batch_in(self, shown: dict[str, Any]) -> RemoteBatch | None:
        batch_id = as_str(shown.get("id"))
        status = as_str(shown.get("status"))
        if not batch_id or not status:
            return None
        counts = as_dict(shown.get("request_counts"))
        succeeded = count_in(counts.get("completed"))
        errors = [as_dict(error) for error in as_list(dig(shown, "errors", "data"))]
        problem = _problem_in(errors)
        ending = _ENDINGS.get(status)
        if ending == "failed" and any(error.get("code") == _QUEUE_IS_FULL for error in errors):
            ending = "too_large"
        elif ending == "completed" and shown.get("cancelling_at"):
            ending = "cancelled"
        queue_tokens = _QUEUE_TOKENS.search(problem)
        return RemoteBatch(
            id=batch_id,
            ending=ending,
            is_being_cancelled=status == "cancelling",
            created=count_in(shown.get("created_at")) or 0,
            items=count_in(counts.get("total")) or 0,
            finished=(succeeded or 0) + (count_in(counts.get("failed")) or 0),
            succeeded=succeeded,
            label=as_str(dig(shown, "metadata", _LABEL_KEY)),
            file_id=as_str(shown.get("input_file_id")),
            results=_result_files(shown),
            problem=problem,
            queue_tokens=int(queue_tokens[1].replace(",", "")) if queue_tokens else None,
        )

    def result_in(self, line: dict[str, Any]) -> Result | None:
        item_id = as_str(line.get("custom_id"))
        return Result(item_id, _exchange_in(line)) if item_id else None


def _problem_in(errors: list[dict[str, Any]]) -> str:
    """A bad file has an error for every line, and they are usually all alike."""
    if not errors:
        return ""
    return as_str(errors[0].get("message")) or as_str(errors[0].get("code")) or ""


def _result_files(shown: dict[str, Any]) -> tuple[Outgoing, ...]:
    files: list[Outgoing] = []
    for key in ("output_file_id", "error_file_id"):
        if file_id := as_str(shown.get(key)):
            files.append(Outgoing("GET", f"/files/{quote(file_id, safe='')}/content"))
    return tuple(files)


def _exchange_in(line: dict[str, Any]) -> Exchange:
    response = as_dict(line.get("response"))
    if status := count_in(response.get("status_code")):
        request_id = as_str(response.get("request_id"))
        headers = {"x-request-id": request_id} if request_id else {}
        return Exchange(status, headers, dump(response.get("body")))
    error = as_dict(line.get("error"))
    code = as_str(error.get("code")) or ""
    if code in _NOT_RUN:
        return not_run(WHY_NOT_RUN[_NOT_RUN[code]])
    if code == "request_timeout":
        return Exchange(TIMEOUT, body=dump({"error": error}))
    # With no status, nothing shows that the model did not run.
    return Exchange(error=f"the batch gave no reply to it: {dump(error)}")
