"""The workflow for GitHub Actions in docs/examples, run job by job."""

import json

from support import ROOT
from support.actions import Caches, Job
from support.server import chat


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
