"""OpenAI's batches on the wire: a file of requests goes in, and two files of results come out."""

import json
import time
from email import message_from_bytes, policy

from .batches import Batch, Item
from .exchange import Rejected
from .vendors import OPENAI

MOST_ITEMS = 50_000
MOST_BYTES = 200 * 10**6
MOST_LISTED = 100
AFTER = "after"
ENDPOINTS = ("/v1/chat/completions", "/v1/responses", "/v1/embeddings")
PARAMETERS = {"input_file_id", "endpoint", "completion_window", "metadata", "output_expires_after"}
DAY = 86_400


def form_of(request):
    """The parts of an upload, by name."""
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n"
    form = message_from_bytes(head.encode() + request.raw, policy=policy.HTTP)
    return {
        part.get_param("name", header="content-disposition"): part for part in form.iter_parts()
    }


def upload(request, batches):
    form = form_of(request)
    name = form["file"].get_filename()
    content = form["file"].get_payload(decode=True)
    if form["purpose"].get_payload() != "batch":
        raise Rejected(400, "Only the purpose 'batch' is served here.")
    if not name.endswith(".jsonl"):
        raise Rejected(400, "Invalid file format for Batch API. Must be .jsonl")
    if len(content) > (batches.most_bytes or MOST_BYTES):
        raise Rejected(413, "The file is too large.")
    id = f"file-{len(batches.files) + 1:022d}"
    batches.files[id] = content
    about = {"id": id, "object": "file", "bytes": len(content), "created_at": int(time.time())}
    return about | {"filename": name, "purpose": "batch", "status": "processed"}


def read(request, batches):
    """A bad file does not stop the create. It fails the batch afterwards."""
    create = request.body
    for name in create.keys() - PARAMETERS:
        raise Rejected(400, f"Unknown parameter: '{name}'.")
    if create["endpoint"] not in ENDPOINTS or create["completion_window"] != "24h":
        raise Rejected(400, "Invalid 'endpoint' or 'completion_window'.")
    if create["input_file_id"] not in batches.files:
        raise Rejected(400, f"Cannot find file {create['input_file_id']}.")
    _check_metadata(create.get("metadata") or {})

    batch = Batch(OPENAI, create["endpoint"], [], create)
    ids = set()
    for number, text in enumerate(batches.files[create["input_file_id"]].splitlines(), 1):
        if code := _add_line(batch, text, ids):
            batch.errors.append({"code": code, "message": "The line is refused.", "line": number})
    if not batch.items and not batch.errors:
        batch.errors.append({"code": "empty_file", "message": "The file is empty.", "line": None})
    if len(batch.items) > (batches.most_items or MOST_ITEMS):
        batch.errors.append({"code": "too_many_tasks", "message": "Too many.", "line": None})
    return batch


def view(batch, url):
    created = int(batch.created_at)
    shown = {"id": batch.id, "object": "batch", "metadata": None, **batch.create}
    shown.pop("output_expires_after", None)
    shown |= {"status": _status(batch), "created_at": created, "expires_at": created + DAY}
    shown |= {"errors": None, "output_file_id": None, "error_file_id": None}
    # Until its file has been validated, a batch does not know its size.
    counts = {"total": 0, "completed": 0, "failed": 0}
    if shown["status"] not in ("validating", "failed"):
        counts["total"] = len(batch.items)
    if batch.cancelled_at:
        shown["cancelling_at"] = int(batch.cancelled_at)
    if batch.ending:
        shown[f"{batch.ending}_at"] = int(batch.ended_at)
    if batch.ending == "failed":
        errors = [error | {"param": None} for error in batch.errors]
        shown["errors"] = {"object": "list", "data": errors}
    elif batch.ending:
        counts["completed"] = len(batch.finished)
        counts["failed"] = len(batch.items) - len(batch.finished)
        for kind, count in ("output", counts["completed"]), ("error", counts["failed"]):
            shown[f"{kind}_file_id"] = f"file-{kind}-{batch.id}" if count else None
    return shown | {"request_counts": counts}


def results(batch, kind):
    """An item that failed is in the error file, with its status and its body."""
    for index, item in enumerate(batch.items):
        if (item.status == 200) != (kind == "output"):
            continue
        line = {"id": f"batch_req_{batch.id[-6:]}{index:018d}", "custom_id": item.custom_id}
        if item.status is None:
            error = {"code": f"batch_{batch.ending}", "message": "This request was not executed."}
            yield line | {"response": None, "error": error}
        else:
            response = {"status_code": item.status, "request_id": f"req_{item.request.number}"}
            yield line | {"response": response | {"body": item.reply}, "error": None}


def _status(batch):
    if batch.ending:
        return batch.ending
    if batch.cancelled_at:
        return "cancelling"
    return "in_progress" if batch.looks and not batch.errors else "validating"


def _check_metadata(metadata):
    if len(metadata) > 16:
        raise Rejected(400, "Invalid 'metadata': too many properties.")
    for key, value in metadata.items():
        if len(key) > 64 or not isinstance(value, str) or len(value) > 512:
            raise Rejected(400, f"Invalid 'metadata.{key}'.")


def _add_line(batch, text, ids):
    """Returns the code of what is wrong with the line, if anything is."""
    try:
        line = json.loads(text)
        item = Item(line["custom_id"], line["body"])
        route = (line["method"], line["url"])
        model = item.body["model"]
    except ValueError:
        return "invalid_json_line"
    except (LookupError, TypeError):
        return "missing_required_parameter"
    if route != ("POST", batch.path):
        return "mismatched_endpoint"
    if item.custom_id in ids:
        return "duplicate_custom_id"
    if batch.items and model != batch.items[0].body["model"]:
        return "mismatched_model"
    ids.add(item.custom_id)
    batch.items.append(item)
    return None
