"""A journal with batches, an early stop and labels keeps opening, and is not bought again."""

import shutil
from decimal import Decimal

import pytest

from support import ROOT
from support.project import cli, money

FIXTURE = ROOT / "tests/fixtures/savings-1"
AFTER_THE_STOP = 210
AFTER_THE_LABELS = 225


@pytest.fixture
def old(project):
    shutil.copytree(FIXTURE / "experiment", project.folder, dirs_exist_ok=True)
    project.file = project.folder / "savings.yaml"
    cli("import", FIXTURE / "journal.jsonl", project.folder / ".evalledger/savings")
    return project


def test_it_verifies_and_its_open_batch_is_held_and_not_owed(old):
    assert old.json("verify")["ok"]
    assert money(old.json("spend")) == [Decimal("0.0000225"), 0, Decimal("0.0079156")]
    assert [batch["calls"] for batch in old.json("status")["batches"]] == [2]
    assert old.json("plan")["calls"]["arm"] == 30 - 2


def test_its_stop_and_its_correction_replay(old):
    def comparison(at):
        [found] = old.json("report", "--at", at, code=None)["comparisons"]
        return found

    assert comparison(AFTER_THE_STOP)["stopped_at"] == 20
    assert comparison(AFTER_THE_LABELS)["corrected"]["labels"] == 30
