"""The manual's examples are run, and its references are held against the code."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from evalledger import engine
from evalledger.cli import main
from evalledger.engine.experiment import settings
from evalledger.projections.calibration.evidence import metric_names
from evalledger.projections.views.log import EVENT_TYPES
from support import ROOT
from support.actions import Caches, Job
from support.project import cli
from support.server import PASS, chat

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture
def example(tmp_path, monkeypatch):
    def enter(name):
        monkeypatch.chdir(shutil.copytree(ROOT / "docs/examples" / name, tmp_path / name))
        return tmp_path / name

    return enter


@pytest.mark.parametrize("page", ["README.md", "docs/first-experiment.md"])
def test_the_first_experiment_runs_as_written(example, server, monkeypatch, page):
    file = example("first") / "sums.yaml"
    text = next(iter(blocks(page, "yaml")), file.read_text())
    file.write_text(
        text.replace("provider: openai,", f"provider: openai, base_url: '{server.url}',")
    )
    assert server.url in file.read_text()
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    server.handler = lambda request: chat(PASS if "<assertion>" in request.prompt else "It is $66.")
    lines = [
        line
        for block in blocks(page, "sh")
        for line in block.splitlines()
        if line.startswith("evalledger")
    ]
    for line in lines:
        cli(
            *shlex.split(line, comments=True)[1:],
            code=3 if "--pilot" in line else 4 if " run " in line else 0,
        )
    assert [score.passed for score in engine.read_report(file).scores] == [1, 1, 6, 6] and len(
        server.requests
    ) == 24


def test_the_calibration_example_runs_offline(example):
    example("calibration")
    report = json.loads(cli("calibrate", "judges.yaml", "--json").stdout)
    assert report["choice"]["chosen"] == "current" and report["simulated"]


def test_the_bookkeeping_example_runs_offline(example, monkeypatch):
    example("bookkeeping")
    with subprocess.Popen(
        [sys.executable, "operator_service.py", "0"], stdout=subprocess.PIPE, text=True
    ) as service:
        try:
            monkeypatch.setenv("OPERATOR_URL", service.stdout.readline().strip())
            report = json.loads(cli("run", "books.yaml", "--json").stdout)
        finally:
            service.terminate()
    prompted, operator = report["scores"]
    assert (prompted["graded"], operator["skipped"], operator["outcomes"]) == (
        12,
        1,
        {"correct": 10, "harmful": 1},
    )
    assert [each["refused"]["error"] for each in report["approvals"][1]["refusals"]] == [
        'there is no account "Insurance"'
    ]
    needs_an_account = json.loads(cli("show", "books.yaml", "b10", "--json").stdout)["answers"][1]
    assert (
        needs_an_account["answer"] == {"posted_to": None}
        and needs_an_account["grades"][0]["passed"]
    )
    assert (
        json.loads(cli("run", "books.yaml", "--simulate", "--json", code=None).stdout)["state"]
        == "complete"
    )


def test_the_agent_example_runs_offline(example):
    example("agent")
    report = json.loads(cli("run", "agent.yaml", "--json").stdout)
    assert report["simulated"] and report["scores"][0]["graded"] == 6
    assert report["scores"][0]["passed"] >= 3
    assert "result     price_of: 4" in cli("show", "agent.yaml", "tea").stdout


def test_the_python_examples_run(project, monkeypatch, capsys):
    project.setup().file.rename(project.folder / "support.yaml")
    monkeypatch.chdir(project.folder)
    for source in blocks("docs/python.md", "python"):
        exec(source, {})
    assert capsys.readouterr().out.splitlines()[1:] == [
        "a g 1.0 {}",
        "arm 0.0006",
        "judge 0.0006",
        "0.0012",
        "None",
    ]


def test_the_workflow_buys_a_call_once_on_each_branch_and_shares_mains(project, server):
    caches = Caches()
    settings = project.setup(graders={"g": {"regex": "42"}}, limits={"usd": 1}).settings

    def job(cases, expected="42", **event):
        """How many calls it bought, and the job."""
        rows = [{"id": name, "question": name} for name in cases]
        changes = {"graders": {"g": {"regex": expected}}, "decide": {"at_least": 0.5}}
        file = project.write(
            "repo/evals/support.yaml", json.dumps(settings | changes | {"cases": rows})
        )
        before = len(server.requests)
        done = Job(ROOT / "docs/examples/workflow.yml", caches, file.parents[1], **event)
        done.run(reports=expected == "never")
        return len(server.requests) - before, done

    assert job("ab", run=1)[0] == 2
    assert job("ab", run=2, pull_request=1)[0] == 0
    assert job("abc", run=3)[0] == 1
    # A re-run of an old run must not put main's journal back, nor a pull request stay behind it.
    assert job("ab", run=1, attempt=2)[0] == 0
    assert job("abc", run=4, pull_request=1)[0] == 0

    bought, second = job("abcd", expected="never", run=5, pull_request=2)
    assert (bought, second.failed) == (1, True)
    assert len(list((second.folder / "out").iterdir())) == 3
    assert job("abcd", run=6, pull_request=2)[0] == 0

    assert job("xyz", run=7, pull_request=3, head="fork/app")[0] == 0


def test_the_workflow_reports_only_its_own_run_and_compares_like_with_like(project, server):
    caches = Caches()
    settings = project.setup(graders={"g": {"regex": "42"}}, limits={"usd": 1}).settings
    settings["cases"] = [{"id": "a", "question": "a"}]

    def summary(run, reports=True, night=None, **changes):
        file = project.write("repo/evals/support.yaml", json.dumps(settings | changes))
        job = Job(ROOT / "docs/examples/workflow.yml", caches, file.parents[1], run, night=night)
        return job.run(reports).summary

    summary(1, reports=False)
    summary(2, reports=False, night="first")
    server.handler = lambda _: chat("drifted")
    assert "**regressed** 1" in summary(3, night="second")
    for unchanged in (summary(4), summary(5, night="third")):
        assert "Against the journal" in unchanged
        assert "**regressed**" not in unchanged and "**improved**" not in unchanged
    assert summary(6, armz={}) is None


@pytest.mark.parametrize(
    "page", ["docs/money.md", "docs/judges.md", "docs/apps.md", "docs/meter.md"]
)
def test_every_yaml_fragment_is_valid(project, page):
    models = {name: {"provider": "simulated"} for name in ("big", "other")}
    base = {
        "models": models,
        "arms": {n: {"column": "id"} for n in ("prod", "new")},
        "graders": {"helpful": {"regex": "x"}},
    }
    for fragment in blocks(page, "yaml"):
        keys = YAML(typ="safe").load(fragment)
        assert engine.load(project.edit(**base | keys).file).settings.given(*keys)


def test_every_key_command_event_and_metric_is_in_the_manual():
    sections = [
        each
        for each in vars(settings).values()
        if isinstance(each, type) and issubclass(each, settings.Section)
    ]
    names = {
        *(key for section in sections for key in section.__struct_fields__),
        *main.commands,
        *EVENT_TYPES,
        *metric_names(),
    }
    assert [name for name in names if not re.search(rf"[`.]{name}\b|\b{name}:", MANUAL)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, _, anchor in (
        link.partition("#") for link in re.findall(r"]\((?!http)([^)]+)\)", page.read_text())
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.+)", target.read_text()) if anchor else []
        assert not anchor or anchor in [
            heading.lower().replace(" ", "-") for heading in headings
        ], anchor
