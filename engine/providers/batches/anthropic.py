"""Anthropic's Message Batches API. A batch has no label, so only its results show whose it is."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from urllib.parse import quote

from ....journal.events import BatchEnding, Exchange
from ...files.jsontext import as_dict, as_str, dig, dump
from ..statuses import INTERNAL_ERROR, OK
from .format import WHY_NOT_RUN, BatchFormat, Item, Outgoing, RemoteBatch, Result, count_in, not_run

_BATCHES = "/messages/batches"
_STATUSES: dict[str | None, int] = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
"""Of a direct call that met each error. A timeout is no 504 here: no errored item is billed."""
_NOT_RUN: dict[str | None, BatchEnding] = {"expired": "expired", "canceled": "cancelled"}


class AnthropicBatches(BatchFormat):
    most_items = 100_000
    most_bytes = 256_000_000
    has_labels = False
    route = "/messages"

    def upload(self, label: str, items: Sequence[Item]) -> None:
        return None

    def create(self, label: str, items: Sequence[Item], file_id: str | None) -> Outgoing:
        requests = [f'{{"custom_id":"{item.id}","params":{item.body}}}'.encode() for item in items]
        return Outgoing("POST", _BATCHES, body=b'{"requests":[%b]}' % b",".join(requests))

    def look(self, batch_id: str) -> Outgoing:
        return Outgoing("GET", f"{_BATCHES}/{quote(batch_id, safe='')}")

    def cancel(self, batch_id: str) -> Outgoing:
        return Outgoing("POST", f"{self.look(batch_id).path}/cancel")

    def page(self, after: str | None) -> Outgoing:
        return Outgoing("GET", _BATCHES, {"limit": "100"} | ({"after_id": after} if after else {}))

    def batch_in(self, shown: dict[str, Any]) -> RemoteBatch | None:
        batch_id = as_str(shown.get("id"))
        status = as_str(shown.get("processing_status"))
        created = _time_in(shown.get("created_at"))
        if not batch_id or not status or created is None:
            return None
        given = as_dict(shown.get("request_counts"))
        counts = {name: count_in(count) or 0 for name, count in given.items()}
        # Not its `results_url`: the key goes to no address but the one that the user gave.
        results = Outgoing("GET", f"{self.look(batch_id).path}/results")
        return RemoteBatch(
            id=batch_id,
            ending=_ending_of(shown, counts) if status == "ended" else None,
            is_being_cancelled=status == "canceling",
            created=created,
            items=sum(counts.values()),
            finished=sum(counts.values()) - counts.get("processing", 0),
            succeeded=counts.get("succeeded"),
            results=(results,),
        )

    def result_in(self, line: dict[str, Any]) -> Result | None:
        item_id = as_str(line.get("custom_id"))
        return Result(item_id, _exchange_in(as_dict(line.get("result")))) if item_id else None


def _time_in(value: object) -> float | None:
    try:
        return datetime.fromisoformat(as_str(value) or "").timestamp()
    except ValueError:
        return None


def _ending_of(shown: dict[str, Any], counts: dict[str, int]) -> BatchEnding:
    """A cancellation may come too late for every item, and still means that the run is to pause."""
    if counts.get("canceled") or shown.get("cancel_initiated_at"):
        return "cancelled"
    return "expired" if counts.get("expired") else "completed"


def _exchange_in(result: dict[str, Any]) -> Exchange:
    kind = as_str(result.get("type"))
    if kind == "succeeded":
        return Exchange(OK, body=dump(result.get("message")))
    if kind in _NOT_RUN:
        return not_run(WHY_NOT_RUN[_NOT_RUN[kind]])
    if kind != "errored":
        return Exchange(error=f"the batch gave no reply to it: {dump(result)}")
    error = as_dict(result.get("error"))
    status = _STATUSES.get(as_str(dig(error, "error", "type")), INTERNAL_ERROR)
    request_id = as_str(error.get("request_id"))
    return Exchange(status, {"request-id": request_id} if request_id else {}, dump(error))
