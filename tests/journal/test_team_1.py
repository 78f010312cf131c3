"""A journal with rounds, and its shared budget's journal, keep opening."""

import shutil
from decimal import Decimal

import pytest

from support import ROOT
from support.project import cli, money

FIXTURE = ROOT / "tests/fixtures/team-1"
AFTER_THE_EDIT = 50


@pytest.fixture
def old(project):
    shutil.copytree(FIXTURE / "experiment", project.folder, dirs_exist_ok=True)
    project.file = project.folder / "capitals.yaml"
    cli("import", FIXTURE / "journal.jsonl", project.folder / ".evalledger/capitals")
    cli("import", FIXTURE / "budget.jsonl", project.folder / ".evalledger/team.budget")
    return project


def test_both_verify_and_the_budget_still_counts_what_was_used(old):
    assert old.json("verify")["ok"]
    cli("verify", old.folder / "team.yaml")
    assert money(old.json("spend")) == [Decimal("0.00091"), 0, Decimal("0.00147")]
    assert old.json("status")["shared"]["remaining_usd"] == "0.99762"


def test_a_finished_round_is_not_bought_again(old):
    assert not any(old.json("plan", "--round", "night-1")["calls"].values())
    assert old.json("plan", "--round", "night-2")["calls"]["arm"] == 3


def test_the_edits_regression_replays(old):
    found = old.json("report", "--at", AFTER_THE_EDIT, "--against", "previous")
    assert [each["regressed"] for each in found["against"]["comparisons"]] == [["peru"], []]
