"""Which of an arm's replies count as answers."""

from support.server import chat


def test_an_answer_cut_off_by_the_cap_is_ungraded_unless_the_arm_says_otherwise(project, server):
    server.handler = lambda request: chat("42 and", finish="length")
    assert project.setup(1, graders={"g": {"contains": "42"}}).run(code=4)["scores"][0][
        "ungraded"
    ] == {"truncated": 1}
    project.edit(arms={"a": project.settings["arms"]["a"] | {"grade_truncated": True}})
    assert project.run()["scores"][0]["passed"] == 1 and len(server.requests) == 1
