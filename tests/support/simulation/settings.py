"""The experiment file, as a member's kind and one of its runs make it."""

from decimal import Decimal

import msgspec

from evalledger.engine.experiment.settings import Settings

from . import relayed_provider
from .model import MAX_TOKENS, PRICE
from .programs import priced_models

MODELS = ("arm", "judge", "seat", "embed", "gemini-arm")
"""The last has a name whose images have a known size."""


def words_of(run):
    """By arm, the first word of its prompt."""
    words = {"a": "a", "b": f"b{run.prompt}"}
    return words | {"c": "c"} if run.third_arm else words


def settings_of(kind, run, limits):
    settings = {
        "cases": "cases.jsonl",
        "repeats": run.repeats,
        "concurrency": run.concurrency,
        "models": _models(kind, run),
        "arms": _arms(kind, run),
        "graders": {"g": {"judges": ["judge"], "assertions": {"x": f"Version {run.assertion}"}}},
        "limits": limits,
    }
    if kind.stops:
        settings["graders"] = {"g": {"contains": ["GOOD"]}}
        settings["decide"] = {"grader": "g", "stop_early": True}
    if run.similar:
        settings["graders"]["close"] = {"similar": "Like {{ id }}", "model": "embed"}
    if run.panel:
        settings["panel"] = {"seats": ["seat"], "criteria": "Better?"}
    return msgspec.convert(settings, Settings)


def _models(kind, run):
    usual = {
        "provider": "openai-compatible",
        "base_url": "http://127.0.0.1:1",
        "max_tokens": MAX_TOKENS,
        "timeout": 5,
        "price": PRICE,
        "attempts": 3,
        "tpm": run.tokens_a_minute,
    }
    models = {name: usual | {"name": name} for name in MODELS}
    if kind.batches:
        models["arm"] |= {"provider": "openai", "batch": True}
        models["judge"] |= {"provider": "anthropic", "batch": True}
    return models | priced_models() if kind.metered else models


def _arms(kind, run):
    arms = {}
    for name, word in words_of(run).items():
        arms[name] = {"model": "arm", "prompt": word + " {{ id }}"}
    if kind.tools:
        arms["b"]["tools"] = [{"name": "act", "python": "simulated_tools:act"}]
    if kind.tools and not kind.batches:
        arms["b"] |= {"model": "gemini-arm", "images": ["a.png"]}
    if kind.metered:
        del arms["a"]["model"]
        arms["a"] |= {"command": ["true"], "meter": True, "max_tokens": relayed_provider.MAX_TOKENS}
        if run.case_limit_microdollars is not None:
            arms["a"]["max_usd"] = Decimal(run.case_limit_microdollars) / 10**6
    return arms
