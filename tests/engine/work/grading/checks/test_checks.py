"""Graders that need no judge."""

import json

import pytest

from support import DATA, needs_data


@pytest.mark.parametrize(
    ("grader", "passes", "fails"),
    [
        ({"equals": "Paris"}, [" Paris\n"], ["paris", "Paris."]),
        ({"equals": "caf\u00e9", "ignore_case": True}, ["CAFE\u0301"], ["cafe"]),
        ({"equals": "Ada Byron"}, ["Ada\u00a0Byron", "\ufeffAda By\u00adron"], ["AdaByron"]),
        ({"contains": "it\u2019s well\u2011known"}, ["So it's well-known."], ["its well known"]),
        ({"contains": ["red", "blue"]}, ["blue and red"], ["red"]),
        ({"regex": r"^\d{3}$"}, ["007"], ["0007"]),
        (
            {"number": "1234.5"},
            ["$1,234.50", "1.234,5", "2 of them cost $1,234.50.", "**1234.50**"],
            ["-1234.5", "none"],
        ),
        ({"number": "-5"}, ["-$5", "It is \u22125."], ["10-5", "5", "(5)"]),
        ({"number": "3", "extract": "A: (.+)"}, ["A: 1\nA: 3 eggs"], ["3", "A: 3/4", "A: 2 or 3"]),
        ({"number": "0.333", "tolerance": 0.001}, ["1/3", "0.334"], ["0.335"]),
        ({"json": True}, ['{"a": 1}', "```json\n[1]\n```", "null"], ["{a: 1}", "NaN", "[" * 5000]),
        (
            {"json": {"ok": True, "id": "{{ id }}"}},
            ['{"id": "c0", "ok": true}'],
            ['{"id": "c1", "ok": 1}'],
        ),
        ({"json": {"a": 1}}, ['```json\r\n{"a": 1}\r\n```'], ['```json\r\n{"a": 2}\r\n```']),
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


def graded(project, grader, rows, **changes):
    """For each row in order, whether its `said` passed, or else why it is ungraded."""
    project.setup(rows, arms={"a": {"column": "said"}}, graders={"g": grader})
    project.edit(**changes).run(code=None)
    events = project.events("--type", "unit_written", "--grader", "g")
    return [event["unit"].get("cause") or event["unit"]["passed"] for event in events]


def test_a_number_that_is_not_certain_is_ungraded_and_quoted(project):
    rows = [
        {"want": "4", "said": r"\boxed{\frac{3}{4}}"},
        {"want": r"\frac{3}{4}", "said": "0.75"},
        {"want": "(3)", "said": "-3"},
        {"want": [1, "2.5"], "said": "2 1/2"},
        {"want": "2", "said": r"Not 2, but \sqrt{2}."},
    ]
    assert graded(project, {"number": "{{ want }}"}, rows) == [False, *[True] * 3, "unreadable"]
    assert r'"\sqrt{2}"' in project.events("--type", "unit_written", "--grader", "g")[-1]["detail"]
    project.text("verify")


def test_where_cases_have_decimal_commas_an_answer_that_may_share_them_is_not_failed(project):
    project.write("a.csv", "said;want\n1.234 Euro;1234\n1.235 Euro;1234\n2,5;2,5\n")
    results = graded(project, {"number": "{{ want }}"}, [], cases="a.csv")
    assert results == ["unreadable", False, True]


def test_contains_wants_all_of_a_list_valued_field(project):
    rows = [
        {"a b": ["red", "blue"], "said": "red and blue!"},
        {"a b": ["red", "blue"], "said": "red!"},
        {"a b": ["red", "blue"], "said": "red and blue"},
        {"a b": [7, True], "said": "7 is true!"},
        {"a b": "red", "said": "red!"},
    ]
    grader = {"contains": ['{{ case["a b"] }}', "!"]}
    assert graded(project, grader, rows) == [True, False, False, True, True]


def test_equals_takes_any_of_a_list_valued_field_or_the_list_itself(project):
    said = ["NYC", "New York", "York", '["NYC","New York"]']
    rows = [{"gold": {"names": ["NYC", "New York"]}, "said": text} for text in said]
    assert graded(project, {"equals": "{{ gold.names }}\n"}, rows) == [True, True, False, True]


@pytest.mark.parametrize("kind", ["equals", "contains"])
def test_a_cell_spelled_like_a_list_is_text_and_is_ungraded_where_that_matters(project, kind):
    rows = [
        {"want": '["red"]', "said": '["red"]'},
        {"want": '["red"]', "said": "red"},
        {"want": "['red']", "said": "red"},
        {"want": '["red"]', "said": "green"},
        {"want": "[1, 2]", "said": "1"},
    ]
    results = graded(project, {kind: "{{ want }}"}, rows)
    assert results == [True, "unreadable", "unreadable", False, False]


def test_a_list_that_the_template_turns_into_text_is_text(project):
    rows = [{"want": [1, 2], "said": text} for text in ("It is [1, 2].", "1 and 2")]
    assert graded(project, {"contains": "{{ want | tojson }}"}, rows) == [True, False]


def test_a_cell_can_be_split_into_a_list(project):
    rows = [{"want": "red|blue", "said": text} for text in ("blue and red", "red")]
    assert graded(project, {"contains": "{{ want.split('|') }}"}, rows) == [True, False]


@pytest.mark.parametrize(
    ("kind", "want", "cause"),
    [
        ("equals", None, "the expected text is empty"),
        ("equals", " ", "the expected text is empty"),
        ("equals", "\u200b\u00a0", "the expected text is empty"),
        ("equals", ["a", None], "the expected text is empty"),
        ("equals", [], "the list is empty"),
        ("contains", "\ufeff", "every answer would pass"),
        ("contains", ["a", ""], "every answer would pass"),
        ("contains", [], "the list is empty"),
        ("contains", [["a"]], "holds a list or an object"),
        ("regex", ["a", "b"], "is a list, not one regular expression"),
        ("regex", " ", "is blank"),
        ("number", [], "the list is empty"),
    ],
)
def test_a_case_with_nothing_to_compare_with_is_refused_before_any_call(
    project, server, kind, want, cause
):
    rows = [{"question": "One?", "want": "1"}, {"question": "Two?", "want": want}]
    message = project.setup(rows, graders={"g": {kind: "{{ want }}"}}).refused()
    assert cause in " ".join(message.split())
    assert "cases.jsonl:2" in message
    assert not server.requests


def test_a_literal_empty_text_may_be_expected(project):
    assert graded(project, {"equals": ""}, [{"said": " "}, {"said": "x"}]) == [True, False]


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


def test_a_failed_json_check_shows_both_values_as_json(project):
    said = ["{}", '{"city": "Lyon"}', '{"city": ["Paris"]}']
    rows = [{"id": f"c{n}", "said": text} for n, text in enumerate(said)]
    grader = {"json": "Paris", "path": "city"}
    project.setup(rows, arms={"a": {"column": "said"}}, graders={"g": grader}).run()
    for row, found in zip(rows, ["null", '"Lyon"', '["Paris"]'], strict=True):
        assert f'expected "Paris", found {found}\n' in project.text("show", row["id"])
