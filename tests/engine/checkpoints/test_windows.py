"""`status` from the window that a run saved equals `status` from a full fold, at any later event.

EVALLEDGER_CHECKPOINT_SEEDS=200 tries many more experiments.
"""

import json
import os
import random
from collections import Counter

import pytest
from msgspec.structs import replace

from evalledger.engine.checkpoints import parts, views, window_keeping, windows
from evalledger.engine.checkpoints.folding import read_totals
from evalledger.engine.paying.appender import Appender
from evalledger.engine.queries import read
from evalledger.journal import checkpoint_files, events
from evalledger.journal.store import Journal
from evalledger.projections import to_json
from evalledger.projections.folds.state import State
from evalledger.projections.views.status import status, status_given
from support.checkpoints import checkpoints_every, without_checkpoints
from support.server import PASS, chat, error

SEEDS = range(int(os.environ.get("EVALLEDGER_CHECKPOINT_SEEDS", 2)))


@pytest.fixture
def saved(monkeypatch):
    """Each window that is written."""
    files = []
    write = checkpoint_files.write

    def noting(folder, name, stamp, pieces):
        write(folder, name, stamp, pieces)
        if name == "window":
            files.append(checkpoint_files.read(folder, name))

    monkeypatch.setattr(checkpoint_files, "write", noting)
    monkeypatch.setattr(window_keeping, "_UNITS_COUNTED_AT_ONCE", 40)
    return files


def unreliably(rng):
    def reply(request):
        luck = rng.random()
        tokens = rng.randrange(50, 150), rng.randrange(5, 30)
        if luck < 0.03:
            return error(400)
        if luck < 0.07:
            return chat("Cut", tokens, finish="length")
        if request.model == "arm":
            return chat(f"It is {rng.choice([41, 42])} ({request.number}x).", tokens)
        verdict = {"reason": "", "score": rng.choice([0, 0.3, 1]), "winner": rng.choice("AB")}
        return chat(json.dumps(verdict), tokens)

    return reply


def rows(count):
    return [{"id": f"c{n}", "question": f"Q{n}?", "n": n, "topic": n % 7} for n in range(count)]


def set_up_at_random(project, rng):
    project.setup(cases=rows(12), concurrency=rng.choice([1, 2]), repeats=rng.choice([1, 2]))
    arms = {
        "a": {"model": "m", "prompt": "a {{ question }}"},
        "b": {"model": "m", "prompt": "b {{ question }}", "skip": "n % 5 == 1"},
        "c": {"column": "question", "skip": "n % 2 == 0"},
    }
    rubric = {"judges": ["j"], "assertions": {"right": "Is right"}, "skip": "n % 4 == 2"}
    project.edit(
        cases={"file": "cases.jsonl"} | rng.choice([{}, {"cluster": "topic"}]),
        arms={name: arms[name] for name in rng.choice(["ab", "bc"])},
        graders={"g": rubric, "says": {"contains": ["42"]}},
        panel=rng.choice([None, {"seats": ["j"], "criteria": "Better?"}]),
        decide=rng.choice([None, {"grader": "g", "measure": "score"}]),
    )


def edit_at_random(project, rng):
    settings = project.settings
    match rng.randrange(4):
        case 0:
            settings["arms"]["b"]["prompt"] += "!"
        case 1:
            settings["graders"]["g"]["assertions"]["right"] += "!"
        case 2:
            project.cases(rows(20))
        case 3:
            settings["arms"]["b"]["prompt"] += "?"
            settings["decide"] = {"grader": "says"}
    project.edit()


def compare_after_each(files, folder, rng, tries):
    """It counts in `tries` whether the window could be followed."""
    with Journal(folder) as journal:
        records = list(journal.records())
        state = State()
        for file, following in zip(files, [*files[1:], None], strict=False):
            until = following.stamp.mark.position if following else len(records)
            at = rng.randint(file.stamp.mark.position, until)
            for record in records[state.position : at]:
                state.apply(record)
            totals = read_totals(journal, at)
            latest = rng.choice([None, 1])
            standing = windows.standing_from(journal, file, totals, latest)
            tries[standing is not None] += 1
            if standing:
                found = status_given(standing, totals, True, latest)
                assert to_json(found) == to_json(status(state, True, latest))


