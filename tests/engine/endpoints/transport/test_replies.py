"""What is kept of a model's reply."""

from support import codes, warning
from support.builders import CHECK
from support.server import PASS, chat, usual


def test_half_an_emoji_in_a_reply_is_kept_as_text(project, server):
    server.handler = lambda request: chat("42 \ud83d")
    project.setup(1, graders=CHECK).run()
    assert project.json("show", "c0")["answers"][0]["answer"] == "42 \ufffd"


def test_the_served_model_is_recorded_and_a_change_is_a_warning(project, server):
    server.handler = lambda r: (
        chat(PASS, model="j-01" if r.number < 4 else "j-02") if r.model == "judge" else usual(r)
    )
    report = project.setup(4, concurrency=1).run()
    assert "j-01, then j-02" in warning(report, "served_model_changed")
    first = project.events("--type", "attempt_completed", "--model", "j")[0]
    assert (first["served_model"], first["request_id"]) == ("j-01", "req-2")
    assert "judge_changed" not in codes(report)
