"""What the plan says of batches, held against what a run then does."""

import re
from decimal import Decimal

import pytest

from support.batch_rounds import batch_rounds_taken
from support.batching import VERDICT, is_judged
from support.builders import app
from support.providers import Behaviour
from support.stopping import rows_with

LONG_CAP = {"max_tokens": 4000}


def warning(plan, code):
    return next((each["message"] for each in plan["warnings"] if each["code"] == code), None)


def as_assumed(request):
    return Behaviour(text=VERDICT if is_judged(request) else "word " * 239, output_tokens=300)


def test_both_prices_are_the_same_with_the_flag_and_without(batched):
    project = batched.setup("anthropic", judged=True)
    direct, in_batches = project.json("plan"), project.json("plan", "--batch")
    for plan in direct, in_batches:
        assert plan["batches"]["direct_usd"] == direct["estimate_usd"]
        assert plan["batches"]["batched_usd"] == in_batches["estimate_usd"]
    assert Decimal(direct["estimate_usd"]) == 2 * Decimal(in_batches["estimate_usd"])
    assert (direct["batches"]["rounds"], in_batches["batches"]["rounds"]) == (None, 2)
    assert [group["batched"] for group in in_batches["groups"]] == [4, 4]


def test_a_direct_pilot_measures_the_batches_at_their_own_rates(batched):
    """A cached token of this model is no cheaper in a batch, so it is not simply half."""
    usage = Behaviour(input_tokens=100, cached_tokens=90, output_tokens=10)
    batched.providers.script = lambda request: usage
    project = batched.setup()
    project.run("--pilot", 1, code=3)
    pilot = batched.providers.bill()
    plan = project.json("plan", "--batch")
    project.run("--batch")
    assert Decimal(plan["estimate_usd"]) == batched.providers.bill() - pilot
    assert Decimal(plan["batches"]["direct_usd"]) == 3 * pilot


def test_the_plan_says_what_is_called_directly_and_why(batched):
    project = batched.setup(judged=True, model={"batch": False})
    project.settings["models"]["j"] |= {"params": {"service_tier": "flex"}}
    plan = project.edit().json("plan", "--batch")["batches"]
    assert plan["not_batched"] == [
        {"model": "m", "reason": "it has batch: false"},
        {"model": "j", "reason": "its params ask for service_tier: flex"},
    ]
    assert (plan["in_use"], plan["batched_usd"]) == (False, plan["direct_usd"])

    source = "async def answer(case, llm):\n    return await llm('m', 'Why?')"
    app(project, source, name="asks_directly", models={"m": batched.model()})
    assert '"m", since Python waits for its replies' in project.text("plan", "--batch")


@pytest.mark.parametrize(("judged", "limit"), [(False, 0.04), (True, 0.08)])
def test_a_tight_limit_takes_the_rounds_that_were_forecast(batched, judged, limit):
    batched.providers.script = as_assumed
    project = batched.setup("anthropic", 12, judged, LONG_CAP, limits={"usd": limit})
    project.settings["models"]["j"]["max_tokens"] = 1000
    plan = project.edit().json("plan", "--batch")
    assert plan["warnings"][0]["code"] == "many_rounds"
    assert project.text("plan", "--batch").splitlines()[1].startswith("warning  limits.usd")
    project.run("--batch")
    assert batch_rounds_taken(project) == plan["batches"]["rounds"] > 3


@pytest.mark.parametrize("way", ["limit", "max_tokens"])
def test_either_way_that_the_warning_gives_avoids_the_rounds(batched, way):
    project = batched.setup("anthropic", 12, True, LONG_CAP, limits={"usd": 0.08})
    advice = warning(project.json("plan", "--batch"), "many_rounds")
    limit, cap = re.search(r'usd to \$([\d.]+), or set max_tokens of "m" to (\d+)', advice).groups()

    def follow(closely):
        if way == "limit":
            return project.edit(limits={"usd": float(limit) * closely})
        project.settings["models"]["m"]["max_tokens"] = round(int(cap) / closely)
        return project.edit()

    assert follow(0.9).json("plan", "--batch")["batches"]["rounds"] > 2
    follow(1).run("--batch")
    assert batched.sizes == [12, 12]


def test_no_cap_is_advised_that_would_cut_off_replies_like_those_so_far(batched):
    batched.providers.script = lambda request: Behaviour(output_tokens=900)
    project = batched.setup("anthropic", 12, model=LONG_CAP, limits={"usd": 0.035})
    assert "max_tokens" in warning(project.json("plan", "--batch"), "many_rounds")
    project.run("--batch", "--pilot", 1, code=3)
    batched.providers.script = lambda request: Behaviour(output_tokens=2000)
    project.run("--batch", "--pilot", 2, code=3)
    advice = warning(project.json("plan", "--batch"), "many_rounds")
    assert "and then pause" in advice
    assert "max_tokens" not in advice


