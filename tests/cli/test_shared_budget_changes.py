"""A shared budget whose money comes back, or whose file or journal is edited, moved or lost."""

# ruff: noqa: F811

import json
import shutil
from decimal import Decimal

import pytest

from support.builders import CHECK, calibrate, flat
from support.launches import meter  # noqa: F401
from support.project import cli, money, wait_until
from support.server import Response
from support.teams import SHARED, only_settled, team  # noqa: F401


def test_a_run_uses_what_collecting_an_earlier_runs_batch_frees(team, batched):
    project = batched.setup(limits=SHARED)
    project.run("--batch", "--no-wait", code=3)
    team.file.write_text(f"budget: {{usd: {team.used()['awaited']}}}")
    project.cases(5)
    project.run("--batch")
    assert batched.sizes == [4, 1]
    assert team.used() == only_settled(batched.providers.bill())


def test_a_run_uses_what_collecting_an_earlier_runs_job_frees(team, project, server):
    job = {
        "submit": {"url": f"{server.url}/jobs", "json": {"task": "{{ question }}"}},
        "id": "id",
        "poll": {"url": f"{server.url}/jobs/{{{{ job_id }}}}", "every": 0.01, "timeout": 0.1},
        "status": "status",
        "done": ["done"],
        "failed": ["failed"],
        "answer": "answer",
        "cost": "cost",
    }
    reply = {"id": "j", "status": "running", "answer": "42", "cost": 0.01}
    server.handler = lambda _: Response(200, reply)
    project.edit(arms={"a": {"job": job, "max_usd": 0.6}}, graders=CHECK).run(code=3)
    assert team.used() == {"awaited": Decimal("0.6"), "total": Decimal("0.6")}
    reply["status"] = "done"
    project.run()
    assert team.used() == only_settled("0.03")


def test_an_abandoned_batch_counts_as_unknown(team, batched):
    project = batched.setup(limits=SHARED)
    project.run("--batch", "--no-wait", code=3)
    held = money(project.json("spend"))[2]
    project.json("cancel", batched.made[0].id, "--abandon")
    assert team.used() == {"unknown": held, "total": held}


def test_a_batch_whose_journal_is_gone_is_written_off_until_it_turns_up(team, batched):
    project = batched.setup(limits=SHARED)
    project.run("--batch", "--no-wait", code=3)
    awaited = team.used()
    assert team.settle(project.file, "--write-off") == []
    project.journal.rename(project.folder / "lost")
    assert team.settle(code=5) == ["unsettled"]
    assert team.settle(project.file, "--write-off") == ["written_off"]
    assert team.used() == {"unknown": awaited["total"], "total": awaited["total"]}
    assert team.settle("lost") == ["settled"]
    assert team.used() == awaited


def test_a_calibration_pauses_at_the_budget(team, project, server):
    team.file.write_text("budget: {usd: 0.035}")  # Room is kept for asking twice.
    rows = [f"l{n},validation,Answer {n},yes" for n in range(5)]
    project.write("labels.csv", "\n".join(["id,split,answer,expected.passed", *rows]))
    project.write("rubric.yaml", "assertions: {right: Is right}")
    candidates = {"only": "rubric.yaml"}
    project.edit(
        models={"m": server.model("arm"), "j": flat(server, "0.01", "judge")},
        calibrate={"labels": "labels.csv", "candidates": candidates, "profiles": ["j"]},
    )
    calibrate(project, code=3)
    assert len(server.requests) == 2
    assert team.used() == only_settled("0.02")


@pytest.mark.parametrize("new", ["ops/team.yaml", "money.yaml"])
def test_a_file_that_is_moved_needs_its_journal(team, project, server, new):
    project.run("--pilot=1", code=3)
    moved = project.write(new, team.file.read_text())
    team.file.unlink()
    journal = moved.parent / ".evalledger" / f"{moved.stem}.budget"
    said = project.edit(limits={"shared": new}).refused()
    assert f"from .evalledger/team.budget to {journal.relative_to(project.folder)}" in said
    shutil.move(team.journal, journal)
    project.run()
    team.file = moved
    assert team.used() == only_settled(server.bill())


def test_a_new_budget_starts_afresh_while_the_old_file_is_there(team, project):
    project.run("--pilot=1", code=3)
    project.write("next.yaml", "budget: {usd: 1}")
    project.edit(limits={"shared": "next.yaml"}).run("--pilot=2", code=3)
    team.file.unlink()
    project.write("last.yaml", "budget: {usd: 1}")
    project.edit(limits={"shared": "last.yaml"}).run()


def test_a_whole_project_can_be_moved(team, project, server, tmp_path_factory):
    project.run("--pilot=1", code=3)
    moved = shutil.copytree(project.folder, tmp_path_factory.mktemp("moved") / "project")
    team.file.unlink()
    cli("run", moved / "exp.yaml")
    team.file = moved / "team.yaml"
    assert team.used() == only_settled(server.bill())


def test_status_says_when_it_is_passed_or_has_no_journal_or_is_empty(team, project):
    project.run()
    team.file.write_text("budget: {usd: 0.001}")
    said = cli("status", team.file).stdout
    assert "$0.0002 more than the budget is used or held" in said
    assert "No journal" not in said
    shutil.rmtree(team.journal)
    assert "No journal was found" in cli("status", team.file).stdout
    team.file.write_text("# Our budget\n")
    assert "this file is empty" in cli("status", team.file, code=2).stderr


def test_a_meter_serves_again_once_the_budget_has_room(meter, providers):
    file = meter.folder / "team.yaml"
    file.write_text("budget: {usd: 0}")
    with meter.launch(meter.file(limits=SHARED), "--limit-usd=0.5", code=3) as launch:
        assert "team.yaml is $0.00," in launch.ask("chat").message
        file.write_text("budget: {usd: 9}")
        wait_until(lambda: launch.ask("chat", max_tokens=20).status == 200)
    status = json.loads(cli("status", "team.yaml", "--json").stdout)
    assert 0 < Decimal(status["used"]["total_usd"]) == providers.bill()
