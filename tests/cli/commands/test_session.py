import json
import os
import pty
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from evalledger.cli.commands.session import next_commands
from support.project import COMMAND, cli
from support.server import chat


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


def test_json_logs_go_to_standard_error_and_hold_no_prompt(project):
    result = cli("--log-json", "run", project.setup().file, "--yes", "-vv", "--json")
    events = [json.loads(line)["event"] for line in result.stderr.splitlines()]
    assert (
        events.count("attempt") == 6
        and "Question" not in result.stderr
        and json.loads(result.stdout)["scores"]
    )


def test_on_a_dumb_terminal_there_are_no_escape_sequences(project):
    code, screen = on_terminal(["run", project.setup().file], b"y\n", TERM="dumb")
    assert code == 0
    assert "worst case" in screen
    assert "\x1b" not in screen


def test_the_command_to_resume_keeps_what_chose_the_work_and_drops_what_stopped_it():
    flags = {
        "calibrate": True,
        "split": "test",
        "tags": ["a b", "c"],
        "journal": Path("j"),
        "ray": "",
        "pilot": 3,
        "offline": True,
        "limit_usd": "$2",
    }
    commands = next_commands(Path("my file.yaml"), flags)
    resume = (
        "evalledger calibrate 'my file.yaml' --split test --tag 'a b' --tag c --journal j --ray"
    )
    assert commands.resume == resume
    assert commands.resume_with_same_limit == f"{resume} --limit-usd '$2'"
    assert commands.report == "evalledger report j --html report.html"


def test_the_command_to_report_a_rehearsal_names_its_journal():
    commands = next_commands(Path("x.yaml"), {"simulate": True})
    assert commands.resume == "evalledger run x.yaml --simulate"
    assert commands.report == "evalledger report .evalledger/x.simulated --html report.html"
