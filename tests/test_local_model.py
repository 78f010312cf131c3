"""The ledger against a real model's own counts.

Opt-in: set LOCAL_MODEL_URL to a llama.cpp server as docs/local-model.md describes, and use -n 0.
"""

import os
import re
import shutil
import urllib.request

import pytest
from ruamel.yaml import YAML

from support import ROOT, needs_data, rows_of
from support.project import wait_until

URL = os.environ.get("LOCAL_MODEL_URL")
pytestmark = [needs_data, pytest.mark.skipif(not URL, reason="LOCAL_MODEL_URL is not set")]


def metric(name):
    with urllib.request.urlopen(f"{URL}/metrics") as reply:
        metrics = reply.read().decode()
    # Prometheus's text format: a name and its value on each line, and the value may be 1e+06.
    found = re.search(rf"^llamacpp:{name} (\S+)", metrics, re.MULTILINE)
    return int(float(found[1]))


def metered():
    wait_until(lambda: metric("requests_processing") == 0)
    return metric("prompt_tokens_total"), metric("tokens_predicted_total")


@pytest.fixture
def maths(project):
    project.cases(rows_of("gsm8k/solutions.jsonl")[:20])
    shutil.copy(ROOT / "docs/examples/local-model/maths.yaml", project.file)
    return project


@pytest.mark.parametrize("wire", ["openai-chat", "openai-responses", "anthropic"])
def test_the_ledgers_tokens_equal_the_servers(maths, wire):
    settings = YAML(typ="safe").load(maths.file)
    maths.edit(
        **settings
        | {"models": {name: model | {"wire": wire} for name, model in settings["models"].items()}}
    )
    before = metered()
    report = maths.run()
    tokens, used = (
        report["spend"]["tokens"],
        [after - was for after, was in zip(metered(), before, strict=True)],
    )
    print(wire, "server", used, "ledger", tokens, report["spend"]["attempts"], report["scores"])
    assert [tokens["input"], tokens["output"]] == used and report["scores"][0]["graded"] == 20


def test_after_a_kill_the_ledger_brackets_the_servers_tokens(maths):
    before = metered()
    maths.kill_when(lambda: metric("tokens_predicted_total") > before[1] + 600)
    spend = maths.run()["spend"]
    used = [after - was for after, was in zip(metered(), before, strict=True)]
    bill = (used[0] * 0.20 + used[1] * 0.80) / 1e6
    print("server", used, bill, "ledger", spend)
    assert spend["attempts"]["unknown"] > 0
    assert (
        float(spend["settled_usd"])
        <= bill + 1e-12
        <= float(spend["settled_usd"]) + float(spend["unknown_usd"])
    )
