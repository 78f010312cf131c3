import pytest

from evalledger.engine.audit.reconciling.export_models import ModelNames
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import Purpose
from evalledger.projections.folds.ledger import Entry, Ledger


def total_for(asked, *exported, served=None):
    ledger = Ledger(endpoints={"e": FrozenEndpoint("ours", "openai", "openai-chat", asked, "")})
    entry = Entry(1, 0, 1, 1, "call", Purpose("arm"), "e", 0, 0, False, served_model=served)
    return ModelNames(ledger, [entry], exported).name_for(entry)


@pytest.mark.parametrize(
    ("asked", "exported"),
    [
        ("claude-sonnet-4-6", "Claude Sonnet 4.6"),
        ("claude-haiku-4-5-20251001", "Claude Haiku 4.5"),
        ("claude-3-5-haiku-latest", "Claude Haiku 3.5"),
        ("claude-opus-4-0", "Claude Opus 4"),
        ("claude-3-5-sonnet-20241022", "Claude Sonnet 3.5 2024-10-22"),
        ("claude-3-5-sonnet-20241022", "Claude 3.5 Sonnet (2024-10-22)"),
        ("claude-opus-4-1", "claude-opus-4-1-20250805"),
        ("anthropic/claude-sonnet-4.6:online", "anthropic/claude-4.6-sonnet-20260217"),
        ("anthropic/claude-sonnet-4.6", "Anthropic: Claude Sonnet 4.6"),
        ("openai/gpt-4.1", "openai/gpt-4.1-2025-04-14"),
        ("gpt-4o-mini", "GPT-4o mini"),
        ("ft:gpt-4o-2024-08-06:team::A1b2", "ft-gpt-4o-2024-08-06"),
    ],
)
def test_a_model_is_found_under_another_spelling(asked, exported):
    assert total_for(asked, exported, "other") == exported


@pytest.mark.parametrize(
    ("asked", "exported"),
    [
        ("claude-sonnet-4-6", "Claude Sonnet 4"),
        ("claude-sonnet-4-5", "Claude Sonnet 5.4"),
        ("claude-sonnet-4-6", "Claude Opus 4.6"),
        ("claude-3-5-sonnet-20241022", "Claude Sonnet 3.5 2024-06-20"),
        ("gpt-5", "gpt-5-mini-2025-08-07"),
        ("gpt-5", "gpt-5.1"),
        ("gpt-4o", "ft-gpt-4o-2024-08-06"),
        ("anthropic/claude-sonnet-4.6", "claude-sonnet-4-6"),
        ("llama3:70b", "llama3:8b"),
    ],
)
def test_a_model_that_is_only_alike_is_another(asked, exported):
    assert total_for(asked, exported) == asked


def test_the_snapshot_that_was_served_decides_between_two():
    snapshots = "GPT-4o 2024-05-13", "GPT-4o 2024-08-06"
    assert total_for("gpt-4o", *snapshots, served="gpt-4o-2024-08-06") == snapshots[1]


def test_snapshots_that_cannot_be_told_apart_make_one_total():
    snapshots = "gpt-4o-2024-05-13", "gpt-4o-2024-08-06"
    assert total_for("gpt-4o", *snapshots) == "gpt-4o-2024-05-13 + gpt-4o-2024-08-06"
