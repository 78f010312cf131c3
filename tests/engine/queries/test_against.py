import json
import shlex
import shutil

import pytest

from evalledger import engine
from support import ROOT
from support.project import cli
from support.server import chat, error


def prompted(project, known, **changes):
    """The model is right on the cases whose numbers its prompt lists."""
    arms = {"a": {"model": "m", "prompt": f"{{{{ id }}}} of {known}"}}
    return project.edit(arms=arms, **changes)


@pytest.fixture
def loop(project):
    def reply(request):
        case, _, known = request.prompt.partition(" of ")
        return chat("It is 42." if case[1] in known else "No idea.")

    project.server.handler = reply
    return prompted(project.setup(4, graders={"g": {"contains": "{{ final }}"}}), "012")


def against(project, other="previous", *flags):
    return project.json("report", "--against", other, *flags)["against"]


def changes(found):
    [row] = found["comparisons"]
    return found["revision"], row["regressed"], row["improved"]


def codes(project, other="previous"):
    return [each["code"] for each in project.json("report", "--against", other)["warnings"]]


def ending(project, *flags, code=0):
    return cli("run", project.file, "--yes", *flags, code=code).stderr


def test_the_last_lines_of_a_run_lead_to_a_regressed_cases_two_answers(loop, monkeypatch):
    assert "Against" not in ending(loop)
    lines = ending(prompted(loop, "23")).splitlines()
    assert lines[-5].startswith('Against revision 1, "a" on g: -25.0 points (')
    assert lines[-5].endswith("over 4 cases; 2 regressed, 1 improved.")

    monkeypatch.setenv("COLUMNS", "80")
    shown = cli(*shlex.split(lines[-3])[1:]).stdout.splitlines()
    assert [[side.strip() for side in line.split("|")] for line in shown[-3:]] == [
        ["revision 1: a", "now: a"],
        ["It is 42.", "No idea."],
        ["pass  g", 'fail  g: lacks "42"'],
    ]
    monkeypatch.setenv("COLUMNS", "50")
    assert "  pass  g\nnow: a\n  No idea." in cli(*shlex.split(lines[-3])[1:]).stdout
    assert "Against" not in ending(loop)


def test_previous_passes_over_what_changed_no_result_and_follows_an_undone_edit(loop):
    loop.run()
    assert "no earlier revision" in cli("report", loop.file, "--against", "previous", code=2).stderr
    at = prompted(loop, "23").run()["position"]
    dearer = {"m": loop.server.model("arm", price={"input": 2, "output": 5})}
    loop.edit(models=dearer, limits={"usd": 5}, decide={"at_least": 0.1}).run()
    found = against(loop)
    assert changes(found) == (1, ["c0", "c1"], ["c3"])
    edits = {edit["key"]: (edit["old"], edit["new"]) for edit in found["edits"]}
    assert edits["arms.a.prompt"] == ("{{ id }} of 012", "{{ id }} of 23")
    assert "models.m.price.input" in edits

    prompted(loop, "0").run("--offline", code=3)  # It never got an answer.
    prompted(loop, "012").run()
    assert changes(against(loop)) == (3, ["c3"], ["c0", "c1"])
    assert changes(against(loop, "previous", "--at", at)) == (1, ["c0", "c1"], ["c3"])
    assert "same_results" in codes(loop, "revision:1")
    loop.file.unlink()
    assert engine.read_report(loop.journal, against="revision:2").against.revision == 2


def test_a_round_counts_though_its_answers_are_the_same(loop):
    loop.run("--round", "monday")
    loop.server.handler = lambda _: chat("It is 42.", model="served-2")
    loop.run("--round", "tuesday")
    assert against(loop)["edits"][-1]["note"] == "was served by served-1, and now by served-2"
    loop.run("--round", "wednesday")
    assert changes(against(loop)) == (2, [], [])
    assert changes(against(loop, "round:monday")) == (1, [], ["c3"])


def test_a_new_threshold_and_new_python_change_the_grades(loop):
    loop.write("measures.py", "def size(case, answer):\n    return len(answer)\n")
    loop.edit(graders={"g": {"python": "measures:size", "threshold": 1}}).run()
    loop.edit(graders={"g": {"python": "measures:size", "threshold": 9}}).run()
    assert changes(against(loop)) == (1, ["c3"], [])
    assert "grader_changed" in codes(loop)
    loop.write("measures.py", "def size(case, answer):\n    return 100 + len(answer)\n")
    loop.run()
    assert [edit["note"] for edit in against(loop)["edits"]] == ["its Python source changed"]