@pytest.mark.parametrize("seed", SEEDS)
def test_status_is_as_a_full_fold_gives_it_through_pauses_and_edits(
    project, saved, monkeypatch, seed
):
    rng = random.Random(seed)
    project.server.handler = unreliably(random.Random(seed))
    set_up_at_random(project, rng)
    tries = Counter()
    for flags in (["--pilot", 10], [], []):
        # The standing is saved once the windows are tried, so that they meet the one before it.
        with checkpoints_every(20), monkeypatch.context() as patch:
            patch.setattr(views, "save_standing", lambda *_: None)
            project.run(*flags, code=None)
        compare_after_each(saved, project.journal, rng, tries)
        saved.clear()
        with checkpoints_every(20), read.snapshot(project.journal) as seen:
            read.status_of(seen)
        if not flags:
            edit_at_random(project, rng)
    project.text("verify")
    assert tries[True] > tries[False]


def test_status_after_a_kill_reads_no_rows_and_is_saved_for_the_next(project, monkeypatch):
    with checkpoints_every(30):
        project.setup(cases=1, concurrency=2).run()  # It is too short to save its standing.
        project.cases(60)
        for requests in (50, 80):
            project.kill_when(lambda: len(project.server.requests) > requests)  # noqa: B023
            with monkeypatch.context() as patch:
                patch.delattr(read, "read_state")
                found = project.json("status")
                patch.delattr(windows, "window_at")
                assert project.json("status") == found
            with without_checkpoints(project.journal):
                assert found == project.json("status")
    assert found["state"] == "interrupted"


def rule_on_a_grade(project):
    project.text("recheck", "c0", "--arm", "a", "--grader", "g", "--fail", "--reason", "No.")


def settle_the_unknown_costs(project):
    with Appender(project.journal) as appender:
        for entry in list(appender.state.ledger.entries.irregular()):
            appender.commit(events.Reconciled(entry.attempt, 5, "bill.csv"))


@pytest.mark.parametrize("correct", [rule_on_a_grade, settle_the_unknown_costs])
def test_earlier_rows_from_before_a_correction_are_not_used(project, correct):
    project.server.handler = lambda request: chat(PASS, tokens=None)
    with checkpoints_every(3):
        project.setup(cases=4).run()
        before = project.json("status")["history"][0]
        standing = (project.journal / "standing.checkpoint").read_bytes()
        correct(project)
        project.edit(arms={"a": {"model": "m", "prompt": "Now: {{ question }}"}}).run()
        (project.journal / "standing.checkpoint").write_bytes(standing)
        found = project.json("status")
    assert found["history"][0]["arms"] != before["arms"]
    with without_checkpoints(project.journal):
        assert found == project.json("status")


def test_a_run_whose_cases_are_too_unlike_saves_no_window(project, saved, monkeypatch):
    monkeypatch.setattr(window_keeping, "_MOST_FACTS", 10)
    with checkpoints_every(3):
        project.setup(cases=rows(12), concurrency=1).run()
        assert saved
        saved.clear()
        project.edit(cases={"file": "cases.jsonl", "cluster": "n"}).run("--round", "again")
    assert not saved


@pytest.mark.parametrize("method", ["before", "step"])
def test_a_fault_in_the_window_does_not_end_or_stall_the_run(project, monkeypatch, method):
    monkeypatch.delattr(window_keeping._MovingWindow, method)
    with checkpoints_every(3):
        assert project.setup(cases=4, concurrency=1).run()["state"] == "complete"
        project.text("verify")


def test_verify_finds_a_window_whose_tally_is_wrong(project):
    with checkpoints_every(3):
        project.setup(cases=6, concurrency=1).run()
    with Journal(project.journal) as journal:
        file = parts.find(journal, "window")
    window = windows.window_in(file)
    forged = replace(window, others=window.others[1:])
    checkpoint_files.write(project.journal, "window", file.stamp, [windows.encoded(forged)])
    (problem,) = project.json("verify", code=5)["problems"]
    assert "window.checkpoint does not agree" in problem
