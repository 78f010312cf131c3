import csv
import io
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from evalledger.cli import output
from evalledger.engine import InputError
from support.project import COMMAND
from support.server import chat

NASTY = (
    "=1+1 <img src=x onerror=alert(1)></script> [bold]b[/bold] | *x* [l](u) "
    '\x1b[31m\x9b\x00\u202e & "q"'
)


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


def test_text_that_the_terminals_encoding_lacks_is_replaced_and_json_stays_utf_8(project):
    project.setup([{"id": "caf\u00e9 \u4e2d", "question": "Q"}]).run()
    command = [*COMMAND, "spend", project.file, "--by", "case"]
    environment = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert b"caf\xe9 ?" in subprocess.check_output(command, env=environment)
    as_json = subprocess.check_output([*command, "--json"], env=environment)
    assert "caf\u00e9 \u4e2d".encode() in as_json


def test_a_file_is_replaced_only_by_a_complete_one(tmp_path):
    def chunks():
        yield b"half"
        raise OSError(28, "No space left on device")

    path = tmp_path / "report"
    output.save(path, [b"wh", b"ole"])
    with pytest.raises(InputError, match="No space left"):
        output.save(path, chunks())
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"whole"
