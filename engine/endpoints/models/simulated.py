"""A seeded, offline model. It replies in the Chat format, and is read and priced like any other.

What it says depends on the call's key alone, so a rehearsal always gives the same report. Its
faults differ from try to try and from run to run, so that a retry can succeed.
"""

import asyncio
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from ....journal.events import Exchange
from ....journal.prices import Price
from ...errors import Place
from ...experiment.settings import ModelSettings, SimulateSettings
from ...experiment.templates.template import Template
from ...files.jsontext import as_dict, dump, parse
from ..endpoint import BYTES_PER_TOKEN, Attempt, Subject
from ..secrets.secrets import Secrets
from .model import ModelEndpoint
from .simulated_calls import SimulatedCalls, steps_taken
from .spellings import Spelling

_SHARE_OF_GOOD_ANSWERS = 0.75
"""As judged when there is no `right` template to hold an answer against."""
_FINISH_REASONS: dict[str | None, str] = {"truncated": "length", "filtered": "content_filter"}
_PANEL_REASONS = {
    "A": "A is more helpful.",
    "B": "B is more helpful.",
    "tie": "Both do the job.",
    "both_bad": "Neither does the job.",
}


class SimulatedEndpoint(ModelEndpoint):
    def __init__(
        self,
        place: Place,
        name: str,
        model: ModelSettings,
        price: Price | None,
        secrets: Secrets,
        earlier: Sequence[Spelling] = (),
    ) -> None:
        self._simulate = model.simulate or SimulateSettings()
        self._tries: Counter[str] = Counter()
        self.templates: dict[str, Template] = {}
        for key, source in (("right", self._simulate.right), ("wrong", self._simulate.wrong)):
            if source is not None:
                self.templates[key] = Template(place.at("simulate", key), source)
        self.tool_calls = SimulatedCalls(
            place.at("simulate", "tool_calls"), self._simulate.tool_calls
        )
        super().__init__(place, name, replace(model, wire="openai-chat"), price, secrets, earlier)

    def _address(self, place: Place) -> str:
        return "simulated"

    def _identified_by(self, place: Place) -> list[object]:
        simulate = self._simulate
        own: list[object] = [simulate.seed, simulate.accuracy, simulate.right, simulate.wrong]
        if simulate.tool_calls:
            own.append(simulate.tool_calls)
        return super()._identified_by(place) + own

    def prepare(self) -> None:
        """It needs no key."""

    async def submit(self, attempt: Attempt) -> Exchange:
        key = attempt.call.key
        self._tries[key] += 1
        fault_chance = random.Random(f"{key} {attempt.run} {self._tries[key]}")
        delay = self._simulate.latency * fault_chance.uniform(0.5, 1.5)
        await asyncio.sleep(min(delay, self.timeout))
        fault = self._draw_fault(fault_chance)
        if fault == "lost" or delay > self.timeout:
            return Exchange(error="the connection was lost (simulated)")
        if fault == "throttled":
            return Exchange(429, {"retry-after": "0.1"}, _error_body(fault))
        if fault == "error":
            return Exchange(500, {}, _error_body(fault))
        return self._reply(attempt, fault)

    def _draw_fault(self, fault_chance: random.Random) -> str | None:
        for fault, share in asdict(self._simulate.faults).items():
            if fault_chance.random() < share:
                return fault
        return None

    def _reply(self, attempt: Attempt, fault: str | None) -> Exchange:
        call = attempt.call
        chance = random.Random(call.key)
        accurate = chance.random() < self._simulate.accuracy
        tool_call = None
        attached = call.request.attached
        if attached:
            request = as_dict(parse(call.request.text))
            # One draw decides a whole loop: a model that errs answers at once, with no tool.
            accurate |= steps_taken(request) > 0
            tool_call = self.tool_calls.next_call(request, call.subject) if accurate else None
        text = self._say(chance, accurate, call.subject)
        if fault == "unreadable":
            text = "It is hard to say."
        elif fault == "truncated" or len(text) > self.longest_reply:
            fault = "truncated"
            text = text[: min(len(text) // 2, self.longest_reply)]
        message: dict[str, Any] = {"content": text}
        if tool_call and fault in (None, "no_usage"):
            message = {"content": None, "tool_calls": [tool_call]}
            text = dump(tool_call)
        if fault == "refused":
            message = {"refusal": "I cannot help with that."}
        tokens_in = simulated_tokens(call.request.text) + (attached.usual_tokens if attached else 0)
        tokens_out = min(simulated_tokens(text), call.request.output_cap or simulated_tokens(text))
        usage = {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}
        body = {
            "model": f"simulated/{self._model.name or 'model'}",
            "choices": [{"message": message, "finish_reason": _FINISH_REASONS.get(fault, "stop")}],
            "usage": None if fault == "no_usage" else usage,
        }
        return Exchange(200, {"x-request-id": f"simulated-{attempt.id}"}, dump(body))

    def _say(self, chance: random.Random, accurate: bool, subject: Subject) -> str:
        if subject.kind == "answer":
            stock = f"A simulated answer, number {chance.randrange(10**6)}."
            return self._render("right" if accurate else "wrong", subject.fields) or stock
        good = [self._is_good(answer, subject.fields) for answer in subject.answers]
        if subject.kind == "score":
            return _score_verdict(chance, passes=good[0] == accurate)
        # An inattentive seat takes the first answer, as real ones often do.
        winner = _winner(*good) if accurate else "A"
        return dump({"reason": f"Simulated: {_PANEL_REASONS[winner]}", "winner": winner})

    def _is_good(self, answer: str, fields: Mapping[str, Any]) -> bool:
        if right := self._render("right", fields):
            return right in answer
        return random.Random(answer).random() < _SHARE_OF_GOOD_ANSWERS

    def _render(self, key: str, fields: Mapping[str, Any]) -> str | None:
        if key not in self.templates:
            return None
        return self.templates[key].render(fields, "a case")


def _score_verdict(chance: random.Random, passes: bool) -> str:
    if passes:
        reason = "Simulated: It does what the assertion asks."
        return dump({"reason": reason, "score": chance.choice((0.9, 1.0))})
    reason = "Simulated: It misses what the assertion asks."
    return dump({"reason": reason, "score": chance.choice((0.1, 0.3))})


def _winner(a_is_good: bool, b_is_good: bool) -> str:
    if a_is_good == b_is_good:
        return "tie" if a_is_good else "both_bad"
    return "A" if a_is_good else "B"


def _error_body(fault: str) -> str:
    return dump({"error": {"message": f"simulated fault: {fault}"}})


def simulated_tokens(text: str) -> int:
    return max(len(text) // BYTES_PER_TOKEN, 1)
