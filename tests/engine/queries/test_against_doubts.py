"""What keeps a comparison with earlier results from misleading."""

import shlex

import pytest

from support import codes, warning
from support.project import cli
from support.server import chat, error

PREVIOUS = ("--against", "previous")


def arms(**known):
    """Each is right on the cases whose numbers its prompt lists."""
    return {name: {"model": "m", "prompt": f"{{{{ id }}}} of {ids}"} for name, ids in known.items()}


def reply(request):
    if request.body["model"] == "judge":
        return chat('{"reason": "Fine", "score": 1, "winner": "tie"}')
    case, _, known = request.prompt.partition(" of ")
    return chat("It is 42." if case[1] in known else "No idea.")


def down_for(project, is_down):
    project.server.handler = lambda request: error(400) if is_down(request) else reply(request)


@pytest.fixture
def loop(project):
    project.server.handler = reply
    return project.setup(2, arms=arms(a="01"), graders={"g": {"contains": "42"}})


def ending(project, *flags):
    return cli("run", project.file, "--yes", *flags).stderr


def test_an_edit_with_no_results_is_passed_over_though_another_arm_kept_its_own(loop):
    loop.edit(arms=arms(a="01", b="0")).run()
    loop.edit(arms=arms(a="1", b="0")).run("--offline", code=3)
    text = ending(loop.edit(arms=arms(a="1", b="01")))
    assert 'Against revision 1, "a" on g: -50.0 points' in text and "1 regressed" in text


def test_a_night_with_the_judge_down_is_passed_over(loop):
    loop.edit(graders={"g": {"judges": ["j"], "assertions": {"x": "Good"}}}).run("--round", "1")
    loop.server.handler = lambda asked: (
        error(400) if asked.body["model"] == "judge" else chat("New")
    )
    loop.run("--round", "2", code=None)
    loop.server.handler = reply
    assert "Against revision 1 (round 1)" in ending(loop, "--round", "3")


def test_a_night_with_one_arm_down_leads_to_the_last_that_has_its_grades(loop, monkeypatch):
    monkeypatch.chdir(loop.folder)
    loop.edit(arms=arms(a="01", b="0")).run("--round", "1")
    down_for(loop, lambda request: request.prompt.endswith("of 01"))
    loop.run("--round", "2", code=None)
    loop.server.handler = lambda _: chat("No idea.")
    lines = ending(loop, "--round", "3").splitlines()
    command = lines[lines.index("To compare with the last results that have them:") + 1]
    assert shlex.split(command)[-2:] == ["--against", "revision:1"]
    message = warning(loop.json("report", *PREVIOUS), "earlier_ungraded")
    assert '("a" on g)' in message and message.endswith("--against revision:1.")


@pytest.mark.parametrize("loses_a_grade", [True, False])
def test_a_fall_through_repeats_that_one_side_lacks_is_marked(loop, loses_a_grade):
    def answering(*replies):
        left = iter(replies)
        loop.server.handler = lambda _: next(left)

    loop.cases([{"id": "c0"}])
    loop.edit(repeats=2, concurrency=1)
    if loses_a_grade:
        answering(chat("42"), chat("No"), error(400), chat("No"))
        loop.run()
        text = ending(loop, "--round", "x")
    else:
        answering(chat("No"), chat("42"))
        loop.run()
        text = ending(loop.edit(repeats=1))
    assert "-50.0 points" in text and "1 of them only by repeats" in text
    found = loop.json("report", *PREVIOUS)
    [row] = found["against"]["comparisons"]
    assert row["regressed"] == row["uneven"] == ["c0"] and "uneven_repeats" in codes(found)
    assert "c0 (uneven repeats)" in loop.text("report", *PREVIOUS)
    assert "only through repeats" in loop.text("show", "c0", *PREVIOUS)


def test_a_changed_grader_is_named_wherever_an_arm_would_be_blamed(loop):
    loop.run()
    text = ending(loop.edit(graders={"g": {"contains": "43"}}))
    assert '"g" has changed since revision 1. A difference may be the grader\'s' in text
    assert "g is not as it was in revision 1" in loop.text("show", "c0", *PREVIOUS)


def test_a_renamed_arm_is_compared_with_itself_and_a_new_one_has_not_regressed(loop):
    loop.edit(arms=arms(a="01", b="0")).run()
    text = ending(loop.edit(arms=arms(a="01", renamed="0", c="1")))
    assert '"renamed" (then "b") on g: +0.0 points' in text
    assert 'the new arm "c" v "a"' in text and "worse on 1, better on 0" in text
    assert "1 regressed" not in text and "To read a case" not in text
    edits = loop.json("report", *PREVIOUS)["against"]["edits"]
    notes = {edit["key"]: edit["note"] for edit in edits}
    assert notes == {"arms.renamed": "renamed from b", "arms.c": "added"}
    assert loop.json("show", "c1", *PREVIOUS)["against"]["changes"] == []
    assert "p = 1.000 unadjusted" in loop.text("report", "--markdown", "-")


def test_a_changed_judge_is_warned_of_once_and_only_between_the_two_sides(loop):
    for rubric in ("Good", "Nice"):
        loop.edit(graders={"g": {"judges": ["j"], "assertions": {"x": rubric}}}).run()
    assert "judge_changed" in codes(loop.edit(arms=arms(a="0")).run())
    assert "judge_changed" not in codes(loop.json("report", *PREVIOUS))
    warnings = loop.json("report", "--against", "revision:1")["warnings"]
    assert [each["code"] for each in warnings].count("judge_changed") == 1


def test_a_bare_number_or_round_is_told_its_prefix(loop):
    loop.run("--round", "my night")
    for bare, meant in (("1", "revision:1"), ("my night", "'round:my night'")):
        assert f"--against {meant}?" in cli("report", loop.file, "--against", bare, code=2).stderr


def test_with_only_a_panel_a_run_ends_with_the_edit_and_both_counts(loop):
    panel = {"seats": ["j"], "criteria": "Which?"}
    loop.edit(arms=arms(a="01", b="0"), graders={}, panel=panel).run()
    loop.cases([{"id": "c0"}])
    text = ending(loop.edit(arms=arms(a="01", b="1")))
    assert "Edited since revision 1: arms.b.prompt, cases." in text
    assert '"b" v "a": 0 won, 0 lost, 1 tied. In revision 1: 0 won, 0 lost, 2 tied.' in text
