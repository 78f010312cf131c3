"""What an edit to the experiment buys again, and what it does not."""

import pytest

from support.server import chat


@pytest.mark.parametrize(
    "change",
    [
        {"name": "other"},
        {"params": {"temperature": 0}},
        {"max_tokens": 60},
        {"headers": {"x-beta": "1"}},
        None,
    ],
)
def test_a_changed_model_endpoint_or_parameter_never_serves_the_old_answer(project, server, change):
    project.setup(1, graders={"g": {"contains": "42"}}).run()
    project.edit(
        models={"m": server.model("arm") | (change or {"base_url": f"{server.url}/v2"})}
    ).run()
    assert "reply 2x" in project.json("show", "c0")["answers"][0]["answer"]


def test_each_edit_buys_only_what_is_new(project, server):
    def bought(**changes):
        before, planned = (
            len(server.requests),
            sum(project.edit(**changes).json("plan")["calls"].values()),
        )
        project.run()
        assert len(server.requests) - before == planned
        return planned

    def rubric(**assertions):
        return {"g": {"judges": ["j"], "assertions": assertions}}

    project.setup(2)
    assert bought(graders=rubric(x="X", y="Y")) == 6
    assert bought() == 0
    assert bought(graders=rubric(x="X", y="Y, edited")) == 2
    assert bought(graders=rubric(x={"rubric": "X", "threshold": 0.5, "weight": 3}, y="Y")) == 0
    project.cases(3)
    assert bought() == 3
    assert bought(repeats=2) == 9
    assert (
        bought(arms=project.settings["arms"] | {"b": {"model": "m", "prompt": "B {{ question }}"}})
        == 18
    )
    dearer = {"price": {"input": 9, "output": 9}, "timeout": 5}
    assert (
        bought(models={name: model | dearer for name, model in project.settings["models"].items()})
        == 0
    )
    project.cases(
        [{"id": f"c{n}", "question": f"Question {n}?", "notes": "new"} for n in (2, 1, 0)]
    )
    assert bought() == 0


def test_a_threshold_and_a_pattern_re_read_saved_replies(project, server):
    def grader(parse, threshold):
        assertions = {"x": {"rubric": "X", "threshold": threshold}}
        return {"g": {"judges": ["j"], "assertions": assertions, "prompt": "{{ answer }}", **parse}}

    server.handler = lambda request: chat("Style 10. Overall 7.")
    overall, style = (
        {"parse": rf"{word} (\d+)", "scale": [0, 10]} for word in ("Overall", "Style")
    )
    project.setup(1)
    results = [
        project.edit(graders=grader(*each)).run()
        for each in ((overall, 0.8), (overall, 0.7), (style, 0.8))
    ]
    assert [report["scores"][0]["passed"] for report in results] == [0, 1, 1] and len(
        server.requests
    ) == 2


def test_reordering_the_arms_buys_nothing(project, server):
    arms = {name: {"model": "m", "prompt": f"{{{{ {name} }}}}"} for name in "xy"}
    project.setup([{"x": "X", "y": "Y"}], arms=arms).run()
    assert not any(project.edit(arms=dict(reversed(arms.items()))).json("plan")["calls"].values())
