"""Graders that need no judge."""

import json

import pytest

from support import DATA, needs_data


@pytest.mark.parametrize(
    ("grader", "passes", "fails"),
    [
        ({"equals": "Paris"}, [" Paris\n"], ["paris", "Paris."]),
        ({"equals": "caf\u00e9", "ignore_case": True}, ["CAFE\u0301"], ["cafe"]),
        ({"contains": ["red", "blue"]}, ["blue and red"], ["red"]),
        ({"regex": r"^\d{3}$"}, ["007"], ["0007"]),
        (
            {"number": "1234.5"},
            ["$1,234.50", "1.234,5", "2 of them cost $1,234.50.", "**1234.50**"],
            ["-1234.5", "none"],
        ),
        ({"number": "-5"}, ["-$5", "It is \u22125.", "(5)"], ["10-5", "5"]),
        ({"number": "3", "extract": "A: (.+)"}, ["A: 1\nA: 3 eggs"], ["3", "A: 3/4", "A: 2 or 3"]),
        ({"number": "0.333", "tolerance": 0.001}, ["1/3", "0.334"], ["0.335"]),
        ({"json": True}, ['{"a": 1}', "```json\n[1]\n```", "null"], ["{a: 1}", "NaN", "[" * 5000]),
        (
            {"json": {"ok": True, "id": "{{ id }}"}},
            ['{"id": "c0", "ok": true}'],
            ['{"id": "c1", "ok": 1}'],
        ),
        ({"json": "7", "path": "a.b"}, ['{"a": {"b": 7}}'], ['{"a": 7}']),
    ],
)
def test_checks(project, grader, passes, fails):
    rows = [{"id": f"c{n}", "said": text} for n, text in enumerate(passes + fails)]
    project.setup(rows, arms={"a": {"column": "said"}}, graders={"g": grader}).run()
    results = [
        event["unit"]["passed"]
        for event in project.events("--type", "unit_written", "--grader", "g")
    ]
    assert results == [True] * len(passes) + [False] * len(fails)


def test_a_regular_expression_cannot_hang_a_run(project):
    rows = [{"said": "a" * 60 + "!"}, {"said": "aa"}]
    report = project.setup(
        rows, arms={"a": {"column": "said"}}, graders={"g": {"regex": "^(a|aa)+$"}}
    ).run()
    assert (report["scores"][0]["passed"], report["scores"][0]["ungraded"]) == (1, {"error": 1})
    assert "repeats" in project.edit(graders={"g": {"regex": "((a{999}){999}){999}"}}).refused()


@needs_data
def test_recorded_gsm8k_answers_regrade_to_their_published_counts_and_paired_figures(project):
    expected = json.loads((DATA / "gsm8k/expected.json").read_text())
    report = project.edit(
        cases=str(DATA / "gsm8k/solutions.jsonl"),
        arms={name: {"column": f"answer_{name}"} for name in expected["models"]},
        graders={"total": {"number": "{{ final }}", "extract": "A: (.+)"}},
        decide={"baseline": "175b_finetuning"},
    ).run(code=None)
    assert [score["passed"] for score in report["scores"]] == [45, 75, 65, 110]
    for pair in expected["paired"]:
        row = next(row for row in report["comparisons"] if row["arm"] == pair["a"])
        found = (
            row["difference"],
            row["standard_error"],
            row["p_value"],
            row["better"],
            row["worse"],
        )
        keys = "difference", "paired_se_ddof1", "mcnemar_exact_p", "only_a", "only_b"
        assert found == pytest.approx([pair[key] for key in keys], rel=1e-9)
