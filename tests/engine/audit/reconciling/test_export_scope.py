from decimal import Decimal

import pytest

from evalledger.engine.audit.reconciling.export_scope import NotCompared
from support.project import cli

OPENAI = "start_time_iso,amount_value,amount_currency,line_item"
ANTHROPIC = "usage_date_utc,model,cost_usd"


@pytest.mark.parametrize("line_item", ["", '"gpt-5.5, output"'])
@pytest.mark.parametrize(
    "other", ["anthropic:claude-sonnet-4-6", "azure:gpt-5.5", "openai-compatible:llama"]
)
def test_another_providers_calls_are_listed_and_not_compared(books, other, line_item):
    books.call("openai:gpt-5.5", "0.25")
    books.call(other, "0.50")
    found = books.reconcile(OPENAI, f"2026-01-02,0.25,usd,{line_item}")
    provider, name = other.split(":")
    day = "2026-01-02"
    half = Decimal("0.50")
    assert (found.agrees, found.unsure, found.agrees_in_part) == (False, True, True)
    assert found.not_compared == [
        NotCompared(name, f"called through {provider}", day, day, 1, half, half)
    ]
    assert [warning.code for warning in found.warnings] == ["not_compared"]


def test_days_before_and_after_the_export_are_not_compared_but_a_day_within_it_is(books):
    for day in range(1, 6):
        books.call("anthropic:claude-opus-5", "1", at=f"2026-01-0{day}T10:00")
    found = books.reconcile(ANTHROPIC, "2026-01-02,Claude Opus 5,1", "2026-01-04,Claude Opus 5,1")
    assert [total.agrees for total in found.totals] == [True, False, True]
    [part] = found.not_compared
    assert (part.first_day, part.last_day, part.attempts) == ("2026-01-01", "2026-01-05", 2)


@pytest.mark.parametrize("model", ["openai:gpt-5.5", "anthropic:claude-opus-5"])
def test_an_export_that_covers_none_of_the_spending_does_not_agree(books, model):
    books.call(model, "1")
    found = books.reconcile(OPENAI, "2025-12-30,,,", "2025-12-31,,,")
    assert (found.agrees, found.unsure, found.agrees_in_part) == (False, True, False)


def test_a_model_behind_any_url_is_found_by_its_name(books):
    books.call("openai-compatible:claude-opus-5", "1")
    assert books.verdict(ANTHROPIC, "2026-01-02,Claude Opus 5,1") == "agrees"


def test_a_model_that_could_be_anyones_and_is_not_in_the_export_is_unsure(books):
    books.call("openai-compatible:claude-opus-5", "1")
    books.call("openai-compatible:judge", "1")
    assert books.verdict(ANTHROPIC, "2026-01-02,Claude Opus 5,1") == "unsure"


def test_a_file_of_no_known_provider_is_the_whole_bill(books):
    books.call("openai:gpt-5.5", "1")
    books.call("anthropic:claude-opus-5", "1", at="2026-01-03T10:00")
    assert books.verdict("date,model,cost", "2026-01-02,gpt-5.5,1") == "differs"


def test_the_first_line_does_not_say_that_all_agrees_when_only_a_part_was_compared(books):
    books.call("openai:gpt-5.5", "0.25")
    books.call("anthropic:claude-opus-5", "0.50")
    export = books.write(OPENAI, "2026-01-01,,,", "2026-01-02,0.25,usd,")
    lines = cli("reconcile", books.journal.folder, export).stdout.splitlines()
    assert lines[:2] == [
        "AGREES IN PART  by totals, with 1 attempt not compared",
        "Read 2 rows as OpenAI's export; 1 idle.",
    ]
    export = books.write(OPENAI, "2026-01-01,,,")
    assert cli("reconcile", books.journal.folder, export).stdout.startswith("UNSURE")
