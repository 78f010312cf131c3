"""A figure from a checkpoint equals the figure from a full fold, wherever the checkpoint is.

EVALLEDGER_CHECKPOINT_SEEDS=200 tries many more places.
"""

import os
import random
import shutil
from decimal import Decimal

import pytest

from evalledger.engine import plan, read_report, read_spend
from evalledger.engine.audit.verifying.verify import verify
from evalledger.engine.checkpoints.folding import read_state
from evalledger.engine.queries.listing import list_experiments
from evalledger.engine.queries.read import snapshot, status_of
from evalledger.journal import chain
from evalledger.journal.store import Journal
from evalledger.journal.usage import Usage
from evalledger.projections import replay, spend, to_json
from evalledger.projections.views.spending.dimensions import DIMENSIONS
from evalledger.projections.views.status import status
from support import ROOT
from support.checkpoints import (
    append_lines,
    checkpoints_every,
    names_in,
    sealed,
    without_checkpoints,
    write_lines,
)
from support.records import ENDPOINTS, Records, endpoint, endpoints, experiment

FIXTURES = ROOT / "tests/fixtures"
RELEASED = [*FIXTURES.glob("*/journal.jsonl"), *FIXTURES.glob("meter-1/*.jsonl")]
SEEDS = range(int(os.environ.get("EVALLEDGER_CHECKPOINT_SEEDS", 2)))
DAY = 86_400_000


def printed_status(folder, latest=None):
    with snapshot(folder, needs_rows=False) as seen:
        return to_json(status_of(seen, latest))


def leave_checkpoints(folder, lines, rng):
    """Readers leave them at one place, perhaps again at a later one, and the journal goes on."""
    first, second = sorted(rng.randint(1, len(lines)) for _ in range(2))
    write_lines(folder, lines[:first])
    with checkpoints_every(1):
        printed_status(folder)
        read_report(folder)
        append_lines(folder, lines[first:second])
        rng.choice([read_spend, printed_status, read_report])(folder)
    append_lines(folder, lines[second:])
    assert {"state", "totals"} <= set(names_in(folder))


def assert_as_folded_in_full(folder, lines, rng):
    """The oracles go through the ledger's rows, and read no file."""
    records = list(map(chain.decode, lines))
    by = rng.sample(sorted(DIMENSIONS.keys() - {"case", "attempt"}), 3)
    at = rng.randint(1, len(records))
    assert to_json(read_spend(folder, by=by)) == to_json(spend(records, by))
    assert to_json(read_spend(folder, by=by, at=at)) == to_json(spend(records[:at], by))
    assert to_json(read_spend(folder, by="case")) == to_json(spend(records, ["case"]))
    assert printed_status(folder) == to_json(status(replay(records)))
    assert printed_status(folder, 1) == to_json(status(replay(records), latest=1))
    with Journal(folder) as journal:
        assert read_state(journal) == replay(records)
        assert not [each for each in verify(journal).problems if "checkpoint" in each]

    def the_rest():
        return to_json(
            [read_report(folder), read_report(folder, at=at), list_experiments(folder.parent)]
        )

    found = the_rest()
    with without_checkpoints(folder):
        assert found == the_rest()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("file", sorted(RELEASED), ids=lambda file: file.parent.name + file.stem)
def test_a_released_journal_reads_the_same_from_any_checkpoint(tmp_path, file, seed):
    rng = random.Random(f"{file.parent.name} {seed}")
    lines = file.read_bytes().splitlines()
    leave_checkpoints(tmp_path / "journal", lines, rng)
    assert_as_folded_in_full(tmp_path / "journal", lines, rng)


def made_at_random(rng):
    """Attempts end in every way and in any order, and some are reconciled runs later."""
    frozen = ENDPOINTS | endpoints(endpoint("fake", provider="simulated"))
    records = Records.running(rng.choice([None, experiment()]), frozen=frozen)
    under_way, unknown, to_retry = [], [], []
    for _ in range(80):
        records.wait(rng.choice([0, 5, 5, 9 * DAY]))
        step = rng.random()
        if step < 0.45:
            call = to_retry.pop() if to_retry and rng.random() < 0.5 else None
            model = rng.choice(["small", "large", "fake"])
            role = rng.choice(["arm", "judge", "program"])
            under_way.append(
                records.start(rng.choice([None, 9]), call=call, model=model, role=role)
            )
        elif step < 0.85 and under_way:
            attempt = under_way.pop(rng.randrange(len(under_way)))
            end = rng.choice([None, None, records.void, records.lose, records.abandon])
            if end is None:
                usage = Usage(*(rng.randrange(900) for _ in range(6)))
                credits = rng.choice([None, Decimal("0.125")])
                records.settle(attempt, rng.choice([None, 3, 20]), usage=usage, credits=credits)
                continue
            end(attempt)
            to_retry.append(records.entry(attempt).call)
            if end != records.void:
                unknown.append(attempt)
        elif step < 0.93 and unknown:
            records.reconcile(unknown.pop(0), rng.choice([2, 30]), Usage(input=7))
        else:
            rng.choice([records.finish, records.pause, lambda: None])()
            records.start_run()
    return records


@pytest.mark.parametrize("seed", range(4 * len(SEEDS)))
def test_a_ledger_with_late_changes_reads_the_same_from_any_checkpoint(tmp_path, seed):
    rng = random.Random(seed)
    lines = sealed(made_at_random(rng))
    leave_checkpoints(tmp_path / "journal", lines, rng)
    assert_as_folded_in_full(tmp_path / "journal", lines, rng)


def test_a_period_and_a_folder_from_subtotals_are_what_the_rows_give(tmp_path):
    rng = random.Random(0)
    leave_checkpoints(tmp_path / "journal", sealed(made_at_random(rng)), rng)
    days = {"since": "2026-01-15", "until": "2026-03"}
    for target in (tmp_path, tmp_path / "journal"):
        summed = read_spend(target, by="day", **days)
        by_rows = read_spend(target, by=["day", "attempt"], **days)
        assert 0 < summed.attempts.total < read_spend(target).attempts.total
        assert (summed.attempts, summed.tokens) == (by_rows.attempts, by_rows.tokens)
        assert (summed.settled_usd, summed.held_usd) == (by_rows.settled_usd, by_rows.held_usd)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_plan_is_the_same_from_any_checkpoint(tmp_path, seed):
    rng = random.Random(seed)
    shutil.copytree(FIXTURES / "format-1/experiment", tmp_path, dirs_exist_ok=True)
    lines = (FIXTURES / "format-1/journal.jsonl").read_bytes().splitlines()
    folder = tmp_path / ".evalledger/every"
    leave_checkpoints(folder, lines[: rng.randint(20, len(lines))], rng)
    found = to_json(plan(tmp_path / "every.yaml"))
    with without_checkpoints(folder):
        assert found == to_json(plan(tmp_path / "every.yaml"))
