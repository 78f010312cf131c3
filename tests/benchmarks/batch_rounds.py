"""Holds the plan's forecast of rounds against runs, at a stand-in on loopback.

Usage: uv run tests/benchmarks/batch_rounds.py

Each run has 60 cases and a `max_tokens` of 4,096. Replies have the 300 tokens that a plan assumes,
so this measures the model of rounds, and not that assumption. It exits with 1 if a forecast is out
by more than a round and by more than a tenth.
"""

import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from evalledger.engine.paying.batches import batcher
from support.batch_rounds import batch_rounds_taken
from support.batching import VERDICT, is_judged
from support.project import Project
from support.providers import Behaviour, Providers

LIMITS = {
    "check": (0.06, 0.1, 0.2, 0.4),
    "batched judge": (0.15, 0.3, 0.6, 1.2),
    "direct judge": (0.3, 0.6, 1.2),
}


def reply(request):
    return Behaviour(text=VERDICT if is_judged(request) else "word " * 239, output_tokens=300)


def experiment(folder, url, grader, limit):
    model = {"provider": "anthropic", "name": "claude-haiku-4-5", "max_tokens": 4096}
    model["base_url"] = url
    judged = {"judges": ["j"], "assertions": {"right": "Is right"}}
    project = Project(Path(folder), server=None)
    project.cases(60)
    return project.edit(
        cases="cases.jsonl",
        models={"m": model, "j": model | {"batch": grader == "batched judge"}},
        arms={"a": {"model": "m", "prompt": "{{ question }}"}},
        graders={"g": {"contains": "word"} if grader == "check" else judged},
        limits={"usd": limit},
    )


def main():
    batcher.FIRST_POLL = 0.002
    providers = Providers()
    providers.script = reply
    os.environ.update(providers.environment())
    is_close = True
    print("grader         limit  forecast  taken")
    for grader, limits in LIMITS.items():
        for limit in limits:
            with tempfile.TemporaryDirectory() as folder:
                project = experiment(folder, providers.url, grader, limit)
                forecast = project.json("plan", "--batch")["batches"]["rounds"]
                project.run("--batch")
                taken = batch_rounds_taken(project)
            print(f"{grader:<13}  {limit:>5.2f}  {forecast:>8}  {taken:>5}")
            is_close &= abs(forecast - taken) <= max(1, taken / 10)
    providers.close()
    sys.exit(not is_close)


if __name__ == "__main__":
    main()
