"""A batch's discount and its wait must not be taken for an arm's cost and time."""

import csv
import io
from decimal import Decimal

import pytest

from support.batching import VERDICT
from support.builders import calibrate
from support.providers import Behaviour

USAGE = {"input_tokens": 100, "cached_tokens": 90, "output_tokens": 10}
DIRECT, BATCHED = Decimal("0.00001425"), Decimal("0.0000105")
"""What that costs at gpt-4o-mini, whose cached tokens get no discount."""


@pytest.fixture
def mixed(batched):
    """Arms that differ only in that the first is called directly."""
    batched.providers.script = lambda request: Behaviour(text="42", **USAGE)
    models = {"m": batched.model(), "slow": batched.model(batch=True)}
    by_arm = {"old": "m", "new": "slow", "third": "slow"}
    arms = {name: {"model": model, "prompt": "{{ question }}"} for name, model in by_arm.items()}
    return batched.setup(cases=2, models=models, arms=arms)


def test_a_batched_arm_is_not_cheaper_or_faster_than_the_same_arm_called_directly(mixed):
    report = mixed.edit(decide={"max_cost_ratio": 0.9}).run(code=1)
    old, new, _ = report["arms"]
    assert Decimal(old["cost_per_case_usd"]) == Decimal(new["direct_cost_per_case_usd"]) == DIRECT
    assert (Decimal(new["cost_per_case_usd"]), new["median_ms"]) == (BATCHED, None)
    row = report["comparisons"][0]
    assert (row["cost_ratio"], row["time_ratio"], row["decision"]) == (1, None, "fail")
    assert {Decimal(arm["cost_per_case_usd"]) for arm in report["ranking"]["arms"]} == {DIRECT}
    text = mixed.text("report", code=None)
    assert "costs least" not in text
    assert "not known" in text


def test_every_view_says_that_a_call_was_batched_and_gives_it_no_time(mixed, batched):
    mixed.run()
    groups = mixed.json("spend", "--by", "batched")["groups"]
    spent = [(group["attempts"]["batched"], Decimal(group["settled_usd"])) for group in groups]
    assert spent == [(0, 2 * DIRECT), (4, 4 * BATCHED)]

    case = mixed.json("show", "c0")
    assert [answer["batched"] for answer in case["answers"]] == [False, True, True]
    item = next(row for row in case["attempts"] if row["batch"])
    assert item["ms"] is None
    assert "not known in a batch" in mixed.text("show", item["attempt"])
    ends = [event for event in mixed.events() if event["type"] == "attempt_completed"]
    assert [event["ms"] is None for event in ends] == [False] * 2 + [True] * 4
    assert mixed.text("log").count("$0.0000105 batched") == 4

    rows = list(csv.DictReader(io.StringIO(mixed.text("report", "--csv", "-"))))
    assert {(row["batched"], row["ms"]) for row in rows[1:3]} == {("true", "")}
    assert sum(Decimal(row["cost_usd"]) for row in rows) == batched.providers.bill()
    page = mixed.text("report", "--html", "-")
    assert "cost per case at direct rates" in page
    assert '"facts": "$0.0000105, batched"' in page.replace('":"', '": "')


@pytest.mark.parametrize(("direct_cases", "is_known"), [(0, False), (2, False), (4, True)])
def test_a_guard_on_time_needs_most_of_the_cases_timed(batched, direct_cases, is_known):
    batched.providers.script = lambda request: Behaviour(text="42", delay=0.002)
    decide = {"max_time_ratio": 10**6, "margin": 0.9}
    project = batched.setup(cases=6).two_arms().edit(decide=decide)
    if direct_cases:
        project.run("--pilot", direct_cases, code=3)
    (row,) = project.run("--batch", code=None)["comparisons"]
    assert (row["decision"] == "pass") == is_known
    assert is_known or "batched answers have none" in row["reason"]


def test_a_calibration_in_batches_has_no_time_and_meets_a_bound_at_direct_rates(batched):
    batched.providers.script = lambda request: Behaviour(text=VERDICT, **USAGE)
    project = batched.setup(judged=True)
    label = {
        "id": "l0",
        "split": "validation",
        "question": "Q",
        "answer": "42",
        "expected": {"passed": True},
    }
    project.cases([label], "labels.jsonl")
    project.write("v1.yaml", "assertions: {right: Is right}")
    section = {"labels": "labels.jsonl", "candidates": {"v1": "v1.yaml"}, "profiles": ["j"]}
    section["require"] = {"cost_usd": {"max": 0.000012}}
    report = calibrate(project.edit(calibrate=section), "--batch", code=None)
    (row,) = report["calibration"]
    assert row["metrics"]["grading_ms"] is None
    assert (Decimal(row["cost_usd"]), Decimal(row["direct_cost_usd"])) == (BATCHED, DIRECT)
    assert "cost_usd at direct rates" in report["choice"]["ranking"][0]["unmet"][0]


def test_reconcile_leaves_an_open_item_for_a_run_to_collect(batched):
    project = batched.setup(cases=1)
    batched.every_batch(held=True)
    project.run("--batch", "--no-wait", code=3)
    (item,) = project.json("show", "c0")["attempts"]
    export = project.write("bill.csv", f"attempt,cost_usd\n{item['attempt']},0.00001\n")
    found = project.json("reconcile", export, "--settle", code=None)
    assert (found["settled"], found["unknown"][0]["note"]) == (0, "in a batch: run to collect it")
    batched.providers.batches.release()
    project.run()
    batched.assert_bought_once(1)
