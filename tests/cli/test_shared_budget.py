"""A shared budget from the command line. A call costs $0.0002, and a case has two."""

# ruff: noqa: F811

import json
import shutil
import subprocess
import sys
from decimal import Decimal

import pytest

from evalledger.engine.paying.appender import Appender
from evalledger.engine.paying.sharing.budget_journal import BudgetJournal
from evalledger.engine.queries.budgets import BudgetPlace
from evalledger.journal.events import AllowanceGranted, AttemptStarted, MemberJoined, Purpose
from support.launches import meter  # noqa: F401
from support.metered import Metered
from support.project import cli, money
from support.server import chat, usual
from support.teams import SHARED, only_settled, team  # noqa: F401


def test_every_spelling_of_its_path_is_one_budget_and_needs_no_yes(team, project, server):
    (project.folder / "sub").mkdir()
    (project.folder / "sub/link.yaml").symlink_to(team.file)
    cli("run", project.file)
    for name, path in (("up", "../team.yaml"), ("linked", "link.yaml")):
        settings = project.settings | {"cases": "../cases.jsonl", "limits": {"shared": path}}
        cli("run", project.write(f"sub/{name}.yaml", json.dumps(settings)))
    assert team.used() == only_settled(server.bill())
    assert cli("spend", "sub/link.yaml", "--csv", "--by=run").stdout.splitlines()[:2] == [
        "experiment,journal,run,settled_usd,unknown_usd,running_usd,crashed_usd,awaited_usd,"
        "total_usd",
        "exp,.evalledger/exp,1,0.0012,0.00,0.00,0.00,0.00,0.0012",
    ]
    assert team.json("spend", "--until=2020-01")["groups"] == []
    assert money(json.loads(cli("spend", ".", "--json").stdout))[0] == server.bill()
    assert "$0.996 of $1.00 is left in team.yaml" in project.text("status")
    assert "allowance_granted" in cli("log", team.file).stdout


def test_no_flag_or_key_loosens_it_and_a_pause_leaves_whole_cases(team, project, server):
    team.file.write_text("budget: {usd: 0.005}")
    project.setup(30, limits=SHARED | {"on_exceed": "warn"})
    said = cli("run", project.file, "--limit-usd=9", code=3).stderr
    assert "the shared budget team.yaml is $0.005" in said and "raise budget.usd" in said
    assert 0 < len(server.to("arm")) == len(server.to("judge"))
    assert server.bill() <= Decimal("0.005")
    assert project.json("status")["pause_code"] == "limits.shared"


def test_only_real_calls_made_under_it_count(team, project, server):
    project.edit(limits=None).run("--pilot=1", code=3)
    project.edit(limits=SHARED)
    assert project.json("plan")["shared"]["remaining_usd"] == "1.00"
    project.run("--simulate")
    project.run("--offline", code=3)
    assert not team.journal.exists()
    project.edit(models={"m": server.model("arm"), "j": {"provider": "simulated"}}).run()
    assert team.used() == only_settled("0.0004")


def test_what_it_cannot_price_is_refused_and_what_it_cannot_see_is_warned_of(team, project, server):
    project.edit(models={"m": server.model("arm", price=None), "j": server.model("judge")})
    assert "so limits.shared cannot be kept" in project.refused()
    project.edit(arms={"a": {"command": ["cat"], "max_usd": 0.01}})
    assert "outside_budget" in [each["code"] for each in project.json("plan")["warnings"]]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "limits.shared: there is no file"),
        ("budget: {usd: 5, per: monthly}", 'budget.per: "monthly" is not allowed here. Did you'),
        ("budget: {per: month}", 'the key "usd" is missing'),
        ("budget: {usd: -5}", "team.yaml:1: budget.usd"),
        ("usd: 5", "must read like  budget: {usd: 500, per: month}"),
        ("cases: x.csv\narms: {}", "this is an experiment"),
    ],
)
def test_a_mistake_in_its_file_is_named(team, project, text, said):
    team.file.write_text(text) if text else team.file.unlink()
    assert said in project.refused()


def test_its_file_may_have_a_dollar_sign_and_cannot_be_run(team):
    team.file.write_text("budget:\n  usd: $1,500\n  per: Day\n")
    assert (team.json("status")["limit_usd"], team.json("status")["per"]) == ("1500.00", "day")
    assert "is a shared budget" in cli("run", team.file, code=2).stderr
    team.file.write_text("budget: {usd: 5")
    assert "team.yaml:1" in cli("status", team.file, code=2).stderr


def test_settling_frees_what_a_crashed_run_did_not_spend_and_only_once(team, project, server):
    team.crash()
    team.file.write_text("budget: {usd: 0.01}")
    other = project.write("other.yaml", json.dumps(project.settings))
    assert "1 run that crashed: `evalledger settle team.yaml`" in cli("run", other, code=3).stderr
    assert (team.settle(), team.settle(project.file)) == (["settled"], [])
    settled, _, held = money(project.json("spend"))
    assert team.used() == {"settled": settled, "unknown": held, "total": settled + held}
    assert len(server.requests) == 4


def test_a_resumed_run_settles_even_if_it_names_the_budget_no_longer(team, project):
    team.crash()
    project.edit(limits=None).run()
    assert team.used().keys() == {"settled", "unknown", "total"}
    assert team.used()["settled"] == Decimal("0.0006")
    assert project.json("status")["shared"] is None


