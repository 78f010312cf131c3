import json

from support.project import cli, money
from support.server import chat


def saying(project, text, *flags, code=0):
    project.server.handler = lambda _: chat(text)
    project.run(*flags, code=code)


def test_each_revision_and_round_has_its_own_rate_and_its_own_part_of_the_bill(project):
    project.setup(2, graders={"g": {"contains": "42"}})
    arms = project.settings["arms"]
    saying(project, "42")
    project.edit(arms={"a": {"model": "m", "prompt": "Now {{ question }}"}})
    saying(project, "41", "--pilot", "1", code=3)
    saying(project.edit(arms=arms), "unused")
    saying(project, "41", "--round", "night")

    rows = project.json("status")["history"]
    assert [(row["revision"], row["round"], row["state"], row["edited"]) for row in rows] == [
        (1, None, "complete", []),
        (2, None, "paused", ["arms.a.prompt"]),
        (1, None, "complete", ["arms.a.prompt"]),
        (3, "night", "complete", []),
    ]
    results = [row["arms"][0]["result"] for row in rows]
    rates = [(each["pass_rate"], each["graded"]) for each in results]
    assert rates == [(1, 2), (0, 1), (1, 2), (0, 2)]
    call = project.server.bill() / 5
    assert [money(row["spend"])[0] for row in rows] == [2 * call, call, 0, 2 * call]
    groups = project.json("spend", "--by", "round")["groups"]
    assert {each["round"]: money(each)[0] for each in groups} == {"night": 2 * call, None: 3 * call}
    assert "g: a 0% (1 of 2 graded)" in project.text("status")

    export = project.folder / "export.jsonl"
    project.text("export", "-o", export)
    cli("import", export, project.folder / "copy")
    assert json.loads(cli("status", project.folder / "copy", "--json").stdout)["history"] == rows


def test_the_text_has_only_the_latest_rows(project):
    project.setup(1, arms={"a": {"column": "final"}}, graders={"g": {"contains": "42"}})
    for night in range(8):
        project.run("--round", f"n{night}")
    text = project.text("status")
    assert "The latest of 8" in text and "round n2," in text and "round n1," not in text
    assert len(project.json("status")["history"]) == 8
