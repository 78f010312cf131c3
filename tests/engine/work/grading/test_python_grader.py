"""A user's function as a grader."""

from support.builders import app


def test_python_graders_give_outcomes_and_skips_are_counted_apart(project):
    source = """
    def answer(case):
        return {"n": int(case["id"][1:])}
    def grade(case, answer):
        return ["correct", "abstained", {"outcome": "harmful", "reason": "oh"}, \
True, 0.5, [], "unreached"][answer["n"]]
    """
    arms = {"a": {"python": "app:answer", "skip": "id == 'c6'"}, "b": {"python": "app:answer"}}
    first, second = app(
        project, source, 7, arms=arms, graders={"g": {"python": "app:grade"}}
    ).run()["scores"]
    assert first["outcomes"] == {"abstained": 1, "correct": 1, "harmful": 1}
    assert [first[key] for key in ("planned", "graded", "skipped", "ungraded", "passed")] == [
        7,
        5,
        1,
        {"error": 1},
        2,
    ]
    assert second["skipped"] == 0