def test_an_older_copy_frees_nothing_but_the_whole_journal_does_from_anywhere(team, project):
    copy = project.folder / "copy"
    team.crash(copy_to=copy)
    held = team.used()
    cli("export", project.file, "-o", "whole.jsonl")
    shutil.rmtree(project.journal)
    assert team.settle(code=5) == ["unsettled"]
    copy.rename(project.journal)
    assert team.settle(code=5) == ["unsettled"]
    project.run()  # It is now longer than the original was.
    assert team.settle(project.file, code=5) == ["unsettled"]
    assert team.used()["crashed"] == held["crashed"]
    cli("import", "whole.jsonl", "imported")
    assert team.settle("imported") == ["settled"]
    assert team.used()["total"] >= project.server.bill()


def test_a_journal_that_is_gone_is_written_off_until_it_turns_up(team, project):
    team.crash()
    held = team.used()["total"]
    project.journal.rename(project.folder / "lost")
    project.run()
    assert team.settle(code=5) == ["unsettled"]
    assert team.settle(project.file, "--write-off") == ["written_off"]
    settled = Decimal("0.0012")
    assert team.used() == {"settled": settled, "unknown": held, "total": settled + held}
    assert team.settle("lost") == ["settled"]
    assert project.server.bill() <= team.used()["total"] < held


def test_a_process_that_is_killed_in_its_turn_blocks_nobody(team, project):
    project.run("--pilot=1", code=3)
    script = (
        "import os, sys, pathlib\n"
        "from evalledger.journal.store import Writer\n"
        "writer = Writer(pathlib.Path(sys.argv[1]))\n"
        "transaction = writer._blocks._env.begin(write=True)\n"
        "os.kill(os.getpid(), 9)\n"
    )
    assert subprocess.run([sys.executable, "-c", script, team.journal]).returncode == -9
    project.run()
    assert team.used() == only_settled("0.0012")


def test_a_deleted_remade_or_damaged_budget_journal_is_named(team, project):
    project.run("--pilot=1", code=3)
    shutil.rmtree(team.journal)
    assert "team.yaml is missing" in cli("run", project.file, code=5).stderr
    cli("run", project.write("other.yaml", json.dumps(project.settings)))
    assert "was deleted and made again" in cli("run", project.file, code=5).stderr
    assert project.json("status")["warnings"][-1]["code"] == "budget_unreadable"
    (team.journal / "data.mdb").write_bytes(b"\0" * 8192)
    assert "team.budget: the journal is damaged" in cli("run", "other.yaml", code=5).stderr


def test_reconciling_an_unknown_attempt_reaches_the_budget(team, project, server):
    server.handler = lambda request: (
        chat("42", tokens=None) if request.number == 1 else usual(request)
    )
    project.run()
    assert "unknown" in team.used()
    export = project.write("usage.csv", "request_id,cost_usd\nreq-1,0.0002\n")
    cli("reconcile", project.file, export, "--settle")
    assert team.used() == only_settled(server.bill())


def test_a_batch_stays_held_until_a_run_under_another_budget_collects_it(team, batched):
    project = batched.setup(limits=SHARED)
    project.run("--batch", "--no-wait", code=3)
    held = money(project.json("spend"))[2]
    assert team.used() == {"awaited": held, "total": held}
    project.write("next.yaml", "budget: {usd: 0}")
    project.edit(limits={"shared": "next.yaml"}).run("--batch")
    assert team.used() == only_settled(batched.providers.bill())


def test_a_meter_refuses_at_the_budget_and_says_what_is_left(meter, providers):
    (meter.folder / "team.yaml").write_text("budget: {usd: 0.001}")
    with meter.launch(meter.file(limits=SHARED), "--limit-usd=9", code=3) as launch:
        assert launch.ask("chat", max_tokens=20).status == 200
        assert "the shared budget team.yaml is $0.001" in launch.ask("chat").message
    assert "of $0.001 is left in team.yaml" in launch.said
    status = json.loads(cli("status", "team.yaml", "--json").stdout)
    assert Decimal(status["used"]["total_usd"]) == providers.bill()


def test_verify_finds_a_hold_beyond_its_allowance_and_a_grant_beyond_the_budget(team, project):
    project.run()
    with Appender(project.journal) as journal:
        endpoint = next(iter(journal.state.ledger.endpoints))
        journal.commit(AttemptStarted("key", Purpose("arm"), endpoint, 10**12, 0, ""))
    [problem] = project.json("verify", code=5)["problems"]
    assert problem.endswith("its hold did not fit its run's allowance")
    book = BudgetJournal(BudgetPlace.of(team.file))
    with book.turn():
        book.append(MemberJoined("m", "exp", "../exp", 2))
        book.append(AllowanceGranted("m", "2026-01-01", 10**12 + 1))
    [problem] = team.json("verify", code=5)["problems"]
    assert problem.endswith("the allowance did not fit the budget")


def test_a_metered_arms_calls_count_and_pause_the_run(team, project, providers, monkeypatch):
    team.file.write_text("budget: {usd: 0.0002}")
    Metered(project, providers, monkeypatch).setup(kind="command", cases=20, limits=SHARED)
    assert project.run(code=3)["state"] == "paused"
    assert project.json("status")["pause_code"] == "limits.shared"
    assert 0 < providers.bill() == team.used()["total"] <= Decimal("0.0002")
