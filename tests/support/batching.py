"""A project whose models are at the providers' stand-in, for tests of batches."""

import json

import pytest

from evalledger.engine.paying.batches import collecting, finding, polling, sending
from support.project import money
from support.providers import Behaviour
from support.providers.batches import Fate

VERDICT = '{"reason": "Fine.", "score": 1, "winner": "A"}'
NAMES = {
    "openai": "gpt-4o-mini",
    "openai-responses": "gpt-4o-mini",
    "anthropic": "claude-haiku-4-5",
}
both_providers = pytest.mark.parametrize("provider", ["openai", "anthropic"])


def is_judged(request):
    return "Is right" in json.dumps(request.body)


def is_about(request, case):
    return not is_judged(request) and f"Question {case}?" in json.dumps(request.body)


def answer_or_verdict(request):
    return Behaviour(text=VERDICT if is_judged(request) else f"Answer {request.number}: 42")


class Batched:
    def __init__(self, project, providers, monkeypatch):
        self.project = project
        self.providers = providers
        self.made = providers.batches.made
        providers.script = answer_or_verdict
        for name, value in providers.environment().items():
            monkeypatch.setenv(name, value)
        # Only for runs in this process. The waits themselves are tested on a virtual clock.
        monkeypatch.setattr(polling, "FIRST_POLL", 0.005)
        monkeypatch.setattr(polling, "_LONGEST_POLL", 0.02)
        monkeypatch.setattr(finding, "SECONDS_TO_APPEAR", 0.2)
        monkeypatch.setattr(collecting, "_SECONDS_BEFORE_ASKING_AGAIN", 0.01)
        monkeypatch.setattr(sending, "_FIRST_BACKOFF", 0.005)

    def model(self, provider="openai", **changes):
        url = self.providers.url + ("" if provider == "anthropic" else "/v1")
        model = {"provider": provider, "name": NAMES[provider], "base_url": url, "max_tokens": 50}
        return model | changes

    def setup(self, provider="openai", cases=4, judged=False, model=None, **changes):
        """One arm, under a check or else a judge."""
        models = {"m": self.model(provider, **model or {}), "j": self.model(provider)}
        self.project.setup(cases, models=models)
        if not judged:
            self.project.edit(graders={"g": {"contains": "{{ final }}"}})
        return self.project.edit(**changes)

    def first_batch(self, **fate):
        self.providers.batches.script = lambda batch: Fate(**fate) if batch.number == 1 else Fate()

    def every_batch(self, **fate):
        self.providers.batches.script = lambda batch: Fate(**fate)

    def fail(self, chosen, status, message="It went wrong."):
        """Items for which `chosen(request)` holds."""
        failure = Behaviour(status=status, message=message)
        self.providers.script = lambda each: failure if chosen(each) else answer_or_verdict(each)

    @property
    def sizes(self):
        return [len(batch.items) for batch in self.made]

    @property
    def direct_calls(self):
        return self.providers.calls - sum(len(batch.finished) for batch in self.made)

    def pause(self):
        status = self.project.json("status")
        return status["pause_code"], status["pause_reason"]

    def assert_bought_once(self, calls, unknown=False):
        """And that the ledger equals the bill."""
        assert list(self.providers.bought.values()) == [1] * calls
        settled, unknown_usd, held = money(self.project.json("spend"))
        assert (settled, bool(unknown_usd), held) == (self.providers.bill(), unknown, 0)
        assert self.project.json("verify")["problems"] == []
