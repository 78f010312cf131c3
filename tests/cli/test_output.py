import csv
import io
import json
import os
import pty
import re
import subprocess
from contextlib import suppress
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from support import ROOT
from support.project import COMMAND, cli
from support.server import chat

NASTY = '=1+1 <img src=x onerror=alert(1)></script> [bold]b[/bold] | *x* [l](u) \x1b[31m\x9b\x00\u202e & "q"'


@pytest.fixture
def nasty(project, server):
    server.handler = lambda request: chat(
        json.dumps({"reason": NASTY, "score": 0}) if request.model == "judge" else NASTY
    )
    arms = {NASTY: {"model": "m", "prompt": "{{ question }}"}, "b": {"column": "question"}}
    graders = {NASTY: {"judges": ["j"], "assertions": {NASTY: "X"}}}
    project.setup([{"id": NASTY, "question": NASTY}], arms=arms, graders=graders, decide={}).run(
        code=4
    )
    return project


def test_users_text_cannot_act_on_the_terminal(nasty):
    for command in (
        ["report"],
        ["log"],
        ["show", NASTY],
        ["spend", "--by", "arm,case"],
        ["report", "--json"],
    ):
        shown = nasty.text(*command)
        assert "[bold]" in shown and not re.search("[\x00\x1b\x9b\u202e]", shown)
    assert nasty.json("report")["scores"][0]["arm"] == NASTY


def test_users_text_stays_text_in_markdown_xml_and_csv(nasty):
    html = MarkdownIt("commonmark").enable("table").render(nasty.text("report", "--markdown", "-"))
    assert set(re.findall(r"<(\w+)", html)) == {
        "h2",
        "p",
        "strong",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert "[bold]b[/bold] | *x* [l](u)" in html
    assert "<img src=x" in ElementTree.fromstring(nasty.text("report", "--junit", "-"))[0][1].get(
        "name"
    )
    for command in (["report", "--csv", "-"], ["spend", "--by", "case", "--csv"], ["label"]):
        cells = [cell for row in csv.reader(io.StringIO(nasty.text(*command))) for cell in row]
        assert f"'{NASTY}" in cells and not [cell for cell in cells if cell.startswith("=")]


def test_the_demo_fits_one_screen_resumes_and_its_hints_work(tmp_path):
    first = cli("demo", tmp_path)
    lines = first.stdout.splitlines()
    assert (
        len(lines) <= 24
        and max(map(len, lines)) <= 80
        and "SIMULATED" in lines[0]
        and lines[1].startswith("PASS")
    )
    assert "No calls are owed" in cli("demo", tmp_path).stderr
    limited, resumed = (line.split()[1:] for line in first.stderr.splitlines()[-2:])
    assert 0 < json.loads(cli(*limited, "--json", code=3).stdout)["scores"][0]["graded"] < 40
    assert cli(*resumed).stdout.splitlines()[:10] == lines[:10]


def on_terminal(arguments, typed, **environment):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"} | environment
    process = subprocess.Popen(
        [*COMMAND, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    )
    os.close(theirs)
    os.write(ours, typed)
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 65536):
            screen += chunk
    os.close(ours)
    return process.wait(), screen.decode()


def test_on_a_terminal_it_shows_the_plan_asks_and_then_shows_progress(project, server):
    server.handler = lambda request: chat('{"score": 1}', delay=0.4)
    project.setup(limits={"usd": 1})
    code, screen = on_terminal(["run", project.file], b"\n", NO_COLOR="")
    assert (
        (code, server.requests) == (2, [])
        and "worst case" in screen
        and "[y/N]" in screen
        and "\x1b[1m" in screen
    )
    code, screen = on_terminal(["run", project.file], b"y\n", NO_COLOR="1")
    assert (
        code == 0
        and "3 in flight" in screen
        and "of $1.00" in screen
        and not re.search(r"\x1b\[[\d;]*m", screen)
    )


def test_a_closed_pipe_is_no_error(project):
    reading, writing = os.pipe()
    os.close(reading)
    assert project.setup(40).start("-vv", stdout=writing, stderr=writing).wait() == 0
    for command in ("log", "export", "report"):
        done = subprocess.run(
            [*COMMAND, command, project.file], stdout=writing, stderr=subprocess.PIPE
        )
        assert (done.returncode, done.stderr) == (0, b"")
    os.close(writing)


def test_json_logs_go_to_standard_error_and_hold_no_prompt(project):
    result = cli("--log-json", "run", project.setup().file, "--yes", "-vv", "--json")
    events = [json.loads(line)["event"] for line in result.stderr.splitlines()]
    assert (
        events.count("attempt") == 6
        and "Question" not in result.stderr
        and json.loads(result.stdout)["scores"]
    )


def test_a_query_of_something_that_was_never_run_says_what_to_do(project):
    assert "evalledger run" in cli("spend", project.setup().file, code=2).stderr
    assert "no such file" in cli("report", project.folder / "gone.yaml", code=2).stderr


def test_the_schema_accepts_every_example_and_rejects_a_typo():
    schema = json.loads(cli("schema").stdout)
    for path in (*ROOT.glob("docs/examples/*/*.yaml"), ROOT / "cli/demo/support.yaml"):
        jsonschema.validate(YAML(typ="safe").load(path), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"limits": {"usdd": 1}}, schema)


def test_the_completion_script_completes_commands():
    script = f"""{cli("completion", "bash").stdout}
    COMP_WORDS=(evalledger rec); COMP_CWORD=1; _evalledger_completion evalledger; echo "${{COMPREPLY[@]}}"
    """
    path = f"{os.path.dirname(COMMAND[0])}:{os.environ['PATH']}"
    assert (
        subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
        == b"reconcile recheck\n"
    )


@pytest.mark.parametrize(
    ("usual", "odd", "shown"), [("y", "n", "99.96% (99 to 100%)"), ("n", "y", "0.04% (0 to 1%)")]
)
def test_one_case_in_thousands_is_not_rounded_away(project, usual, odd, shown):
    rows = [{"id": n, "said": usual if n else odd} for n in range(2500)]
    project.setup(rows, arms={"a": {"column": "said"}}, graders={"g": {"equals": "y"}}).run()
    assert shown in project.text("report")
