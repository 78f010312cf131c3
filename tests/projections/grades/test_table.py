import pytest

from evalledger.projections.grades.table import Cell, case_rate
from support.graded import Graded, arm, assertion, check, rubric, votes


def first_cell(graded, grader=0):
    """The baseline's, on the first repeat of the first case."""
    return graded.table().cell(graded.design.arms[0], graded.design.graders[grader], 0, 0)


def filed(graded, grade):
    found = graded.table().state.units.filed(grade.spec, grade.content, grade.repeat)
    assert found.unit == grade
    return found


def test_the_challengers_are_every_arm_but_the_baseline():
    table = Graded(2, arms=[arm("a"), arm("b"), arm("c")], baseline="b").table()
    assert table.baseline == arm("b")
    assert table.challengers == [arm("a"), arm("c")]
    assert table.ids == ["c0", "c1"]


def test_a_cell_is_pending_until_it_has_both_an_answer_and_a_grade():
    graded = Graded()
    assert first_cell(graded) == Cell(cause="pending")
    graded.answer("old", 0)
    assert first_cell(graded) == Cell(cause="pending")
    grade = graded.grade("old", 0, passed=True, score=0.75)
    assert first_cell(graded) == Cell(passed=True, score=0.75, filed=filed(graded, grade))


def test_an_answers_cause_outranks_a_grade_and_a_ruling():
    graded = Graded().results("old", "y")
    graded.ruling("old", 0, passed=True)
    graded.answer("old", 0, cause="truncated")
    assert first_cell(graded) == Cell(cause="truncated")


def test_a_grade_can_have_a_cause_of_its_own():
    graded = Graded()
    grade = graded.grade("old", 0, cause="error")
    assert first_cell(graded) == Cell(cause="error", filed=filed(graded, grade))


def test_a_skipped_case_shows_nothing_even_if_it_was_once_answered():
    graded = Graded(2, arms=[arm("old", skipped=("c0",)), arm("new")]).results("old", "yy")
    table = graded.table()
    assert first_cell(graded) == Cell(skipped=True)
    assert [len(answers) for answers in table.answers(table.baseline)] == [0, 1]
    assert not table.skips(arm("new"), 0)


def test_only_the_answers_that_exist_are_listed():
    graded = Graded(2, repeats=3)
    written = [graded.answer("new", 1, repeat=0), graded.answer("new", 1, repeat=2)]
    assert list(graded.table().answers(arm("new"))) == [[], written]


def test_each_arm_and_grader_has_a_row_for_each_case_and_a_cell_for_each_repeat():
    graded = Graded(2, graders=[check("g"), check("h")], repeats=2)
    graded.results("old", "yn .y").results("new", "nn yy").results("old", "ny nn", grader="h")
    table = graded.table()

    def passes(arm_name, grader):
        return [[cell.passed for cell in row] for row in table.rows(arm(arm_name), check(grader))]

    assert passes("old", "g") == [[True, False], [None, True]]
    assert passes("new", "g") == [[False, False], [True, True]]
    assert passes("old", "h") == [[False, True], [False, False]]
    cells = table.cells(arm("old"), check("g"))
    assert [cell.passed for cell in cells] == [True, False, None, True]


def test_the_same_votes_are_read_by_each_graders_own_threshold():
    lenient = rubric("lenient", assertion("a", threshold=0.5))
    strict = rubric("strict", assertion("a", threshold=0.9))
    graded = Graded(4, graders=[lenient, strict])
    for case, said in enumerate([0.6, 0.4, None, "refused"]):
        graded.grade("old", case, grader="lenient", votes=votes("a", said))
    graded.grade("old", 0, grader="strict", votes=votes("a", 0.6))
    table = graded.table()
    assert [(cell.passed, cell.score, cell.cause) for cell in table.cells(arm("old"), lenient)] == [
        (True, 0.6, None),
        (False, 0.4, None),
        (None, None, "not_applicable"),
        (None, None, "refused"),
    ]
    assert table.cell(arm("old"), strict, 0, 0).passed is False


def test_a_ruling_replaces_the_result_and_needs_no_grade():
    graded = Graded()
    graded.answer("old", 0)
    graded.ruling("old", 0, passed=True)
    assert first_cell(graded) == Cell(passed=True, score=1.0, rechecked=True)
    grade = graded.grade("old", 0, passed=True, score=0.8)
    graded.ruling("old", 0, passed=False)
    assert first_cell(graded).passed is False
    assert first_cell(graded) == Cell(
        passed=False, score=0.0, filed=filed(graded, grade), rechecked=True
    )
    assert graded.table().lapsed_rulings() == []


@pytest.mark.parametrize("edited", ["answer", "content", "grader_spec"])
def test_a_ruling_on_something_that_has_changed_lapses(edited):
    graded = Graded(2, repeats=2).results("new", "nn nn")
    graded.ruling("new", 1, passed=True, repeat=0)
    graded.ruling("new", 0, passed=True, repeat=1)
    lapsed = graded.ruling("new", 1, passed=True, repeat=1, **{edited: "earlier"})
    table = graded.table()
    assert table.lapsed_rulings() == [lapsed]
    assert table.cell(arm("new"), check("g"), 1, 1).passed is False


@pytest.mark.parametrize(
    "gone", [{"arm": "gone"}, {"grader": "gone"}, {"case_id": "gone"}, {"repeat": 1}]
)
def test_a_ruling_on_a_grade_that_the_design_has_lost_is_not_reported(gone):
    graded = Graded()
    graded.ruling(**{"arm": "old", "case": 0, "passed": True} | gone)
    lapsed = graded.ruling("new", 0, passed=True)
    assert graded.table().lapsed_rulings() == [lapsed]


def test_a_cases_rate_is_over_its_graded_repeats():
    passed, failed, ungraded = Cell(passed=True), Cell(passed=False), Cell(cause="error")
    assert case_rate([passed, passed, failed, ungraded]) == 2 / 3
    assert case_rate([failed]) == 0
    assert case_rate([ungraded]) is None