def test_a_limit_that_only_warns_adds_no_rounds(batched):
    project = batched.setup("anthropic", 12, model=LONG_CAP)
    plan = project.edit(limits={"usd": 0.03, "on_exceed": "warn"}).json("plan", "--batch")
    assert (plan["batches"]["rounds"], warning(plan, "many_rounds")) == (1, None)


def test_each_step_of_a_tool_loop_is_a_round_however_earlier_loops_were_sent(batched):
    batched.providers.script = lambda request: Behaviour()
    tool = {"name": "look", "description": "Looks.", "python": "batched_tools:look"}
    project = batched.setup(arms={"a": {"model": "m", "prompt": "{{ id }}", "tools": [tool]}})
    project.write("batched_tools.py", "def look():\n    return 'Nothing.'")
    project.run("--pilot", 1, code=3)
    project.run("--pilot", 2, "--batch", code=3)
    plan = project.json("plan", "--batch")
    assert (plan["batches"]["rounds"], plan["calls"]["arm"]) == (batch_rounds_taken(project), 4)


def test_an_open_batch_is_a_round_to_come_and_is_not_held_twice(batched):
    project = batched.setup(judged=True)
    project.edit(limits={"usd": project.json("plan", "--batch")["worst_case_usd"]})
    batched.every_batch(held=True)
    project.run("--batch", "--no-wait", code=3)
    plan = project.json("plan", "--batch")
    assert (plan["batches"]["rounds"], plan["calls"]["arm"]) == (2, 0)


def test_each_wave_of_a_run_that_may_stop_early_is_a_round(batched):
    arms = {name: {"model": "m", "prompt": name + " {{ id }}"} for name in "ab"}
    project = batched.setup(arms=arms, graders={"g": {"contains": "42"}})
    project.edit(decide={"stop_early": True}).cases(rows_with(200))
    plan = project.json("plan", "--batch")
    looks = re.search(r"a look after ([\d, ]+) cases", plan["early_stopping"])[1].split(",")
    assert plan["batches"]["rounds"] == len(looks) + 1


def test_the_plan_warns_that_a_guard_on_time_cannot_pass(batched):
    project = batched.setup().two_arms().edit(decide={"max_time_ratio": 2})
    assert warning(project.json("plan"), "batched_untimed") is None
    assert '"a", "b"' in warning(project.json("plan", "--batch"), "batched_untimed")


@pytest.mark.parametrize(
    "kind", [{"command": ["cat"]}, {"job": {"submit": {"url": "http://127.0.0.1:1/ask"}}}]
)
def test_an_arm_that_is_priced_as_a_model_is_planned_under_its_own_name(batched, kind):
    project = batched.setup()
    project.settings["arms"]["own"] = kind | {"priced_as": "m", "max_usd": 0.05}
    plan = project.edit().json("plan", "--batch")
    rows = [(group["model"], group["calls"], group["batched"]) for group in plan["groups"]]
    assert rows == [("m", 4, 4), ("own", 4, 0)]
    assert Decimal(plan["groups"][1]["worst_case_usd"]) == Decimal("0.20")
    assert plan["batches"]["not_batched"] == [
        {"model": "own", "reason": "it is a command or a job"}
    ]


def test_a_rehearsal_charges_what_is_priced_as_a_model_its_full_price(batched):
    project = batched.setup(model={"price": {"input": 2, "output": 10}})
    priced = {"priced_as": "m", "max_usd": 0.05}
    project.settings["models"]["program"] = {"command": ["cat"]} | priced
    project.settings["arms"] |= {
        "command": {"command": ["cat"]} | priced,
        "job": {"job": {"submit": {"url": "http://127.0.0.1:1/ask"}}} | priced,
        "model": {"model": "program", "prompt": "{{ question }}"},
    }
    journal = "--journal", project.folder / "rehearsal"
    project.edit().run("--simulate", "--batch", *journal)
    arms = project.json("spend", "--by", "arm", *journal)["groups"]
    assert [arm["attempts"]["batched"] for arm in arms] == [4, 0, 0, 0]
    for arm, share in zip(arms, ("0.5", "1", "1", "1"), strict=True):
        full_price = Decimal(arm["tokens"]["input"] * 2 + arm["tokens"]["output"] * 10) / 10**6
        assert Decimal(arm["settled_usd"]) == full_price * Decimal(share)
