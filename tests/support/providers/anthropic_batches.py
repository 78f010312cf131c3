"""Anthropic's message batches on the wire. They carry no label, and show no progress."""

import re
from collections import Counter
from datetime import UTC, datetime

from .batches import Batch, Item
from .exchange import Rejected
from .vendors import ANTHROPIC

MOST_ITEMS = 100_000
MOST_BYTES = 256 * 10**6
MOST_LISTED = 1000
AFTER = "after_id"
DAY = 86_400


def read(request, batches):
    """An item's params are not looked at until it runs."""
    if len(request.raw) > (batches.most_bytes or MOST_BYTES):
        raise Rejected(413, "Request exceeds the maximum allowed number of bytes.")
    for name in request.body.keys() - {"requests"}:
        raise Rejected(400, f"{name}: Extra inputs are not permitted")
    items = [Item(each["custom_id"], each["params"]) for each in request.body["requests"]]
    if not 1 <= len(items) <= (batches.most_items or MOST_ITEMS):
        raise Rejected(400, f"requests: a batch cannot have {len(items)} items")
    if len({item.custom_id for item in items}) < len(items):
        raise Rejected(400, "requests: each custom_id must be unique within a batch")
    if not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", item.custom_id) for item in items):
        raise Rejected(400, "custom_id: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'")
    return Batch(ANTHROPIC, "/v1/messages", items, request.body)


def view(batch, url):
    counts = Counter(_result_type(batch, item) for item in batch.items)
    kinds = ("processing", "succeeded", "errored", "canceled", "expired")
    return {
        "id": batch.id,
        "type": "message_batch",
        "processing_status": _status(batch),
        "request_counts": {kind: counts[kind] for kind in kinds},
        "created_at": _stamp(batch.created_at),
        "expires_at": _stamp(batch.created_at + DAY),
        "ended_at": _stamp(batch.ended_at),
        "cancel_initiated_at": _stamp(batch.cancelled_at),
        "archived_at": None,
        "results_url": f"{url}/v1/messages/batches/{batch.id}/results" if batch.ending else None,
    }


def results(batch, kind):
    """An item that failed has the type of its error, but no status."""
    for item in batch.items:
        result = {"type": _result_type(batch, item)}
        if item.status == 200:
            result["message"] = item.reply
        elif item.status is not None:
            result["error"] = item.reply | {"request_id": None}
        yield {"custom_id": item.custom_id, "result": result}


def _status(batch):
    if batch.ending:
        return "ended"
    return "canceling" if batch.cancelled_at else "in_progress"


def _result_type(batch, item):
    if not batch.ending:
        return "processing"
    if item.status is None:
        return "canceled" if batch.ending == "cancelled" else "expired"
    return "succeeded" if item.status == 200 else "errored"


def _stamp(seconds):
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
