"""A seeded, offline model. It replies in the Chat format, so it is read and priced like any other."""

import asyncio
import random
from collections import Counter
from collections.abc import Mapping
from typing import Any

from msgspec.structs import asdict

from ...journal.events import Exchange
from ...journal.prices import Price
from ..errors import Place
from ..experiment.load import Experiment
from ..experiment.settings import SimulateSettings
from ..experiment.templates import Template
from ..files.jsontext import dump
from .endpoint import BYTES_PER_TOKEN, Attempt, Subject
from .model import ModelEndpoint
from .secrets import Secrets

_SHARE_OF_GOOD_ANSWERS = 0.75
_FINISH = {"truncated": "length", "filtered": "content_filter"}


class SimulatedEndpoint(ModelEndpoint):
    def __init__(
        self, experiment: Experiment, name: str, price: Price | None, secrets: Secrets
    ) -> None:
        self._simulate = simulate = experiment.settings.models[name].simulate or SimulateSettings()
        self._tries: Counter[str] = Counter()
        self.templates = {
            key: Template(Place(experiment.file, ("models", name, "simulate", key)), source)
            for key, source in (("right", simulate.right), ("wrong", simulate.wrong))
            if source is not None
        }
        super().__init__(experiment, name, price, secrets)

    def _address(self) -> str:
        self._wire_name = "openai-chat"
        return "simulated"

    def _also_identified_by(self) -> tuple[object, ...]:
        simulate = self._simulate
        return (
            *super()._also_identified_by(),
            simulate.seed,
            simulate.accuracy,
            simulate.right,
            simulate.wrong,
        )

    def prepare(self) -> None:
        """It needs no key."""

    async def send(self, attempt: Attempt) -> Exchange:
        call = attempt.call
        # Faults differ from try to try and from run to run. What is said depends on the call alone.
        self._tries[call.key] += 1
        luck = random.Random(f"{call.key} {attempt.run} {self._tries[call.key]}")
        delay = self._simulate.latency * luck.uniform(0.5, 1.5)
        await asyncio.sleep(min(delay, self.timeout))
        fault = next(
            (
                name
                for name, share in asdict(self._simulate.faults).items()
                if luck.random() < share
            ),
            None,
        )
        if fault == "lost" or delay > self.timeout:
            return Exchange(error="the connection was lost (simulated)")
        if fault in ("throttled", "error"):
            body = dump({"error": {"message": f"simulated fault: {fault}"}})
            return (
                Exchange(500, {}, body)
                if fault == "error"
                else Exchange(429, {"retry-after": "0.1"}, body)
            )
        text = self._say(random.Random(call.key), call.subject)
        if fault == "unreadable":
            text = "It is hard to say."
        elif fault == "truncated" or len(text) > self.longest_reply:
            fault, text = "truncated", text[: min(len(text) // 2, self.longest_reply)]
        message = (
            {"refusal": "I cannot help with that."} if fault == "refused" else {"content": text}
        )
        usage = {"prompt_tokens": _tokens(call.request), "completion_tokens": _tokens(text)}
        body = {
            "model": f"simulated/{self.model.name or 'model'}",
            "choices": [{"message": message, "finish_reason": _FINISH.get(fault or "", "stop")}],
            "usage": None if fault == "no_usage" else usage,
        }
        return Exchange(200, {"x-request-id": f"simulated-{attempt.id}"}, dump(body))

    def _say(self, chance: random.Random, subject: Subject) -> str:
        accurate = chance.random() < self._simulate.accuracy
        if subject.kind == "answer":
            stock = f"A simulated answer, number {chance.randrange(10**6)}."
            return self._render("right" if accurate else "wrong", subject.fields) or stock
        good = [self._is_good(answer, subject.fields) for answer in subject.answers]
        if subject.kind == "score":
            passes = good[0] == accurate
            reason = (
                "It does what the assertion asks."
                if passes
                else "It misses what the assertion asks."
            )
            score = chance.choice((0.9, 1.0) if passes else (0.1, 0.3))
            return dump({"reason": f"Simulated: {reason}", "score": score})
        winner = (
            ("A" if good[0] else "B") if good[0] != good[1] else "tie" if good[0] else "both_bad"
        )
        # An inattentive seat takes the first answer, as real ones often do.
        winner = winner if accurate else "A"
        reasons = {"tie": "Both do the job.", "both_bad": "Neither does the job."}
        return dump(
            {
                "reason": f"Simulated: {reasons.get(winner, f'{winner} is more helpful.')}",
                "winner": winner,
            }
        )

    def _is_good(self, answer: str, fields: Mapping[str, Any]) -> bool:
        if right := self._render("right", fields):
            return right in answer
        return random.Random(answer).random() < _SHARE_OF_GOOD_ANSWERS

    def _render(self, key: str, fields: Mapping[str, Any]) -> str | None:
        template = self.templates.get(key)
        return template and template.render(fields, "a case")


def _tokens(text: str) -> int:
    return max(len(text) // BYTES_PER_TOKEN, 1)
