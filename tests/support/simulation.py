"""The real engine and real LMDB, under a virtual clock and a provider that keeps its own bill."""

import asyncio
import json
import random
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from decimal import Decimal
from unittest.mock import patch

import msgspec

from evalledger import engine
from evalledger.engine.api import open_session
from evalledger.engine.audit.verifying import verify
from evalledger.engine.endpoints.network import Network
from evalledger.engine.experiment.settings import Settings
from evalledger.journal import Journal, JournalError
from evalledger.journal.events import AttemptCompleted, Exchange
from evalledger.journal.store import Writer
from evalledger.projections import replay, report, to_json
from evalledger.projections.views.show import Details
from support.clock import run_virtually

MAX_TOKENS = 100
FAULTS = (
    "timeout",
    "lost",
    "no_usage",
    "throttled",
    "error",
    "refused_connection",
    "unreadable",
    "bad_gateway",
)


@dataclass(frozen=True)
class Step:
    """One run: the file as it then stands, and what goes wrong."""

    seed: int = 0
    cases: int = 3
    repeats: int = 1
    concurrency: int = 4
    prompt: int = 0
    assertion: int = 0
    panel: bool = False
    microdollars: int | None = None
    calls: int | None = None
    seconds: int | None = None
    fault_rate: float = 0.0
    crash_after_events: int | None = None
    interrupts: tuple = ()
    similar: bool = False
    no_wait: bool = False


def settings_of(step, **model_keys):
    model = {
        "provider": "openai-compatible",
        "base_url": "http://127.0.0.1:1",
        "max_tokens": MAX_TOKENS,
        "timeout": 5,
    }
    model |= {"price": {"input": "1", "output": "20"}, "attempts": 3, **model_keys}
    usd = None if step.microdollars is None else Decimal(step.microdollars) / 10**6
    settings = {
        "cases": "cases.jsonl",
        "repeats": step.repeats,
        "concurrency": step.concurrency,
        "models": {name: model | {"name": name} for name in ("arm", "judge", "seat", "embed")},
        "arms": {
            "a": {"model": "arm", "prompt": "a {{ id }}"},
            "b": {"model": "arm", "prompt": f"b{step.prompt} {{{{ id }}}}"},
        },
        "graders": {"g": {"judges": ["judge"], "assertions": {"x": f"Version {step.assertion}"}}},
        "panel": {"seats": ["seat"], "criteria": "Better?"} if step.panel else None,
        "limits": {"usd": usd, "calls": step.calls, "per_run": {"seconds": step.seconds}},
    }
    if step.similar:
        settings["graders"]["close"] = {"similar": "{{ id }}", "model": "embed"}
    return msgspec.convert(settings, Settings)


def attempt_of(headers):
    """The position of a request's attempt, with which its id ends."""
    return int(headers["x-client-request-id"].rpartition("-")[2])


class Disk:
    """What reaches a journal. After a crash, nothing more does."""

    def __init__(self):
        self.durable = 0
        self.crashed = False

    def crashing_after(self, events):
        """A context for one run. With None, it does not crash."""
        append = Writer.append
        room = sys.maxsize if events is None else events
        self.crashed = False

        def append_until_crash(writer, lines):
            nonlocal room
            kept = lines[:room]
            room -= len(kept)
            if kept:
                append(writer, kept)
                self.durable = writer.length
            if len(kept) < len(lines):
                self.crashed = True
                raise JournalError("crashed")

        return patch.object(Writer, "append", append_until_crash)


