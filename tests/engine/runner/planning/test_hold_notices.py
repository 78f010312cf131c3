"""Requests that their bytes cannot bound: the plan's warning, `max_usd`, and the limit."""

from decimal import Decimal

import pytest

from support import codes, warning
from support.builders import CHECK, app
from support.project import money
from support.server import chat

SEARCH = {"tools": [{"type": "web_search"}]}


def searching(project, server, cases=12, limit=None, **settings):
    """Each call costs $0.12, nearly all of it for input that the request does not show."""
    server.handler = lambda _: chat("42", tokens=(119_900, 20), delay=0.01)
    model = server.model("arm", **{"params": SEARCH} | settings)
    limits = None if limit is None else {"usd": limit}
    return project.setup(cases, models={"m": model}, graders=CHECK, limits=limits)


@pytest.mark.parametrize("flags", [(), ("--simulate",)])
def test_the_plan_names_max_usd_and_gives_no_worst_case_without_it(project, server, flags):
    plan = searching(project, server).json("plan", *flags)
    assert "web_search" in warning(plan, "unbounded") and "max_usd" in warning(plan, "unbounded")
    assert plan["worst_case_usd"] is plan["worst_case_with_retries_usd"] is None
    assert plan["groups"][0]["basis"].endswith("may cost far more")
    plan = searching(project, server, max_usd=0.15).json("plan", *flags)
    assert (plan["warnings"], Decimal(plan["worst_case_usd"])) == ([], 12 * Decimal("0.15"))


def test_a_limit_is_passed_by_one_call_at_most_and_not_again_on_resuming(project, server):
    searching(project, server, limit=0.06).run(code=3)
    project.run(code=3)
    assert server.bill() == Decimal("0.12")
    project.edit(limits={"usd": 0.5}).run(code=3)
    assert server.bill() == Decimal("0.48")


def test_with_max_usd_the_limit_holds_and_changing_it_buys_nothing_again(project, server):
    searching(project, server, limit=0.06, max_usd=0.15).run(code=3)
    assert not server.requests
    searching(project, server, cases=3, limit=0.4, max_usd=0.15).run()
    searching(project, server, cases=3, limit=0.4, max_usd=0.2).run()
    assert server.bill() == Decimal("0.36")


def test_max_usd_takes_over_once_a_request_that_seemed_bounded_is_not(project, server):
    searching(project, server, limit=0.25, params=None, max_usd=0.15)
    assert Decimal(project.json("plan")["worst_case_usd"]) < Decimal("0.01")
    project.run(code=3)
    assert server.bill() == Decimal("0.12")


@pytest.mark.parametrize("max_usd", [0, 0.0001])
def test_a_max_usd_below_the_cost_of_the_tokens_bounds_nothing(project, server, max_usd):
    plan = searching(project, server, max_usd=max_usd).json("plan")
    assert "Raise it" in warning(plan, "unbounded") and plan["worst_case_usd"] is None


def test_an_unpriced_model_counts_at_its_max_usd(project, server):
    searching(project, server, limit=0.4, price=None)
    assert "price: NAME" in project.refused()
    assert "price: NAME" in warning(project.edit(limits=None).json("plan"), "unpriced")
    searching(project, server, limit=0.4, price=None, max_usd=0.15)
    assert "counts at $0.15" in warning(project.json("plan"), "unpriced")
    assert project.run(code=3)["spend"]["unknown_usd"] == "0.30"


def test_a_free_models_unknown_params_matter_only_to_a_token_limit(project, server):
    searching(project, server, limit=1, price={"input": 0, "output": 0}, params={"new": True})
    assert codes(project.json("plan")) == set()
    assert codes(project.edit(limits={"tokens": 10**6}).json("plan")) == {"unbounded_tokens"}


def test_the_plan_warns_of_a_model_that_python_may_call_without_naming_it(project, server):
    models = {"m": server.model("arm"), "web": server.model("arm", params=SEARCH)}
    app(project, "def answer(case, llm): return llm(case['id'], 'Hi')", models=models)
    assert '"web"' in warning(project.json("plan"), "unbounded")


def test_replies_without_usage_cannot_run_on_under_a_limit_or_be_given_a_bound(project, server):
    searching(project, server, limit=0.06)
    server.handler = lambda _: chat("42", tokens=None)
    project.run(code=3)
    report = project.run(code=3)
    assert len(server.requests) == 4 and "max_usd" in report["pause_reason"]
    assert warning(report, "unknown_cost") == "4 attempts may have been billed."
    assert '4 attempts on "m" has no bound' in warning(report, "unbounded")
    attempt = server.requests[0].headers["x-client-request-id"]
    assert "with no bound" in project.text("show", attempt)


def test_max_usd_keeps_the_limit_where_the_fee_for_a_search_is_not_known(project, server):
    searching(project, server, limit=0.1, max_usd=0.03)
    server.handler = lambda _: chat("42", server_tool_use={"web_search_requests": 2})
    report = project.run(code=3)
    assert len(server.requests) == 3 and money(report["spend"]) == [0, Decimal("0.09"), 0]
    assert "counts as unknown" in warning(report, "unpriced_fees")
    assert warning(report, "unknown_cost").endswith("for up to $0.09.")
    assert project.json("verify")["ok"]


def test_a_call_whose_tokens_alone_pass_max_usd_is_booked_at_what_is_known(project, server):
    searching(project, server, cases=1, max_usd=0.03)
    server.handler = lambda _: chat("42", (119_900, 20), num_search_queries=1)
    report = project.run()
    assert report["spend"]["settled_usd"] == "0.12"
    assert "may be higher than shown" in warning(report, "unpriced_fees")
