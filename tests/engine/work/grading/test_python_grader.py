import pytest

from evalledger.engine.work.grading.python_grader import ReturnedGrade, read_returned


@pytest.mark.parametrize(
    ("returned", "grade"),
    [
        (True, ReturnedGrade(True, 1.0)),
        (False, ReturnedGrade(False, 0.0)),
        (0, ReturnedGrade(False, 0.0)),
        (0.8, ReturnedGrade(True, 0.8)),
        (0.79, ReturnedGrade(False, 0.79)),
        ("Correct", ReturnedGrade(True, 1.0, "Correct")),
        ("harmful", ReturnedGrade(False, 0.0, "harmful")),
        ({"passed": False, "score": 0.9}, ReturnedGrade(False, 0.9)),
        ({"score": 0.9, "outcome": "odd"}, ReturnedGrade(True, 0.9, "odd")),
    ],
)
def test_what_a_function_returns_becomes_a_grade(returned, grade):
    assert read_returned(returned) == grade


@pytest.mark.parametrize(
    "returned",
    [None, 1.1, -0.1, "", [True], {}, {"reason": "x"}, {"passed": "yes"}, {"score": "1"}],
)
def test_anything_else_is_no_grade(returned):
    assert read_returned(returned) is None
