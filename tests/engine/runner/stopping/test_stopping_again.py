"""Runs that may stop early, after earlier runs that failed or bought much of the file."""

import pytest

from support.server import chat, error
from support.stopping import deciding, echo, in_order, rows_with, set_up

CLEAR = rows_with(120, old=0.3, new=0.8)


def failing(arm, rows, status):
    starts = tuple(f"{arm} {row['id']} " for row in rows)
    return lambda request: error(status) if request.prompt.startswith(starts) else echo(request)


def once(project):
    """With one attempt for each call, so that no test waits out a backoff."""
    return project.edit(models={"m": project.settings["models"]["m"] | {"attempts": 1}})


def test_a_slow_retry_holds_new_work_back(project):
    order = in_order(CLEAR)
    set_up(project, CLEAR).server.handler = failing("new", order[:60:3], 400)
    project.run("--pilot", 60, code=3)
    project.server.requests.clear()
    slow = f" {order[0]['id']} "
    project.server.handler = lambda request: chat(
        request.prompt.split()[-1], delay=0.2 * (slow in request.prompt)
    )
    stopped_at = deciding(project.run())["stopped_at"]
    asked = {request.prompt.split()[1] for request in project.server.requests}
    assert stopped_at < 50 and asked <= {row["id"] for row in order[: stopped_at + 8]}


def test_calls_that_always_fail_do_not_hold_up_another_challenger(project):
    rows = rows_with(80, old=0.5, bad=0.5, new=0.5)
    once(set_up(project, rows, concurrency=1))
    project.server.handler = failing("bad", in_order(rows)[:36:3], 500)
    project.run("--pilot", 40, code=3)
    assert "10 calls in a row" in project.run(code=3)["pause_reason"]
    report = project.run(code=4)
    assert deciding(report)["pairs"] > 40
    assert deciding(report, "bad")["reason"] == "12 of 80 pairs are ungraded"


def test_failures_of_a_long_outage_are_all_tried_again_once_it_is_over(project):
    once(set_up(project, CLEAR, concurrency=1)).server.handler = lambda _: error(500)
    for _ in range(3):
        project.run(code=3)
    project.server.handler = echo
    report = project.run()
    assert not any(score["ungraded"] for score in report["scores"])
    assert report["early_stopping"]["answers_left_out"] == 0


@pytest.mark.parametrize(("bought", "stops"), [(53, True), (54, False)])
def test_a_comparison_with_nine_tenths_bought_is_finished(project, bought, stops):
    set_up(project, CLEAR[:bought], columns=True).run("--in-full")
    report = set_up(project, CLEAR[:60], columns=True).run()
    assert bool(deciding(report)["stopped_at"]) == stops


def test_a_new_check_does_not_throw_saved_answers_away(project):
    set_up(project, CLEAR[:60], columns=True).run("--in-full")
    assert deciding(project.edit(graders={"g": {"contains": "yes"}}).run())["pairs"] == 60


def test_a_late_stop_stands_when_the_file_is_run_again(project):
    # A gap that is nearly clear keeps the comparison open until late.
    rows = [row | {"old": "no", "new": "no"} for row in in_order(CLEAR)]
    for row in rows[:3]:
        row["new"] = "yes"
    first = set_up(project, rows, columns=True).run(code=4)
    assert deciding(first)["stopped_at"] >= 0.9 * len(rows)
    assert project.run(code=4)["early_stopping"] == first["early_stopping"]
