"""Runs that stop early, through the command line."""

import json
from decimal import Decimal

import pytest

from support import DATA, needs_data
from support.project import cli
from support.server import HANG, Response, chat, error
from support.stopping import deciding, echo, in_order, outcome, rows_with, set_up

CLEAR = rows_with(120, old=0.3, new=0.8)


def fresh(project, name, *flags, code=0):
    return project.run("--journal", project.folder / name, *flags, code=code)


def asked(project, arm):
    prompts = [request.prompt.split() for request in project.server.requests]
    return [words[1] for words in prompts if words[0] == arm]


@needs_data
@pytest.mark.parametrize(
    ("baseline", "arm", "code", "stopped_at", "interval"),
    [
        ("6b_finetuning", "175b_verification", 0, 42, (0.006552, 0.584358)),
        ("6b_verification", "175b_finetuning", 4, 181, None),
    ],
)
def test_real_answers_stop_where_the_formulas_say(
    project, baseline, arm, code, stopped_at, interval
):
    rows = []
    for line in (DATA / "gsm8k/solutions.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        old, new = ("yes" if row[f"correct_{name}"] else "no" for name in (baseline, arm))
        rows.append({"id": row["id"], "old": old, "new": new})
    report = set_up(project, rows, columns=True).run(code=code)
    row = deciding(report)
    assert (report["state"], row["stopped_at"], row["p_value"]) == ("complete", stopped_at, None)
    if interval:
        assert row["interval"] == pytest.approx(interval, abs=1e-6)


def test_one_at_a_time_it_buys_the_first_cases_of_the_order_and_no_more(project):
    report = set_up(project, CLEAR, concurrency=1).run()
    used = in_order(CLEAR)[: deciding(report)["stopped_at"]]
    assert asked(project, "old") == asked(project, "new") == [row["id"] for row in used]
    assert [score["passed"] for score in report["scores"]] == [
        sum(row[arm] == "yes" for row in used) for arm in ("old", "new")
    ]
    stopping = report["early_stopping"]
    assert (stopping["answers_saved"], stopping["answers_left_out"]) == (240 - 2 * len(used), 0)

    bill = project.server.bill()
    assert project.json("plan")["cases_left"] == 0
    assert outcome(project.run()) == outcome(report) and project.server.bill() == bill

    # Finishing buys the rest, at the cost that was said to be saved, and is not undone by a run.
    finished = project.run("--in-full")
    assert project.server.bill() - bill == Decimal(stopping["saved_usd"])
    assert project.server.repeats() == 0
    ordinary = fresh(set_up(project, CLEAR, columns=True, decide={"stop_early": False}), "other")
    for key in ("interval", "p_value", "stopped_at", "reason"):
        assert deciding(finished)[key] == deciding(ordinary)[key]
    assert set_up(project, CLEAR).run()["comparisons"] == finished["comparisons"]


def test_a_slow_case_holds_the_rest_back_and_changes_nothing(project):
    expected = fresh(set_up(project, CLEAR, concurrency=1), "alone")
    stopped_at = deciding(expected)["stopped_at"]
    slow = in_order(CLEAR)[stopped_at - 1]["id"]
    set_up(project, CLEAR, concurrency=64).server.requests.clear()
    project.server.handler = lambda request: chat(
        request.prompt.split()[-1], delay=0.2 * (f" {slow} " in request.prompt)
    )
    report = project.run()
    assert outcome(report) == outcome(expected)
    assert stopped_at < len(asked(project, "new")) <= stopped_at + 6
    assert (
        report["early_stopping"]["answers_left_out"]
        == len(project.server.requests) - 2 * stopped_at
    )
    assert report["warnings"] == []


def test_a_kill_does_not_move_the_stop(project):
    expected = fresh(set_up(project, CLEAR), "whole")
    server = project.server
    before = len(server.requests)
    server.handler = lambda request: HANG if request.number > before + 30 else echo(request)
    project.kill_when(lambda: len(server.requests) > before + 30)
    assert project.json("report", code=None)["decision"] == "inconclusive"
    server.handler = echo
    assert outcome(project.run()) == outcome(expected)
    assert len(project.events("--type", "stopped_early")) == 1
    assert project.json("verify")["ok"]


def test_a_limit_pauses_it_before_the_stop_but_not_after(project):
    expected = fresh(set_up(project, CLEAR), "whole")
    needed = 2 * deciding(expected)["stopped_at"]
    paused = project.edit(limits={"calls": needed - 2}).run(code=3)
    assert (paused["decision"], paused["early_stopping"]) == ("inconclusive", None)
    assert outcome(project.edit(limits={"calls": needed}).run()) == outcome(expected)


def test_a_pilot_takes_the_first_cases_of_the_order_and_may_stop(project):
    set_up(project, CLEAR, decide={"seed": 5})
    assert project.run("--pilot", 5, code=3)["pause_reason"] == "the pilot covered 5 cases"
    assert set(asked(project, "new")) == {row["id"] for row in in_order(CLEAR, seed=5)[:5]}
    assert project.run("--pilot", 100)["early_stopping"]["stops"][0]["seed"] == 5


def test_each_challenger_stops_alone_and_the_baseline_goes_on_for_the_last(project):
    rows = rows_with(120, old=0.6, bad=0.0, new=0.9)
    report = set_up(project, rows, concurrency=1).run(code=1)
    bad, new = deciding(report, "bad"), deciding(report)
    assert (bad["decision"], new["decision"]) == ("fail", "pass")
    assert len(asked(project, "bad")) == bad["stopped_at"] < new["stopped_at"]
    assert len(asked(project, "old")) == len(asked(project, "new")) == new["stopped_at"]
    ranking = [(arm["arm"], arm["rank"], arm["lacking"]) for arm in report["ranking"]["arms"]]
    assert ranking == [("new", 1, 0), ("old", 2, 0), ("bad", 3, 0)]


def test_nothing_is_decided_overall_while_one_arm_has_stopped_and_another_is_pending(project):
    set_up(project, rows_with(120, old=0.9, bad=0.0, new=0.9), columns=True)
    report = project.run("--pilot", 30, code=3)
    assert deciding(report, "bad")["decision"] == "fail"
    assert report["decision"] == deciding(report)["decision"] == "inconclusive"


def test_clusters_are_taken_whole_with_all_their_repeats(project):
    rows = [row | {"group": f"g{number // 2}"} for number, row in enumerate(CLEAR)]
    set_up(project, rows, columns=True, repeats=2)
    report = project.edit(cases={"file": "cases.jsonl", "cluster": "group"}).run()
    (stop,) = report["early_stopping"]["stops"]
    groups = [row["id"] for row in in_order([{"id": f"g{number}"} for number in range(60)])]
    used = [row for row in rows if row["group"] in groups[: stop["units"]]]
    assert (stop["of_units"], stop["cases"]) == (60, len(used))
    assert report["scores"][1]["passed"] == 2 * sum(row["new"] == "yes" for row in used)


def test_skipped_cases_are_no_part_of_the_order(project):
    kept = [row for row in CLEAR if not row["id"].endswith("7")]
    expected = fresh(set_up(project, kept, columns=True), "without")
    graders = {"g": {"equals": "yes", "skip": "id.endswith('7')"}}
    report = set_up(project, CLEAR, columns=True, graders=graders).run()
    assert report["early_stopping"]["stops"] == expected["early_stopping"]["stops"]


def test_failures_put_a_stop_off_and_their_retry_brings_it_back(project):
    expected = fresh(set_up(project, CLEAR), "calm")
    failing = {row["id"] for row in in_order(CLEAR)[:5]}
    project.server.handler = lambda request: (
        error(400) if request.prompt.split()[1] in failing else echo(request)
    )
    assert deciding(project.run())["stopped_at"] >= 50  # Five are a tenth of those.
    project.server.handler = echo
    before = len(project.server.requests)
    assert outcome(project.run()) == outcome(expected)
    assert len(project.server.requests) - before <= 20
    assert project.json("verify")["ok"]


def test_cases_added_after_a_futile_stop_widen_the_interval_but_not_after_a_pass(project):
    equal = rows_with(120, old=0.5, new=0.5)
    first = set_up(project, equal[:60], columns=True).run(code=4)
    assert deciding(first)["stopped_at"] < 60
    second = set_up(project, equal, columns=True).run(code=4)
    assert deciding(second)["widened"] == {"run": 1, "units_then": 60, "units": 120}

    assert deciding(fresh(set_up(project, CLEAR[:90], columns=True), "clear"))["stopped_at"]
    assert deciding(fresh(set_up(project, CLEAR, columns=True), "clear"))["widened"] is None


def test_a_recheck_can_undo_a_stop_and_the_next_run_goes_on(project):
    stopped_at = deciding(set_up(project, CLEAR, columns=True, concurrency=1).run())["stopped_at"]
    wins = [
        row for row in in_order(CLEAR)[:stopped_at] if (row["old"], row["new"]) == ("no", "yes")
    ]
    for row in wins[:4]:
        cli("recheck", project.file, row["id"], "--arm", "new", "--fail", "--reason", "It is wrong")
    report = project.json("report", code=None)
    assert (report["state"], report["decision"]) == ("paused", "inconclusive")
    assert "recheck has undone" in project.json("status")["pause_reason"]
    assert deciding(project.run())["stopped_at"] > stopped_at
    assert project.json("verify")["ok"]


def test_the_panel_can_stop_a_run(project):
    set_up(project, CLEAR, columns=True, graders=None, panel={"seats": ["j"], "criteria": "Is it?"})

    def prefer_yes(request):
        yes, no = request.prompt.find("\nyes\n"), request.prompt.find("\nno\n")
        winner = "tie" if -1 in (yes, no) else "AB"[yes > no]
        return chat(json.dumps({"reason": "", "winner": winner}))

    project.server.handler = prefer_yes
    row = deciding(project.run())
    by_check = deciding(fresh(set_up(project, CLEAR, columns=True, panel=None), "check"))
    assert (row["stopped_at"], row["interval"]) == (by_check["stopped_at"], by_check["interval"])


@pytest.mark.parametrize(
    ("decide", "why"),
    [({"measure": "score"}, "only pass rates"), ({"at_least": 0.5}, "at_least is a bar")],
)
def test_what_cannot_be_forecast_is_refused(project, decide, why):
    message = set_up(project, CLEAR, decide=decide).refused()
    assert "decide.stop_early" in message and why in message


def test_a_small_file_is_run_in_full_and_the_plan_says_so(project):
    set_up(project, CLEAR[:20], columns=True)
    assert [notice["code"] for notice in project.json("plan")["warnings"]] == ["cannot_stop_early"]
    assert deciding(project.run(code=None))["stopped_at"] is None


def test_the_stop_is_told_in_every_form_of_the_report(project):
    stopped_at = deciding(set_up(project, CLEAR, columns=True).run())["stopped_at"]
    files = {form: project.folder / f"report.{form}" for form in ("html", "markdown", "junit")}
    flags = [part for form, path in files.items() for part in (f"--{form}", path)]
    project.text("report", *flags)
    texts = [project.text("report"), *(path.read_text(encoding="utf-8") for path in files.values())]
    for text in (" ".join(text.split()) for text in texts):
        assert f"stopped early at {stopped_at} cases" in text and "run --in-full" in text
        assert ", p = " not in text and ", p < " not in text and "still pending" not in text
    assert f"at {stopped_at} of 120 cases" in project.text("status")
    assert f"new pass at {stopped_at} of 120 cases, seed 0" in project.text("log")


def test_a_job_that_was_accepted_after_the_stop_is_still_collected(project):
    stopped_at = deciding(fresh(set_up(project, CLEAR, columns=True), "columns"))["stopped_at"]
    late = in_order(CLEAR)[stopped_at]["id"]
    answers = {row["id"]: row["new"] for row in CLEAR}
    slow = {late}

    def operator(request):
        if request.method == "POST":
            return Response(202, request.body)
        case = request.path.rpartition("/")[2]
        return HANG if case in slow else Response(200, {"state": "done", "text": answers[case]})

    url = project.server.url
    job = {
        "submit": {"url": url, "json": {"op": "{{ id }}"}},
        "poll": {"url": f"{url}/{{{{ job_id }}}}", "every": 0.001},
        "id": "op",
        "status": "state",
        "done": ["done"],
        "answer": "text",
    }
    project.edit(arms={"old": {"column": "old"}, "new": {"job": job, "max_usd": 0.01}})
    project.server.handler = operator
    project.kill_when(lambda: project.journal.exists() and "stopped_early" in log_of(project))
    slow.clear()
    report = project.run()
    assert (deciding(report)["stopped_at"], report["spend"]["attempts"]["open"]) == (stopped_at, 0)


def log_of(project):
    return project.text("log", code=None)
