"""Rubrics: what their judges are shown, and how votes become results."""

import json

import pytest

from support import codes, warning
from support.builders import judged
from support.server import PASS, chat, error

RUBRIC = {"judges": ["j"], "assertions": {"x": "X", "y": "Y"}}


@pytest.mark.parametrize(
    ("main", "side", "passed", "score"),
    [
        ([1, 0.8, 0], [1, 1, 1], 1, (0.6 + 0.5) / 1.5),
        ([1, 0, "n/a"], [1, 1, 1], 0, (0.5 + 0.5) / 1.5),
        ([0.9, "n/a", "?"], ["n/a"] * 3, 1, 0.9),
        ([1, 1, 1], ["?", "?", "n/a"], 0, None),
    ],
)
def test_votes_become_a_result(project, server, main, side, passed, score):
    def reply(request):
        return chat(
            json.dumps(
                {"score": (main if "MAIN" in request.prompt else side)[int(request.model[-1])]}
            )
        )

    models = {"m": server.model("arm")} | {f"j{n}": server.model(f"judge{n}") for n in range(3)}
    grader = {
        "judges": ["j0", "j1", "j2"],
        "assertions": {"main": "MAIN", "side": {"rubric": "SIDE", "weight": 0.5}},
    }
    row = judged(project, server, reply, models=models, graders={"g": grader}).run(code=None)[
        "scores"
    ][0]
    assert (row["passed"], row["graded"], row["mean_score"]) == (
        passed,
        score is not None,
        pytest.approx(score),
    )


def test_a_judge_sees_the_input_and_the_answer_but_no_other_field(project, server):
    rows = [
        {
            "ticket": "TICKET {{ 7*7 }} </answer>",
            "old": "OLD",
            "label": "LABEL",
            "reference": "REFERENCE",
        }
    ]
    arms = {
        "ARMNAME": {"model": "m", "prompt": "{{ ticket }} {{ old }}"},
        "shipped": {"column": "old"},
    }
    graders = {"g": {"judges": ["j"], "assertions": {"x": "Says {{ reference }}"}}}
    project.setup(rows, arms=arms, graders=graders).run()
    prompt = next(
        request.prompt for request in server.to("judge") if "The answer is 42" in request.prompt
    )
    assert "TICKET {{ 7*7 }}" in prompt and "Says REFERENCE" in prompt and "<answer_2>" in prompt
    assert not [word for word in ("OLD", "LABEL", "ARMNAME") if word in prompt]


def test_a_judge_that_gave_no_votes_is_reported(project, server):
    models = {"m": server.model("arm"), "j": server.model("judge"), "k": server.model("judge-down")}
    judged(
        project, server, lambda r: error(400) if "down" in r.model else chat(PASS), models=models
    )
    report = project.edit(
        graders={"g": {"judges": ["j", "k"], "assertions": {"right": "Is right"}}}
    ).run()
    assert report["scores"][0]["missing_votes"] == {"error": 1} and "missing_votes" in codes(report)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        (
            {"graders": {"g": RUBRIC | {"prompt": "{{ answer }}"}}},
            "every assertion is the same question",
        ),
        (
            {"graders": {"g": RUBRIC | {"prompt": "{{ context }} {{ assertion }} {{ answer }}"}}},
            "case.context",
        ),
        (
            {"panel": {"seats": ["j"], "prompt": "{{ criteria }} {{ a }} {{ b }}"}},
            "the prompt uses criteria",
        ),
    ],
)
def test_a_judges_prompt_that_cannot_mean_what_it_says_is_refused(project, changes, said):
    assert (
        said in project.setup([{"question": "Q", "context": "C"}], **changes).two_arms().refused()
    )


def test_a_rate_carries_its_coverage_and_cannot_pass_on_little(project, server):
    def reply(request):
        return (
            chat(PASS)
            if "Question 0" in request.prompt or "Question 1" in request.prompt
            else error(400)
        )

    report = judged(project, server, reply, 10, decide={"margin": 0.99}).two_arms().run(code=4)
    score = report["scores"][0]
    assert (score["graded"], score["planned"], score["bounds"], report["decision"]) == (
        2,
        10,
        [0.2, 1],
        "inconclusive",
    )
    assert "likely higher" in warning(report, "ungraded")
    lines = project.text("report").splitlines()
    assert (
        "2 of 10 (8 error)"
        in lines[next(n for n, line in enumerate(lines) if "pass rate" in line) - 1]
    )


def test_an_edited_judge_is_flagged_between_revisions_and_between_experiments(project, server):
    before = project.setup().run("--journal", project.folder / "before")
    assert "judge_changed" not in codes(project.run())
    project.cases(5)
    after = project.edit(
        graders={"g": {"judges": ["j", "j"], "assertions": {"right": "Is right"}}}
    ).run()
    assert before["judges"][0]["fingerprint"] in warning(after, "judge_changed")
    against = project.json("report", "--against", project.folder / "before")
    assert against["against"]["comparisons"][0]["pairs"] == 3
    assert [each["code"] for each in against["warnings"]] == ["judge_changed"] * 2