class World:
    def __init__(self, folder):
        self.folder, self.journal = folder, folder / "journal"
        (folder / "exp.yaml").write_text("{}")
        self.experiment = engine.load(folder / "exp.yaml")
        self.bill = self.committed = Decimal(0)
        self.requests = self.most_repeats = 0
        self.disk = Disk()
        self.sent_at = []
        self.replies = {}
        """By request id, the request of each delivered reply that is not known to be lost."""
        self.bought_again, self.sent_unrecorded = [], []

    def run(self, step, **model_keys):
        self.step, self.chance = step, random.Random(step.seed)
        self.most_repeats = max(self.most_repeats, step.repeats)
        (self.folder / "cases.jsonl").write_text(
            "".join(f'{{"id": "c{n}"}}\n' for n in range(step.cases))
        )
        experiment = msgspec.structs.replace(
            self.experiment, settings=self._settings(step, **model_keys)
        )
        requests_before, live = self.requests, None

        with ExitStack() as stack:
            stack.enter_context(self.disk.crashing_after(step.crash_after_events))
            stack.enter_context(
                patch.object(Network, "request", lambda _, *arguments: self._request(*arguments))
            )
            flags = {"journal": self.journal, "no_wait": step.no_wait}
            session = stack.enter_context(open_session(experiment, flags, write=True))

            def schedule_interrupts():
                for delay in step.interrupts:
                    asyncio.get_running_loop().call_later(delay, session.scheduler.interrupt)

            with suppress(JournalError):
                live = run_virtually(session.run(schedule_interrupts))
        assert (live is None) == self.disk.crashed
        return self._check_promises(live, requests_before)

    def runs_to_recover(self):
        return 1

    def _settings(self, step, **model_keys):
        return settings_of(step, **model_keys)

    def _tokens(self, request, body):
        return self.chance.randint(1, len(body)), self.chance.choice((1, MAX_TOKENS))

    def _quality(self, request):
        return self.chance.choice(("GOOD", "POOR"))

    def _reply(self, request, request_id, text):
        return {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}

    async def _request(self, method, url, headers, body, timeout, listener=None):
        return await self._serve(method, url, headers, body, timeout)

    async def _serve(self, method, url, headers, body, timeout):
        chance, request = self.chance, json.loads(body)
        fault = chance.choice(FAULTS) if chance.random() < self.step.fault_rate else None
        if self.disk.crashed or fault == "refused_connection":
            return Exchange(error="cannot connect", unsent=True)
        self.requests += 1
        request_id, model = str(self.requests), request["model"]
        is_an_arm = model.endswith("arm")
        # A crash at this instant must find the attempt on disk.
        if attempt_of(headers) > self.disk.durable:
            self.sent_unrecorded.append(body)
        # Answers are unique, so only an arm's repeats may rightly send the same request.
        if Counter(self.replies.values())[body] >= (self.most_repeats if is_an_arm else 1):
            self.bought_again.append(body)
        if fault in ("throttled", "error"):
            await asyncio.sleep(0.01)
            return Exchange(429, {"retry-after": "2"}) if fault == "throttled" else Exchange(500)
        tokens = self._tokens(request, body)
        if model == "embed":
            tokens = tokens[0], 0
        self.bill += Decimal(tokens[0] + 20 * tokens[1]) / 10**6
        self.sent_at.append((asyncio.get_running_loop().time(), model, sum(tokens)))
        await asyncio.sleep(timeout if fault == "timeout" else chance.uniform(0.001, 1))
        if fault in ("timeout", "lost", "bad_gateway"):
            return Exchange(502) if fault == "bad_gateway" else Exchange(error=fault)
        text = (
            json.dumps({"score": int("GOOD" in body), "winner": "A"})
            if fault != "unreadable"
            else "?"
        )
        if is_an_arm:
            text = f"{self._quality(request)} {request_id}"
        usage = (
            None
            if fault == "no_usage"
            else {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
        )
        self.replies[request_id] = body
        reply = self._reply(request, request_id, text) | {"usage": usage}
        if model == "embed":
            vector = [0, 0] if fault == "unreadable" else [1, chance.random()]
            reply = {"data": [{"embedding": vector}], "usage": usage}
        return Exchange(200, {"x-request-id": request_id}, json.dumps(reply))

    def _check_promises(self, live, requests_before):
        with Journal(self.journal) as journal:
            records = list(journal.records())
            state = replay(records)
            replayed = report(state, journal.record)
            spend, step = replayed.spend, self.step
            committed = spend.settled_usd + spend.unknown_usd + spend.held_usd
            assert spend.settled_usd <= self.bill <= committed, (
                "promise 1: the ledger brackets the bill"
            )
            assert not self.sent_unrecorded, "promise 1: an attempt is on disk before it is sent"

            if step.microdollars is not None:
                assert committed <= max(self.committed, Decimal(step.microdollars) / 10**6), (
                    "promise 2: dollars"
                )
            assert step.calls is None or self.requests <= max(requests_before, step.calls), (
                "promise 2: calls"
            )
            self.committed = committed

            assert not self.bought_again, "promise 3: a finished call is never bought again"
            if self.disk.crashed:
                saved = {
                    r.event.request_id for r in records if isinstance(r.event, AttemptCompleted)
                }
                self.replies = {key: body for key, body in self.replies.items() if key in saved}

            for score in replayed.scores:
                assert score.eligible == score.graded + sum(score.ungraded.values()), (
                    "promise 4: denominators"
                )
            for answer in (
                answer for case in Details(state, journal.record).cases() for answer in case.answers
            ):
                assert answer.skipped or answer.grades[0].passed in (
                    None,
                    answer.answer and "GOOD" in answer.answer,
                ), "promise 4: grades"

            assert live is None or to_json(live) == to_json(replayed), (
                "promise 5: replay is deterministic"
            )
            assert verify(journal).problems == []
        return replayed
