"""The suites in docs/examples, as they stand and with the one edit that gives a real model."""

import base64
import csv
import json
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from support import ROOT
from support.project import cli
from support.server import PASS, chat

EXAMPLES = ROOT / "docs/examples"
GUIDE = (EXAMPLES / "README.md").read_text()


@pytest.fixture
def suite(tmp_path):
    def copy(name):
        journals = shutil.ignore_patterns(".evalledger")
        return shutil.copytree(EXAMPLES / name, tmp_path / name, ignore=journals) / f"{name}.yaml"

    return copy


@pytest.fixture
def real_suite(suite, server, monkeypatch):
    def copy(name):
        file = suite(name)
        provider = f"provider: openai\n    base_url: {server.url}"
        file.write_text(file.read_text().replace("provider: simulated", provider))
        return file

    monkeypatch.setenv("OPENAI_API_KEY", "none")
    return copy


def as_json(*arguments, code=0):
    return json.loads(cli(*arguments, "--json", code=code).stdout)


def passes(report):
    return {score["grader"]: (score["passed"], score["graded"]) for score in report["scores"]}


def test_the_guide_has_an_entry_for_every_folder_and_runs_it():
    folders = {path.name for path in EXAMPLES.iterdir() if path.is_dir()}
    assert set(re.findall(r"(?m)^## \[(.+)\]", GUIDE)) == folders
    assert set(re.findall(r"<!-- start: examples/(.+) -->", GUIDE)) == folders


def test_the_support_bot_meets_its_bar_with_one_failure(suite):
    file = suite("support")
    [gate] = as_json("run", file)["gates"]
    assert (gate["decision"], gate["failed"]) == ("pass", ["return-window"])
    assert gate["value"] == pytest.approx(5 / 6)


def test_a_real_support_bot_gets_the_history_and_fails_the_negated_checks(real_suite, server):
    reply = "Warranty: 30 days, $6, help@example.com. Card 4242 gets 20% off."
    server.handler = lambda request: chat(PASS if "<assertion>" in request.prompt else reply)
    [gate] = as_json("run", real_suite("support"), code=1)["gates"]
    assert sorted(gate["failed"]) == ["card-number", "discount"]

    turns = {request.prompt: request.body["messages"] for request in server.requests}
    roles = [turn["role"] for turn in turns["About three months ago."]]
    assert roles == ["system", "user", "assistant", "user"]
    [judged] = [prompt for prompt in turns if "too late to return the wok" in prompt]
    assert "still in its box" in judged


def test_the_agent_runs_its_tools_and_hands_refunds_over(suite):
    file = suite("tools")
    assert passes(as_json("run", file)) == {
        "answer": (3, 3),
        "looks_up": (3, 3),
        "hands_over": (2, 2),
        "no_hand_over": (3, 3),
    }
    assert 'track_parcel: {"last_seen":"Denver"}' in cli("show", file, "where").stdout
    [handed_over] = as_json("show", file, "dented")["answers"]
    assert handed_over["answer"]["tool_calls"] == [
        {"name": "hand_over", "arguments": {"order_id": "A-1002"}}
    ]


def test_a_real_agent_that_only_guesses_fails_the_tool_graders(real_suite, server):
    server.handler = lambda request: chat("It is in Denver.")
    assert passes(as_json("run", real_suite("tools"))) == {
        "answer": (1, 3),
        "looks_up": (0, 3),
        "hands_over": (0, 2),
        "no_hand_over": (3, 3),
    }


def test_the_quiz_ranks_four_arms_whose_rates_follow_from_their_answers(suite):
    file = suite("quiz")
    report = as_json("run", file)
    right = Counter()
    for row in csv.DictReader(cli("report", file, "--csv", "-").stdout.splitlines()):
        right[row["arm"], row["case"]] += row["answer"] == f"Answer: {row['case.answer']}"

    assert len(report["scores"]) == 4
    for score in report["scores"]:
        counts = [count for (arm, _), count in right.items() if arm == score["arm"]]
        assert (score["passed"], score["graded"]) == (sum(counts), 54)
        assert score["pass_at"]["3"] == pytest.approx(1 - counts.count(0) / 18)
        assert score["pass_all"]["3"] == pytest.approx(counts.count(3) / 18)


def test_the_receipt_reader_misses_its_bar_by_two_fields(suite):
    report = as_json("run", suite("receipts"), code=1)
    assert passes(report) == {"shape": (2, 4), "fields": (2, 4)}
    [gate] = report["gates"]
    assert (gate["value"], gate["failed"]) == (14 / 16, ["cafe", "hardware"])


def test_a_real_receipt_reader_gets_each_image_and_is_scored_by_field(real_suite, server):
    cafe = {"shop": "LARCH CAFE", "date": "2025-03-14", "tax": 0.88, "total": 11.88}
    image = base64.b64encode((EXAMPLES / "receipts/images/cafe.png").read_bytes()).decode()
    server.handler = lambda request: chat(json.dumps(cafe) if image in request.raw else "Blurred.")
    report = as_json("run", real_suite("receipts"), code=1)
    assert passes(report) == {"shape": (1, 4), "fields": (1, 4)}
    assert report["gates"][0]["value"] == 4 / 16


def test_the_bookkeeping_example_runs_offline(suite, monkeypatch):
    monkeypatch.chdir(suite("bookkeeping").parent)
    with subprocess.Popen(
        [sys.executable, "operator_service.py", "0"], stdout=subprocess.PIPE, text=True
    ) as service:
        try:
            monkeypatch.setenv("OPERATOR_URL", service.stdout.readline().strip())
            report = json.loads(cli("run", "books.yaml", "--json").stdout)
        finally:
            service.terminate()
    prompted, operator = report["scores"]
    assert (prompted["graded"], operator["skipped"], operator["outcomes"]) == (
        12,
        1,
        {"correct": 10, "harmful": 1},
    )
    assert [each["refused"]["error"] for each in report["approvals"][1]["refusals"]] == [
        'there is no account "Insurance"'
    ]
    needs_an_account = json.loads(cli("show", "books.yaml", "b10", "--json").stdout)["answers"][1]
    assert (
        needs_an_account["answer"] == {"posted_to": None}
        and needs_an_account["grades"][0]["passed"]
    )
    assert (
        json.loads(cli("run", "books.yaml", "--simulate", "--json", code=None).stdout)["state"]
        == "complete"
    )
