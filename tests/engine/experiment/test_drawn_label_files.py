"""`label --by-case`, and the files that `decide.labels` takes and refuses."""

import csv
import io
import unicodedata
from collections import Counter

import openpyxl
import pytest

from support.labelling import drawn, equal_arms, fairly_judged, filled, set_up, use
from support.project import cli


@pytest.fixture
def run(project):
    return set_up(project, equal_arms(40))


def test_a_draw_is_of_whole_cases_blind_and_journaled_once(run):
    rows = drawn(run, 30)
    assert set(Counter(row["question"] for row in rows).values()) == {2}
    assert len(rows) == 60
    assert {row["answer"].split()[1][0] for row in rows[::2]} == {"o", "n"}
    assert list(rows[0]) == next(csv.reader(io.StringIO(run.text("label"))))
    assert drawn(run, 30) == rows
    assert len(run.events("--type", "cases_drawn")) == 1
    assert drawn(run, 35)[:60] == rows
    assert drawn(run, 30, "--seed", 1) != rows
    assert run.json("verify")["ok"]


def test_a_file_that_is_not_the_whole_draw_is_refused(run):
    rows = filled(drawn(run, 30))
    others = [row for row in filled(drawn(run, 30, "--seed", 1)) if row not in rows]
    first, second, *rest = rows
    plain = filled(csv.DictReader(io.StringIO(run.text("label"))))
    faults = {
        "lacks 2 of the 60 rows": rest,
        ":3: this row is unlabelled (1 of 60": [first, second | {"expected.passed": " "}, *rest],
        "is not in the draw that the other rows are from": [*rows, others[0]],
        "duplicate id": [*rows, first],
        "plain `label` and rows picked by hand cannot": plain,
        '"mine" is not a row': [*rows, first | {"id": "mine"}],
        'has no "id"': [*rows, first | {"id": ""}],
        ":2: the answer is not the one": [second | {"id": first["id"]}, second, *rest],
        '"unsure" is neither yes nor no': [first | {"expected.passed": "unsure"}, second, *rest],
        "does not say whether the answer passes": [
            first | {"expected.passed": "", "expected.score": "0.5"},
            second,
            *rest,
        ],
        "at least 30 labelled cases, and the draw has 29": filled(drawn(run, 29, "--seed", 2)),
    }
    for message, faulty in faults.items():
        assert message in use(run, faulty).refused()


def test_sorted_rows_a_workbook_and_ids_alone_give_the_same_labels(run):
    rows = filled(drawn(run, 30))
    expected = use(run, rows).run(code=4)["comparisons"]
    bare = [{"ID": row["id"], "Expected.Passed": row["expected.passed"]} for row in rows[::-1]]
    assert use(run, bare).run(code=4)["comparisons"] == expected

    book = openpyxl.Workbook()
    book.active.append(list(rows[0]))
    for row in rows:
        cells = row | {"expected.passed": row["expected.passed"] == "yes"}
        book.active.append(list(cells.values()))
    book.save(run.folder / "labels.xlsx")
    assert run.edit(decide={"labels": "labels.xlsx"}).run(code=4)["comparisons"] == expected


def test_answers_that_look_like_formulas_or_data_come_back(project):
    rows = equal_arms(30)
    for row, odd in zip(rows, ["=1+1", "'quoted", "-a\r\nb ", {"a": [1]}, 7, " "], strict=False):
        row["new"] = odd
    rows[-1]["new"] = "caf\u00e9"
    saved = filled(drawn(set_up(project, rows), 30))
    for each in saved:
        each["answer"] = unicodedata.normalize("NFD", each["answer"])
    (row,) = use(project, saved).run(code=None)["comparisons"]
    assert row["corrected"]["labels"] == 30


def test_assertions_can_stand_for_the_whole_label_but_not_contradict_it(project):
    rubric = {"g": {"judges": ["j"], "assertions": {"a": "Is right", "b": "Is kind"}}}
    set_up(project, equal_arms(30), arms={"old": {"column": "old"}}, graders=rubric, decide={})
    a, b = "expected.assertions.a.passed", "expected.assertions.b.passed"
    rows = [
        row | {"expected.passed": "", a: row["expected.passed"], b: "yes"}
        for row in filled(drawn(project, 30))
    ]
    (score,) = use(project, rows).run(code=4)["scores"]
    assert score["corrected"]["pass_rate"] == pytest.approx(16 / 30)
    rows[0] |= {"expected.passed": "yes", b: "no", a: "yes"}
    assert 'the assertion "b" fails' in use(project, rows).refused()
    rows[0] |= {"expected.passed": "", b: ""}
    assert "does not say whether" in use(project, rows).refused()


@pytest.mark.parametrize(
    ("decide", "message"),
    [
        ({"grader": "panel"}, "cannot correct the panel"),
        ({"measure": "score"}, "not scores"),
        ({"stop_early": True}, "Remove stop_early"),
        ({"labels": ""}, "this is empty"),
        ({}, "run without this key"),
    ],
)
def test_what_labels_cannot_go_with_is_refused(project, decide, message):
    panel = {"seats": ["j"], "criteria": "Is right"}
    project.setup(panel=panel, decide={"labels": "labels.csv"} | decide).two_arms()
    assert message in project.refused()


def test_an_unfinished_run_cannot_be_drawn_from(project):
    project.setup(3).run("--pilot", 1, code=3)
    assert "Finish the run first" in cli("label", project.file, "--by-case", code=2).stderr
    rows = fairly_judged(100, lambda _: False, lambda _: True)
    set_up(project, rows, decide={"stop_early": True})
    assert project.json("report")["comparisons"][0]["stopped_at"]
    assert "Finish the run first" in cli("label", project.file, "--by-case", code=2).stderr
    assert not project.events("--type", "cases_drawn")


def test_a_python_graders_rows_show_the_case_but_not_the_arm_or_the_grade(project):
    rows = equal_arms(4)
    for row in rows:
        row |= {"reference": "42", "Answer": "A", "copy": row["new"], "oldModel": "x"}
        row |= {"human score": 1, "is_correct": True}
    project.write("own.py", "def grade(case, answer):\n    return case['reference'] in answer\n")
    set_up(project, rows, graders={"g": {"python": "own:grade"}})
    first, *_ = drawn(project, 4)
    shown = list(first)[2 : list(first).index("answer")]
    assert sorted(shown) == ["case.Answer", "question", "reference"] and first["reference"] == "42"


def test_a_question_is_shown_whatever_its_column_is_called(project):
    rows = [{"ticket": f"T{case}", "old": "a", "new": "b"} for case in range(2)]
    assert {row["ticket"] for row in drawn(set_up(project, rows), 2)} == {"T0", "T1"}
