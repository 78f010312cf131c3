"""OpenAI's and Anthropic's batch routes, in front of the same model and bill."""

import asyncio
import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import formatdate
from urllib.parse import urlsplit

from evalledger.journal.events import Exchange
from support.providers.exchange import compact

from .bill import attempt_in
from .direct_provider import UNSENT
from .model import REPLY_FAULTS

ROUTE_FAULTS = ("unreachable", "throttled", "error", "lost_before", "lost_after")


@dataclass
class Batch:
    id: str
    is_openai: bool
    items: list
    """Their ids."""
    created: float
    ends: float
    shows_from: float
    ending: str
    label: str | None
    results: dict = field(default_factory=dict)
    """Of the items that run. One that fails has None."""
    is_over: bool = False


class BatchProvider:
    def __init__(self, member):
        self._member = member
        self._files = {}
        self.batches = {}
        self.seconds_to_run = (0, 3, 200)
        self.looks = []
        """The age of a batch at each poll."""

    async def request(self, method, url, body, listener):
        member = self._member
        await asyncio.sleep(0.01)
        now = member.began + asyncio.get_running_loop().time()
        for batch in self.batches.values():
            batch.is_over = batch.ends <= now
        fault = member.fault_among(ROUTE_FAULTS, share=0.5)
        if member.disk.crashed or fault == "unreachable":
            return UNSENT
        if fault in ("throttled", "error", "lost_before"):
            status = {"throttled": 429, "error": 500}.get(fault)
            return Exchange(status, error="" if status else fault)
        text = self._route(method, urlsplit(url).path, body, now)
        if fault == "lost_after":
            return Exchange(error=fault)
        listener.begin(200, {"date": formatdate(now, usegmt=True).encode()})
        listener.add(text.encode())
        return Exchange(200)

    def _route(self, method, path, body, now):
        is_openai = not path.startswith("/v1/messages")
        match method, path.removeprefix("/v1/messages").split("/")[1:]:
            case "POST", ["files"]:
                lines = re.findall(rb'(?m)^\{"custom_id".*', body)
                self._files[f"file-{len(self._files)}"] = [json.loads(line) for line in lines]
                return json.dumps({"id": f"file-{len(self._files) - 1}"})
            case "POST", ["batches"]:
                return json.dumps(self._shown(self._create(is_openai, json.loads(body), now)))
            case "GET", ["batches"]:
                listed = [
                    self._shown(batch)
                    for batch in reversed(self.batches.values())
                    if batch.is_openai == is_openai and batch.shows_from <= now
                ]
                return json.dumps({"data": listed, "has_more": False})
            case "GET", ["batches", id]:
                self.looks.append(now - self.batches[id].created)
                return json.dumps(self._shown(self.batches[id]))
            case "GET", ["batches", id, "results"] | ["files", id, "content"]:
                batch = self.batches[id]
                return "\n".join(json.dumps(self._line(batch, item)) for item in batch.items)
        raise AssertionError(f"{method} {path}")

    def _create(self, is_openai, create, now):
        """Its items are billed at once, since it will run whether or not anyone looks again."""
        chance = self._member.chance
        lines = self._files[create["input_file_id"]] if is_openai else create["requests"]
        batch = Batch(
            id=f"b{len(self.batches)}",
            is_openai=is_openai,
            items=[line["custom_id"] for line in lines],
            created=now,
            ends=now + chance.choice(self.seconds_to_run),
            shows_from=now + chance.choice((0, 15)),
            ending=self._member.fault_among(("expired", "cancelled")) or "completed",
            label=create.get("metadata"),
        )
        for line in lines:
            self._run_item(batch, line["custom_id"], line.get("body") or line["params"])
        self.batches[batch.id] = batch
        return batch

    def _run_item(self, batch, item, request):
        member = self._member
        fault = member.fault_among(("error", *REPLY_FAULTS), share=0.5)
        sale = member.model.sell(
            attempt_in(item), compact(request), request, fault, is_batched=True
        )
        if batch.ending != "completed" and member.chance.random() < 0.5:
            sale.fault = batch.ending
        elif fault == "error":
            batch.results[item] = None
        else:
            batch.results[item] = member.model.reply(sale, request)
            sale.is_finished = True
            sale.tells_cost = fault != "no_usage"

    def _shown(self, batch):
        results = batch.results if batch.is_over else {}
        succeeded = sum(reply is not None for reply in results.values())
        if batch.is_openai:
            return {
                "id": batch.id,
                "status": batch.ending if batch.is_over else "in_progress",
                "created_at": int(batch.created),
                "metadata": batch.label,
                "output_file_id": batch.id if batch.is_over else None,
                "request_counts": {"total": len(batch.items), "completed": succeeded},
            }
        rest = {"cancelled": "canceled"}.get(batch.ending, "expired")
        counts = {"succeeded": succeeded, "errored": len(results) - succeeded}
        counts[rest if batch.is_over else "processing"] = len(batch.items) - len(results)
        return {
            "id": batch.id,
            "processing_status": "ended" if batch.is_over else "in_progress",
            "created_at": datetime.fromtimestamp(batch.created, UTC).isoformat(),
            "request_counts": counts,
        }

    def _line(self, batch, item):
        reply = batch.results.get(item)
        if batch.is_openai:
            if item not in batch.results:
                return {"custom_id": item, "error": {"code": f"batch_{batch.ending}"}}
            response = {"status_code": 200 if reply else 500, "body": reply}
            return {"custom_id": item, "response": response}
        result = {"type": "succeeded", "message": reply} if reply else {"type": "errored"}
        if item not in batch.results:
            result = {"type": "canceled" if batch.ending == "cancelled" else "expired"}
        return {"custom_id": item, "result": result}
