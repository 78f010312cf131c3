"""A run has one writer and frozen inputs, and its journal stands alone."""

import json
import shutil

from support.project import cli, wait_until
from support.server import PASS, chat, usual


def test_queries_work_during_a_run_but_a_second_run_does_not(project, server):
    server.handler = lambda request: chat(PASS, delay=60)
    process = project.setup().fork()
    wait_until(lambda: len(server.requests) == 3)
    assert (
        project.json("report")["state"] == "running"
        and project.json("spend")["attempts"]["open"] == 3
    )
    assert project.json("verify")["ok"] and project.json("plan")["calls"]["judge"] == 3
    assert "locked" in cli("run", project.file, "--yes", code=5).stderr
    server.release.set()
    followed = project.events("--follow")
    assert [event["position"] for event in followed] == list(range(1, len(followed) + 1))
    assert (
        followed[-1]["type"] == "run_finished" and process.wait() == 0 and len(server.requests) == 6
    )


def test_a_copy_of_the_journal_alone_gives_the_same_bytes(project, tmp_path_factory):
    project.setup(
        panel={"seats": ["j"], "criteria": "Better?"}, decide={"margin": 0.1}
    ).two_arms().run(code=4)
    before = [project.text(command, "--json") for command in ("spend", "report")]
    copy = shutil.copytree(project.journal, tmp_path_factory.mktemp("elsewhere") / "copy")
    shutil.rmtree(project.folder)
    assert [cli(command, copy, "--json").stdout for command in ("spend", "report")] == before


def test_files_edited_during_a_run_do_not_change_it(project, server):
    def handler(request):
        project.cases([{"id": "c9", "question": "Edited"}])
        return usual(request)

    server.handler = handler
    assert project.setup(4, concurrency=1).run()["scores"][0]["passed"] == 4
    assert "Edited" not in json.dumps([request.raw for request in server.requests])
