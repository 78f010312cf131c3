"""Prices that do not simply follow from a model's name, from the command line."""

from evalledger.engine.endpoints.models import other_prices
from support import codes, warning
from support.builders import CHECK
from support.server import chat


def test_a_deployment_is_charged_as_the_model_behind_it_at_a_price_frozen_once(
    project, server, monkeypatch
):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "the-test-key")
    server.handler = lambda request: chat("42", (20, 5), model="gpt-5.5-2026-04-23")
    model = server.model("gpt-4o-mini", provider="azure", price=None)
    project.setup(1, models={"m": model}, graders=CHECK).run()
    monkeypatch.setattr(other_prices, "_sure_price", lambda *_: None)
    report = project.edit(repeats=2).run()
    # Twice 20 tokens at $5 a million, and 5 at $30.
    assert report["spend"]["settled_usd"] == "0.0005"
    assert "price: azure:gpt-5.5" in warning(report, "served_model_price")
    completions = project.events("--type", "attempt_completed")
    assert [bool(each.get("other_prices")) for each in completions] == [True, False]
    assert project.json("verify")["ok"]


def test_the_plan_warns_of_a_guessed_price_until_the_file_names_one(project, server):
    model = server.model("gemini-2.5-pro-ultra", provider="gemini", price=None)
    project.setup(1, models={"m": model}, graders=CHECK)
    assert "priced as gemini-2.5-pro," in warning(project.json("plan"), "price_guessed")
    project.edit(models={"m": model | {"price": "gemini-2.5-pro"}})
    assert "price_guessed" not in codes(project.json("plan"))
