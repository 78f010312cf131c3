"""The simulation, with two providers' batch routes in front of the same model and bill."""

import asyncio
import json
import os
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import formatdate
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import urlsplit

import msgspec

from evalledger.engine.paying import recorder
from evalledger.journal.events import Exchange
from support.simulation import MAX_TOKENS, World

BATCH_FAULTS = ("unreachable", "throttled", "error", "lost_before", "lost_after")
KEYS = {"OPENAI_API_KEY": "sk-for-a-simulation", "ANTHROPIC_API_KEY": "sk-ant-for-a-simulation"}
EPOCH = 1_800_000_000


@dataclass
class Batch:
    id: str
    is_openai: bool
    items: list
    created: float
    ends: float
    shows_from: float
    ending: str
    label: str | None
    results: dict = field(default_factory=dict)
    is_over: bool = False


class BatchWorld(World):
    """Arms go to OpenAI and judges to Anthropic, in batches. Seats are called directly."""

    def __init__(self, folder):
        super().__init__(folder)
        self.batches, self.files = {}, {}
        self.delivered = {}
        """By item, the request of each that was billed. No crash can lose its reply."""
        self.began = EPOCH
        self.latest = EPOCH
        self.looks = []
        self.seconds_to_run = (0, 3, 200)

    def run(self, step, **model_keys):
        """Each run begins a while after the last."""
        self.began = self.latest + (1, 30, 5000)[step.seed % 3]
        clock = SimpleNamespace(time=lambda: self.began)
        with patch.object(recorder, "time", clock), patch.dict(os.environ, KEYS):
            return super().run(replace(step, similar=False), **model_keys)

    def runs_to_recover(self):
        """A run pauses on finding a batch cancelled, and leaves the tries that it finds used up."""
        return 2 + sum(batch.ending == "cancelled" for batch in self.batches.values())

    def _settings(self, step, **model_keys):
        settings = super()._settings(step, **model_keys)
        models = dict(settings.models)
        for name, provider in (("arm", "openai"), ("judge", "anthropic")):
            models[name] = msgspec.structs.replace(models[name], provider=provider, batch=True)
        return msgspec.structs.replace(settings, models=models)

    async def _request(self, method, url, headers, body, timeout, listener=None):
        if listener is None:
            return await self._serve(method, url, headers, body, timeout)
        await asyncio.sleep(0.01)
        now = self.latest = self.began + asyncio.get_running_loop().time()
        self._finish_due(now)
        fault = None
        if self.chance.random() < self.step.fault_rate / 2:
            fault = self.chance.choice(BATCH_FAULTS)
        if self.disk.crashed or fault == "unreachable":
            return Exchange(error="cannot connect", unsent=True)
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
                self.files[f"file-{len(self.files)}"] = [json.loads(line) for line in lines]
                return json.dumps({"id": f"file-{len(self.files) - 1}"})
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
                return "\n".join(json.dumps(self._line(batch, item)) for item, _ in batch.items)
        raise AssertionError(f"{method} {path}")

    def _create(self, is_openai, create, now):
        lines = self.files[create["input_file_id"]] if is_openai else create["requests"]
        items = [(line["custom_id"], line.get("body") or line["params"]) for line in lines]
        for item, request in items:
            if int(item.rpartition("-")[2]) > self.disk.durable:
                self.sent_unrecorded.append(request)
        self.requests += len(items)
        ending = "completed"
        if self.chance.random() < self.step.fault_rate:
            ending = self.chance.choice(("expired", "cancelled"))
        batch = Batch(
            id=f"b{len(self.batches)}",
            is_openai=is_openai,
            items=items,
            created=now,
            ends=now + self.chance.choice(self.seconds_to_run),
            shows_from=now + self.chance.choice((0, 15)),
            ending=ending,
            label=create.get("metadata"),
        )
        self.batches[batch.id] = batch
        return batch

    def _finish_due(self, now):
        for batch in self.batches.values():
            if batch.is_over or batch.ends > now:
                continue
            batch.is_over = True
            for item, request in batch.items:
                if batch.ending == "completed" or self.chance.random() < 0.5:
                    batch.results[item] = self._run_item(batch, item, request)

    def _run_item(self, batch, item, request):
        """None if it fails."""
        if self.chance.random() < self.step.fault_rate / 4:
            return None
        body = json.dumps(request)
        most_times = self.most_repeats if batch.is_openai else 1
        if list(self.delivered.values()).count(body) >= most_times:
            self.bought_again.append(body)
        self.delivered[item] = body
        tokens = self.chance.randint(1, len(json.dumps(request, separators=",:"))), MAX_TOKENS
        self.bill += Decimal(tokens[0] + 20 * tokens[1]) / 10**6 / 2
        if batch.is_openai:
            text = f"{self._quality(request)} {len(self.delivered)}"
            usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
            return self._reply(request, item, text) | {"usage": usage}
        content = [{"type": "text", "text": json.dumps({"score": int("GOOD" in body)})}]
        usage = {"input_tokens": tokens[0], "output_tokens": tokens[1]}
        return {"type": "message", "content": content, "stop_reason": "end_turn", "usage": usage}

    def _shown(self, batch):
        succeeded = sum(reply is not None for reply in batch.results.values())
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
        counts = {"succeeded": succeeded, "errored": len(batch.results) - succeeded}
        counts[rest if batch.is_over else "processing"] = len(batch.items) - len(batch.results)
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
