"""The ledger against a real model's own counts.

Opt-in: set LOCAL_MODEL_URL to a llama.cpp server as docs/models.md describes, and use -n 0.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request

import pytest
from ruamel.yaml import YAML

from support import ROOT, needs_data, rows_of
from support.project import COMMAND, cli, wait_until

URL = os.environ.get("LOCAL_MODEL_URL")
pytestmark = [needs_data, pytest.mark.skipif(not URL, reason="LOCAL_MODEL_URL is not set")]


STREAMING_PROGRAM = """
import json, sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
import anthropic, openai

def chat(messages):
    create = openai.OpenAI().chat.completions.create
    with create(model="smol", messages=messages, stream=True) as stream:
        yield from filter(None, (chunk.choices[0].delta.content for chunk in stream))

def responses(messages):
    with openai.OpenAI().responses.create(model="smol", input=messages, stream=True) as stream:
        yield from (event.delta for event in stream if event.type == "response.output_text.delta")

def messages(messages):
    stream_of = anthropic.Anthropic().messages.stream
    with stream_of(model="smol", messages=messages, max_tokens=1024) as stream:
        yield from stream.text_stream

def ask(number, question):
    pieces = globals()[sys.argv[1]]([{"role": "user", "content": question}])
    hangs_up = number % 5 == 0
    return "".join(islice(pieces, 2) if hangs_up else pieces)

questions = json.load(sys.stdin)
with ThreadPoolExecutor(2) as threads:
    print(json.dumps(list(threads.map(ask, range(len(questions)), questions))))
"""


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


@pytest.mark.parametrize("wire", ["openai-chat", "openai-responses", "anthropic"])
def test_the_tokens_of_chats_of_several_turns_equal_the_servers(maths, wire):
    """Two worked problems come before each question."""
    first, second, *rows = rows_of("gsm8k/solutions.jsonl")[:12]
    history = []
    for shown in (first, second):
        history.append({"role": "user", "content": shown["question"]})
        history.append({"role": "assistant", "content": f"The answer is {shown['final']}."})
    maths.cases([row | {"history": history} for row in rows])
    settings = YAML(typ="safe").load(maths.file)
    name, model = next(iter(settings["models"].items()))
    arm = {"model": name, "system": "Be brief.", "messages": "history", "prompt": "{{ question }}"}
    arms = {"chat": arm | {"grade_truncated": True}}
    graders = {"right": {"number": "{{ final }}"}}
    models = {name: model | {"wire": wire}}
    maths.edit(cases="cases.jsonl", models=models, arms=arms, graders=graders, limits={"usd": 1})
    before = metered()
    spend = maths.run()["spend"]
    used = [after - was for after, was in zip(metered(), before, strict=True)]
    print(wire, "server", used, "ledger", spend["tokens"], spend["attempts"])
    assert [spend["tokens"]["input"], spend["tokens"]["output"]] == used
    assert spend["attempts"]["settled"] == spend["attempts"]["total"] == 10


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


def answers_under_the_meter(folder, format, *flags):
    model = {"provider": "openai-compatible", "name": "smol", "base_url": f"{URL}/v1"}
    model["price"] = {"input": 0.20, "output": 0.80}
    (folder / "models.yaml").write_text(json.dumps({"models": {"local": model}}))
    questions = [row["question"] for row in rows_of("gsm8k/solutions.jsonl")[:20]]
    meter = [*COMMAND, "meter", "--file", "models.yaml", "--max-tokens", "100", *flags]
    printed = subprocess.check_output(
        [*meter, "--", sys.executable, "-c", STREAMING_PROGRAM, format],
        input=json.dumps(questions).encode(),
        cwd=folder,
        env={"OPENAI_BASE_URL": f"{URL}/v1", "ANTHROPIC_BASE_URL": URL},
    )
    return json.loads(printed)


@pytest.mark.parametrize("format", ["chat", "responses", "messages"])
def test_through_the_meter_the_tokens_of_an_sdks_streams_equal_the_servers(tmp_path, format):
    before = metered()
    answers = answers_under_the_meter(tmp_path, format, "--limit-usd", "0.10")
    assert all(answers) and answers_under_the_meter(tmp_path, format, "--offline") == answers
    used = [after - was for after, was in zip(metered(), before, strict=True)]
    journal = tmp_path / ".evalledger/meter"
    spend = json.loads(cli("spend", journal, "--json").stdout)
    print(format, "server", used, "ledger", spend["tokens"], spend["attempts"])
    assert [spend["tokens"]["input"], spend["tokens"]["output"]] == used
    assert spend["attempts"]["settled"] == spend["attempts"]["total"] == 20
    cli("verify", journal)