def test_an_edited_case_is_flagged_wherever_it_regresses(loop):
    loop.run()
    loop.cases([{"id": "c0", "final": "43"}, {"id": "c9", "final": "42"}])
    assert "1 regressed (1 edited case)" in ending(loop)
    found = against(loop)
    assert (found["edited_cases"], found["added_cases"]) == (["c0"], ["c9"])
    assert found["removed_cases"] == ["c1", "c2", "c3"]
    assert "c0 (case edited)" in loop.text("report", "--against", "previous", "--markdown", "-")
    shown = loop.json("show", "c0", "--against", "previous")["against"]
    assert shown["edited"] and shown["fields"]["final"] == "42"
    assert "no case" in cli("show", loop.file, "c9", "--against", "previous", code=2).stderr


def test_a_pilot_is_compared_on_its_own_cases_with_a_warning(loop):
    loop.run()
    prompted(loop, "1").run("--pilot", "1", code=3)
    assert "which was unfinished" in ending(prompted(loop, "0123"))
    [row] = against(loop)["comparisons"]
    assert (row["pairs"], row["ungraded_pairs"]) == (1, 3)
    assert "earlier_unfinished" in codes(loop)


def test_a_retry_or_a_ruling_makes_no_previous_and_no_change(loop):
    reply = loop.server.handler
    loop.server.handler = lambda request: error(400) if "c0" in request.prompt else reply(request)
    loop.run(code=None)
    loop.server.handler = reply
    loop.run()
    cli("report", loop.file, "--against", "previous", code=2)
    loop.run("--round", "x")
    loop.text("recheck", "c3", "--arm", "a", "--grader", "g", "--pass", "--reason", "It is fair")
    assert changes(against(loop)) == (1, [], [])


def test_a_changed_image_has_a_previous_within_one_revision(project):
    image = project.folder / "p.gif"
    image.write_bytes(b"GIF89a\x01\x00\x01\x00one")
    arms = {"a": {"model": "m", "prompt": "What is it?", "images": ["p.gif"]}}
    project.setup(1, arms=arms, graders={"g": {"contains": "42"}}).run()
    image.write_bytes(b"GIF89a\x01\x00\x01\x00two")
    project.server.handler = lambda _: chat("No idea.")
    project.run()
    found = against(project)
    assert (found["other"], found["edited_cases"]) == ("revision 1 as of run 1", ["c0"])
    assert changes(found) == (1, ["c0"], [])
    assert [edit["key"] for edit in found["edits"]] == ["images"]


def test_no_secret_is_among_the_edits(loop):
    for secret in ("hunter2-hunter2", "swordfish-swordfish"):
        model = loop.server.model("arm", params={"api_key": secret, "seed": len(secret)})
        loop.edit(models={"m": model}).run()
    text = json.dumps(against(loop))
    assert "models.m.params.seed" in text and "hunter2" not in text and "swordfish" not in text


def test_a_journal_named_previous_is_still_a_path(loop, monkeypatch):
    monkeypatch.chdir(loop.folder)
    loop.run()
    shutil.copytree(loop.journal, "previous")
    assert ending(prompted(loop, "2")).endswith("--against revision:1\n")
    assert against(loop)["revision"] is None and against(loop, "./previous")["other"] == "exp"


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("revision:2", "the journal has 1 revision"),
        ("revision:0", "no revision 0"),
        ("revision:-1", "as in revision:1"),
        ("round:x", "Nothing has been run with --round"),
    ],
)
def test_what_was_never_run_is_refused(loop, other, cause):
    loop.run()
    assert cause in cli("report", loop.file, "--against", other, code=2).stderr


def test_an_edit_is_found_since_a_revision_that_the_first_release_froze(tmp_path):
    fixture = ROOT / "tests/fixtures/format-1"
    file = shutil.copytree(fixture / "experiment", tmp_path / "experiment") / "every.yaml"
    cli("import", fixture / "journal.jsonl", file.parent / ".evalledger/every")
    assert "calibration" in cli("report", file, "--against", "revision:3", code=2).stderr
    file.write_text(file.read_text().replace("[local, messages]", "[messages, local]"))
    cli("run", file, "--offline", code=4)
    found = engine.read_report(file, against="previous").against
    assert found.revision == 1
    assert [edit.key for edit in found.edits] == ["panel.seats", "edition"]
